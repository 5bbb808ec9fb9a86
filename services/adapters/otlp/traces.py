"""One trace's spans to turns.

Each model span repeats the history, so a message's key comes from its conversation and its text. That
also lets a trace be read again when more of its spans have arrived: what was there before is a repeat.

Programs give the user's role to briefs, results and reminders too. So a message counts as a person's only if it came
from outside the trace: it is in a graph's own input or, where none is recorded, in the first call to a model. Any other
counts as an agent's, which can restrict its recipient and can lift nothing.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from scorekeeper.events.json_values import Json, decoded, dumped, first, label, mapping, word
from scorekeeper.events.turn import PromptSource
from scorekeeper.services.actions import Budget, OverBudget
from scorekeeper.services.adapters import chat
from scorekeeper.services.adapters.common.content import spoken, texts
from scorekeeper.services.adapters.common.sink import Sink, own_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread
from scorekeeper.services.adapters.otlp import conventions, logs
from scorekeeper.services.adapters.otlp.actors import Actors
from scorekeeper.services.adapters.otlp.runs import Tree
from scorekeeper.services.adapters.otlp.spans import Span, holds_spans, spans_in
from scorekeeper.services.app.items import Imported, Notice, Rejected
from scorekeeper.services.config.tokens import matches

NO_CONTENT = (
    "its model spans hold no messages. Send the log events that hold them too, or switch on content capture, as with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)
_MAX_SPANS_HELD = 20_000
_MAX_STEPS_IN_A_TRACE = 2_000_000
"""For the work that grows with the product of two parts of a trace, such as its prompts and its tool arguments."""
_TOO_COSTLY = "its later spans were not read: matching their messages to agents takes too much work"
_STATED_SPEAKERS = ("human", "customer", "agent", "automatic")
_TASK_PREFIX = "New task:\n"
_MAX_INPUT_DEPTH = 8


def holds_trace(record: Json) -> bool:
    return logs.holds_logs(record) or holds_spans(record)


class TraceReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._traces: dict[str, list[Span]] = {}
        self._held = 0

    def feed(self, record: Json) -> None:
        spans = [*spans_in(record), *logs.fragments_in(record)]
        if not all(span.span_id for span in spans):
            self._sink.items.append(Notice(self._sink.origin, logs.UNTRACED))
        for span in (each for each in spans if each.span_id):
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
    trace = _Trace(Tree(logs.joined(spans)), own)
    trace.read()
    for item in own.items:
        if isinstance(item, Imported) and item.turn.turn_id in trace.contexts:
            item = item._replace(turn=item.turn.model_copy(update={"traceparent": trace.contexts[item.turn.turn_id]}))
        if isinstance(item, Imported):
            item = item._replace(credential=trace.credentials.get(item.turn.turn_id, ""))
        sink.items.append(item)


@dataclass
class _PendingCall:
    call_id: str
    thread: Thread
    taken: bool = False


class _PendingCalls:
    """Calls that a model asked for, until a tool's span names them: by id or, lacking one, by tool and arguments."""

    def __init__(self) -> None:
        self._by_hint: defaultdict[object, deque[_PendingCall]] = defaultdict(deque)

    def add(self, thread: Thread, call_id: str, name: str, arguments: object) -> None:
        call = _PendingCall(call_id, thread)
        for hint in ((thread, call_id), call_id, *self._hints(thread, name, arguments)):
            self._by_hint[hint].append(call)

    def take(self, thread: Thread | None, call_id: str, name: str, arguments: object) -> _PendingCall | None:
        for hint in ((thread, call_id), call_id) if call_id else self._hints(thread, name, arguments):
            calls = self._by_hint[hint]
            while calls:
                if not (call := calls.popleft()).taken:
                    call.taken = True
                    return call
        return None

    @staticmethod
    def _hints(thread: Thread | None, name: str, arguments: object) -> list[object]:
        given = turn_key(dumped(decoded(arguments)))
        return [(thread, name, given), (thread, name, None), (None, name, given), (None, name, None)]


class _Trace:
    def __init__(self, tree: Tree, sink: Sink) -> None:
        self._tree, self._sink, spans = tree, sink, tree.spans
        self._session = next(filter(None, map(conventions.session_of, spans)), spans[0].trace_id)
        service = next(filter(None, map(conventions.service_of, spans)), "trace")
        board = label(next(filter(None, map(conventions.board_of, spans)), "")) or own_board(service, self._session)
        self._budget = Budget(_MAX_STEPS_IN_A_TRACE)
        self._actors = Actors(tree, sink, board, self._session, self._budget)
        self._pending_calls = _PendingCalls()
        self._models_by_parent = Counter(span.parent_id for span in tree.models)
        self._from_outside: set[str] | None = None
        self._first_to_hear: dict[str, Thread] = {}
        self._seen: set[str] = set()
        self.contexts: dict[str | None, str] = {}
        self.credentials: dict[str | None, str] = {}

    def read(self) -> None:
        origin = f"trace {self._tree.spans[0].trace_id}"
        try:
            for span in self._tree.spans:
                if (kind := self._tree.kinds[span.span_id]) == "model":
                    self._model(span)
                elif kind == "tool":
                    self._tool(span)
        except OverBudget:
            self._sink.items.append(Rejected(origin, _TOO_COSTLY))
        for thread in self._actors.threads:
            thread.finish()
        if self._tree.models and not self._seen:
            self._sink.items.append(Notice(origin, NO_CONTENT))

    def _model(self, span: Span) -> None:
        inputs, outputs = conventions.messages(span)
        said = [(word(each, "role").lower(), _text(each), each) for each in inputs]
        system = "\n".join(text for role, text, _ in said if role in ("system", "developer"))
        prompts = [text for role, text, _ in said if role == "user" and text]
        opening, has_siblings = next(iter(prompts), ""), self._models_by_parent[span.parent_id] > 1
        if not (inputs or outputs) or (not system and opening.startswith("You are ") and has_siblings):
            return  # A framework's own planning step: a template, and private reasoning.
        thread = self._actors.of_span(span, system, prompts)
        if self._refuses(span, thread):
            return
        thread.time = span.start or thread.time
        if self._from_outside is None:
            self._from_outside, unshown = self._outside_words(span, prompts)
            said[:0] = [("user", text, {}) for text in unshown]
        occurrences = Counter[str]()
        for role, text, message in said:
            for call_id, output, failed in chat.results_in(message):
                thread.add_result(call_id, output, failed)
            occurrences[text] += 1
            if text and (speaker := self._speaker(span, role, message, text)):
                key = self._prompt_key(thread, speaker, text, str(occurrences[text]))
                if self._is_new(key, span):
                    thread.add_prompt(key, speaker, text.removeprefix(_TASK_PREFIX))
        thread.time = span.end or thread.time
        run = span.trace_id + thread.session.removeprefix(label(self._session))
        for index, message in enumerate(outputs):
            self._budget.copy((len(system) + len(opening)) // 8 if index else 0)  # Each key hashes both again.
            key = turn_key(run, str(len(inputs)), system, opening, dumped(message), str(index))
            self._answer(thread, span, key, message)

    def _outside_words(self, span: Span, prompts: list[str]) -> tuple[set[str], list[str]]:
        """Given the first model call: the texts that came from outside, and those of them that it was not shown."""
        if self._tree.is_inside_call(span):
            return set(), []
        if graph := self._tree.graph:
            given = [_text(each) for each in conventions.messages(graph)[0] if word(each, "role") == "user"]
            return {*given, *_strings(conventions.graph_input(graph))}, [each for each in given if each not in prompts]
        # Agents that start side by side, each with its own prompt, were briefed by the program.
        beside = (each for each in self._tree.models if span.start < each.start < span.end)
        shown = ("\n".join(map(_text, conventions.messages(other)[0])) for other in beside)
        is_briefed = bool(prompts) and any(each and prompts[-1] not in each for each in shown)
        return set() if is_briefed else set(prompts), []

    def _speaker(self, span: Span, role: str, message: Json, text: str) -> PromptSource | None:
        if role != "user":
            return "instructions" if role in ("system", "developer") else None
        if (speaker := chat.speaker_of(text)) != "human":
            return speaker
        if text not in (self._from_outside or ()):  # With a name, it is another agent's result that is passed on.
            return "automatic" if word(message, "name") else "agent"
        stated = self._tree.stated_speaker(span) or "human"
        return cast(PromptSource, stated) if stated in _STATED_SPEAKERS else "agent"

    def _prompt_key(self, thread: Thread, speaker: PromptSource, text: str, occurrence: str) -> str:
        """Words from outside are recorded once, whoever is shown them. Other words are recorded for each recipient."""
        # The session's next trace opens with the first agent's history. Under one key, a brief in it stays a brief.
        is_shared = text in (self._from_outside or ()) or thread is self._actors.threads[0]
        if is_shared and speaker != "instructions" and chat.speaker_of(text) == "human":
            return turn_key(self._session, "human", text, occurrence)
        key = turn_key(thread.session, speaker, text, occurrence)
        return key if self._first_to_hear.setdefault(key, thread) is thread else turn_key(key, thread.agent)

    def _answer(self, thread: Thread, span: Span, key: str, message: Json) -> None:
        if not self._is_new(key, span):
            return  # One call, seen by two instrumentations.
        text = spoken(first(message, "content", "parts"))
        thread.add_reply(key, text)
        for number, (call_id, name, arguments) in enumerate(chat.calls_in(message)):
            self._is_new(call_key := turn_key(key, str(number)), span)
            thread.add_call(call_key, call_id, name, arguments)
            self._pending_calls.add(thread, call_id, name, arguments)
            for value in mapping(decoded(arguments)).values():
                if isinstance(value, str) and value:
                    self._actors.note_argument(value, thread)

    def _tool(self, span: Span) -> None:
        call_id, name, arguments, output = conventions.tool_call(span)
        if call := self._pending_calls.take(self._actors.around(span), call_id, name, arguments):
            # With no output, its result may be among the next model call's messages.
            if not self._refuses(span, call.thread) and (output or span.failed):
                call.thread.add_result(call.call_id, output, span.failed)
        elif not self._refuses(span, thread := self._actors.of_span(span, "", [])):
            thread.time = span.start or thread.time
            self._is_new(key := turn_key(span.trace_id, span.span_id), span)
            thread.add_call(key, key, name, arguments)
            thread.add_result(key, output, span.failed)

    def _refuses(self, span: Span, thread: Thread) -> bool:
        """A span may take its agent from another span, which may come later, or by another token."""
        barred = next((name for name, agents in span.senders if not matches(thread.agent, agents)), None)
        if barred:
            reason = f"token {barred!r} is not for agent {thread.agent!r}"
            self._sink.items.append(
                Rejected(f"span {span.span_id} of trace {span.trace_id}", reason, dumped(list(span)))
            )
        return bool(barred)

    def _is_new(self, key: str, span: Span) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        if span.senders:
            self.credentials.setdefault(key, span.senders[0][0])
        if re.fullmatch(r"[0-9a-f]{32}-[0-9a-f]{16}", ids := f"{span.trace_id}-{span.span_id}"):
            self.contexts.setdefault(key, f"00-{ids}-01")
        return is_new


def _text(message: Json) -> str:
    return "\n".join(texts(first(message, "content", "parts")))


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < _MAX_INPUT_DEPTH:
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each, depth + 1)
