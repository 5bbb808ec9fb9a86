"""Groups one actor's prompts, tool calls and replies into turns.

A prompt is a turn. A reply is a turn, with the calls that ran since the reply before: they are its evidence.
Each of these events has a key that does not depend on later events, and a turn's id is its last event's key.
If a file ended in the middle of some calls and is imported again after growing, the board already has a turn
with the last call's key. The turn is split at the same call, so only the later events are new.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from scorekeeper.events.json_values import decoded, label, mapping
from scorekeeper.events.turn import Link, Prompt, PromptSource, ToolCall, Turn
from scorekeeper.services.actions import translate
from scorekeeper.services.adapters.common.sink import Delegation, Sink, turn_key
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.app.items import Imported

MAX_CALLS_IN_A_TURN = 32
_MAX_WAITING = 256


class _Context(NamedTuple):
    """An event's key, and where and when it happened."""

    key: str
    time: str | None
    cwd: str
    origin: str


@dataclass
class PendingCall:
    context: _Context
    call_id: str
    name: str
    arguments: Any
    output: str = ""
    failed: bool = False
    answered: bool = False


class _Message(NamedTuple):
    context: _Context
    prompt: Prompt | None
    reply: str
    parent: str | None = None


class Thread:
    def __init__(
        self, sink: Sink, board: str, agent: str, session: str, root: str = "", parent: str | None = None
    ) -> None:
        self.board, self.root = sink.board or board, root[:4096]
        self.agent, self.session = label(agent, "agent"), label(session)
        self.time: str | None = None
        self.cwd = root
        self.last_turn_id: str | None = None
        """The id of the latest prompt or reply."""
        self._sink, self._parent = sink, parent
        self._waiting: deque[PendingCall | _Message] = deque()
        self._ran: list[PendingCall] = []

    def add_prompt(
        self, key: str, speaker: PromptSource, text: str, source: str = "", after: str | None = None
    ) -> None:
        """`after` is the turn that the prompt follows, if the conversation was rewound."""
        if text.strip():
            prompt = Prompt.model_validate({"from": speaker, "text": text, "source": source[:4096]})
            self._add(_Message(self._context(key), prompt, "", after))

    def add_reply(self, key: str, text: str) -> None:
        if text.strip():
            self._add(_Message(self._context(key), None, text))

    def add_answers(self, key: str, answers: Iterable[Speech]) -> None:
        """What a person said through a tool, each after the question that it answers."""
        for index, speech in enumerate(answers):
            self.add_reply(turn_key(key, "question", str(index)), speech.question)
            self.add_prompt(turn_key(key, "answer", str(index)), speech.speaker, speech.text)

    def add_call(self, key: str, call_id: str, name: str, arguments: Any) -> None:
        self._add(PendingCall(self._context(key), call_id, name, arguments))

    def add_result(self, call_id: str, output: str, failed: bool = False) -> PendingCall | None:
        """Give a waiting call its result. With no id, the oldest waiting call gets it."""
        for call in self._waiting:
            if isinstance(call, PendingCall) and not call.answered and call_id in (call.call_id, ""):
                call.output, call.failed, call.answered = output, failed, True
                self._release()
                return call
        return None

    def delegation(self, role: str = "") -> Delegation:
        return Delegation(self.last_turn_id, self.board, self.root, role)

    def finish(self) -> None:
        self._release(len(self._waiting))
        self.close_calls()

    def _context(self, key: str) -> _Context:
        return _Context(key, self.time, self.cwd[:4096], self._sink.origin)

    def _add(self, event: PendingCall | _Message) -> None:
        acts = isinstance(event, PendingCall) or event.prompt is None
        if acts and self._waiting and _is_instruction(self._waiting[-1]):
            self._release(len(self._waiting))  # The agent has moved on: those calls will get no answer.
        self._waiting.append(event)
        if isinstance(event, _Message):
            self.last_turn_id = event.context.key
        self._release(len(self._waiting) - _MAX_WAITING)

    def _release(self, at_least: int = 0) -> None:
        """Emit events in order, up to the first call that is still waiting for its result."""
        while self._waiting:
            event = self._waiting[0]
            if isinstance(event, PendingCall) and not event.answered and at_least <= 0:
                return
            self._waiting.popleft()
            at_least -= 1
            if isinstance(event, PendingCall):
                self._ran.append(event)
                if len(self._ran) == MAX_CALLS_IN_A_TURN or self._sink.known(self.board, event.context.key):
                    self.close_calls()
            elif event.prompt is None:
                self._emit(event, self._take_calls())
            else:
                if _is_instruction(event):
                    self.close_calls()
                self._emit(event, [])

    def _take_calls(self) -> list[PendingCall]:
        calls, self._ran = self._ran, []
        return calls

    def close_calls(self) -> None:
        if calls := self._take_calls():
            self._emit(_Message(calls[-1].context, None, ""), calls)

    def _emit(self, message: _Message, calls: list[PendingCall]) -> None:
        context = message.context
        link: Link | None = "delegation" if self._parent else "continuation" if message.parent else None
        tools: list[ToolCall] = []
        origins: list[str] = []
        renamed: list[tuple[int, ToolCall]] = []
        for call in calls:
            tools += (translated := translate(call.name, call.arguments, call.output, call.failed))
            if len(translated) == 1 and translated[0].name != call.name:
                as_made = {"name": label(call.name, "tool"), "input": mapping(decoded(call.arguments))}
                renamed.append((len(tools) - 1, translated[0].model_copy(update=as_made)))
            origins += [call.context.origin] * (len(tools) - len(origins))
        inside = bool(self.root) and context.cwd.startswith(self.root)
        turn = Turn.model_construct(
            board=self.board,
            turn_id=context.key,
            agent=self.agent,
            session=self.session,
            cwd=context.cwd,
            root=self.root if inside else "",
            time=context.time,
            parent_turn_id=self._parent or message.parent,
            parent_receipt_id=None,
            link=link,
            traceparent="",
            prompt=message.prompt,
            reply=message.reply,
            tools=tuple(tools),
        )
        self._parent = None
        self._sink.items.append(
            Imported(turn, context.origin, len(calls), call_origins=tuple(origins), renamed=tuple(renamed))
        )


def _is_instruction(event: PendingCall | _Message) -> bool:
    """An instruction ends the turn, since it does not apply to earlier calls. An automatic notice does not."""
    return isinstance(event, _Message) and event.prompt is not None and event.prompt.speaker in ("human", "agent")
