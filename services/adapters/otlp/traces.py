"""One trace's spans to turns.

Each model span repeats the history, so a message's key comes from its conversation and its text. That
also lets a trace be read again when more of its spans have arrived: what was there before is a repeat.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from scorekeeper.events.json_values import Json, decoded, dumped, first, label, mapping, word
from scorekeeper.events.turn import PromptSource
from scorekeeper.services.actions import Budget, OverBudget
from scorekeeper.services.adapters import chat
from scorekeeper.services.adapters.common.content import spoken, texts
from scorekeeper.services.adapters.common.sink import Sink, own_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread
from scorekeeper.services.adapters.otlp import conventions
from scorekeeper.services.adapters.otlp.spans import Span, spans_in
from scorekeeper.services.app.items import Imported, Notice, Rejected

NO_CONTENT = (
    "its model spans hold no messages, so there is nothing to read; switch on content capture, as with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"
)
_MAX_SPANS_HELD = 20_000
_MAX_STEPS_IN_A_TRACE = 2_000_000
"""For the work that grows with the product of two parts of a trace, such as its prompts and its tool arguments."""
_TOO_COSTLY = "its later spans were not read: matching their messages to agents takes too much work"
_MANAGED = re.compile(r"You're a helpful agent named '([^']+)'")


class TraceReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._traces: dict[str, list[Span]] = {}
        self._held = 0

    def feed(self, record: Json) -> None:
        for span in spans_in(record):
            self._traces.setdefault(span.trace_id, []).append(span)
            self._held += 1
        while self._held > _MAX_SPANS_HELD and len(self._traces) > 1:
            oldest = self._traces.pop(next(iter(self._traces)))
            self._held -= len(oldest)
            read_trace(oldest, self._sink)

    def finish(self) -> None:
        for spans in sorted(self._traces.values(), key=lambda spans: min(span.start for span in spans)):
            read_trace(spans, self._sink)


def read_trace(spans: Sequence[Span], sink: Sink) -> None:
    own = replace(sink, items=[])
    trace = _Trace(spans, own)
    trace.read()
    for item in own.items:
        if isinstance(item, Imported) and item.turn.turn_id in trace.contexts:
            item = item._replace(turn=item.turn.model_copy(update={"traceparent": trace.contexts[item.turn.turn_id]}))
        sink.items.append(item)


@dataclass
class _PendingCall:
    call_id: str
    name: str
    thread: Thread
    taken: bool = False


class _PendingCalls:
    """Calls that a model asked for, until a tool's span names them by id or, if it has none, by tool."""

    def __init__(self) -> None:
        self._by_id: defaultdict[str, deque[_PendingCall]] = defaultdict(deque)
        self._by_name: defaultdict[str, deque[_PendingCall]] = defaultdict(deque)

    def add(self, call: _PendingCall) -> None:
        self._by_id[call.call_id].append(call)
        self._by_name[call.name].append(call)

    def take(self, call_id: str, name: str) -> _PendingCall | None:
        calls = self._by_id[call_id] if call_id else self._by_name[name]
        while calls:
            if not (call := calls.popleft()).taken:
                call.taken = True
                return call
        return None


class _Trace:
    def __init__(self, spans: Sequence[Span], sink: Sink) -> None:
        self._by_id = {span.span_id: span for span in spans}
        self._spans = sorted(self._by_id.values(), key=lambda span: (span.start, span.span_id))
        self._sink = sink
        self._session = next(filter(None, map(conventions.session_of, self._spans)), spans[0].trace_id)
        service = next(filter(None, map(conventions.service_of, self._spans)), "trace")
        named = next(filter(None, map(conventions.board_of, self._spans)), "")
        self._board = label(named) or own_board(service, self._session)
        self._threads: dict[str, Thread] = {}
        self._unnamed: dict[str, str] = {}
        self._seen: set[str] = set()
        self._tool_arguments: list[tuple[str, Thread]] = []
        """Strings that agents passed to tools. A delegate's brief is one of them."""
        self._senders: dict[tuple[str, Thread | None], tuple[int, Thread | None]] = {}
        """For a text and its recipient: how many tool arguments have been compared with it, and who sent it."""
        self._pending_calls = _PendingCalls()
        self._budget = Budget(_MAX_STEPS_IN_A_TRACE)
        self._agents = {span.span_id: conventions.agent_of(span) for span in self._spans}
        self._models = [span for span in self._spans if conventions.kind_of(span) == "model"]
        self._models_by_parent = Counter(span.parent_id for span in self._models)
        self.contexts: dict[str | None, str] = {}

    def read(self) -> None:
        try:
            for span in self._spans:
                if (kind := conventions.kind_of(span)) == "model":
                    self._model(span)
                elif kind == "tool":
                    self._tool(span)
        except OverBudget:
            self._sink.items.append(Rejected(f"trace {self._spans[0].trace_id}", _TOO_COSTLY))
        for thread in self._threads.values():
            thread.finish()
        if self._models and not self._seen:
            self._sink.items.append(Notice(f"trace {self._models[0].trace_id}", NO_CONTENT))

    def _ancestry(self, span: Span) -> Iterator[Span]:
        for _ in range(200):
            yield span
            if span.parent_id not in self._by_id:
                return
            span = self._by_id[span.parent_id]

    def _model(self, span: Span) -> None:
        inputs, outputs = conventions.messages(span)
        said = [
            (word(each, "role").lower(), "\n".join(texts(first(each, "content", "parts"))), each) for each in inputs
        ]
        system = "\n".join(text for role, text, _ in said if role in ("system", "developer"))
        opening = next((text for role, text, _ in said if role == "user"), "")
        has_siblings = self._models_by_parent[span.parent_id] > 1
        if not (inputs or outputs) or (not system and opening.startswith("You are ") and has_siblings):
            return  # A framework's own planning step: a template, and private reasoning.
        thread = self._thread(span, system, opening)
        occurrences = Counter[str]()
        for role, text, message in said:
            for call_id, output, failed in chat.results_in(message):
                thread.add_result(call_id, output, failed)
            occurrences[text] += 1
            speaker = (
                "instructions"
                if role in ("system", "developer")
                else self._speaker(text, thread)
                if role == "user"
                else None
            )
            if (
                speaker
                and text
                and self._is_new(key := turn_key(self._session, speaker, text, str(occurrences[text])), span)
            ):
                thread.add_prompt(key, speaker, text.removeprefix("New task:\n"))
        thread.time = span.end or thread.time
        for index, message in enumerate(outputs):
            self._budget.copy((len(system) + len(opening)) // 8 if index else 0)  # Each key hashes both again.
            self._answer(
                thread,
                span,
                turn_key(span.trace_id, str(len(said)), system, opening, dumped(message), str(index)),
                message,
            )

    def _answer(self, thread: Thread, span: Span, key: str, message: Json) -> None:
        if not self._is_new(key, span):
            return  # One call, seen by two instrumentations.
        text = spoken(first(message, "content", "parts"))
        thread.add_reply(key, text)
        for number, (call_id, name, arguments) in enumerate(chat.calls_in(message)):
            self._is_new(call_key := turn_key(key, str(number)), span)
            thread.add_call(call_key, call_id, name, arguments)
            self._pending_calls.add(_PendingCall(call_id, name, thread))
            self._tool_arguments += [
                (value, thread) for value in mapping(decoded(arguments)).values() if isinstance(value, str) and value
            ]

    def _tool(self, span: Span) -> None:
        call_id, name, arguments, output = conventions.tool_call(span)
        if call := self._pending_calls.take(call_id, name):
            call.thread.add_result(call.call_id, output, span.failed)
        else:
            thread = self._thread(span, "", "")
            self._is_new(key := turn_key(span.trace_id, span.span_id), span)
            thread.add_call(key, key, name, arguments)
            thread.add_result(key, output, span.failed)

    def _speaker(self, text: str, thread: Thread) -> PromptSource | None:
        speaker = chat.speaker_of(text)
        return "agent" if speaker == "human" and self._sender_of_brief(text, thread) else speaker

    def _sender_of_brief(self, text: str, thread: Thread | None) -> Thread | None:
        if _MANAGED.search(text[:200]):
            return next((each for each in self._threads.values() if each is not thread), None)
        # Every later span repeats the text, so it is compared only with the arguments that are new since.
        compared, sender = self._senders.get((text, thread), (0, None))
        arguments = self._tool_arguments[compared:]
        self._budget.copy(len(arguments) * (len(text) // 8 + 8))
        for argument, by in arguments:
            if by is not thread and (argument == text or (len(argument) > 20 and argument in text)):
                sender = by
        self._senders[text, thread] = len(self._tool_arguments), sender
        return sender

    def _thread(self, span: Span, system: str, opening: str) -> Thread:
        above = list(dict.fromkeys(filter(None, (self._agents[each.span_id] for each in self._ancestry(span)))))
        if not above:  # Only its system prompt tells one agent from another.
            managed = _MANAGED.search(opening[:200])
            plain = f"agent-{len(self._unnamed) + 1}" if self._unnamed else "agent"
            mark = system[:200] or next(iter(self._unnamed), "")
            above = [self._unnamed.setdefault(mark, managed[1] if managed else plain)]
        if above[0] not in self._threads:
            delegator = next((self._threads[name] for name in above[1:] if name in self._threads), None)
            if delegator and not self._is_human_prompt(opening):
                self._tool_arguments.append((opening, delegator))
            delegator = (
                delegator or self._sender_of_brief(opening, None) or next(reversed(self._threads.values()), None)
            )
            self._threads[above[0]] = Thread(
                self._sink, self._board, above[0], self._session, parent=delegator.last_turn_id if delegator else None
            )
        thread = self._threads[above[0]]
        thread.time = span.start or thread.time
        return thread

    def _is_human_prompt(self, text: str) -> bool:
        return turn_key(self._session, "human", text, "1") in self._seen

    def _is_new(self, key: str, span: Span) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        if re.fullmatch(r"[0-9a-f]{32}-[0-9a-f]{16}", ids := f"{span.trace_id}-{span.span_id}"):
            self.contexts.setdefault(key, f"00-{ids}-01")
        return is_new
