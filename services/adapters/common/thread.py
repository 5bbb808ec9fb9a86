"""Gathers what one actor heard, did and said into turns.

A prompt is a turn. A reply is a turn, with the calls that ran since the reply before: they are its evidence.
Each prompt, call and reply has a key that depends on nothing after it, and a turn takes its last one's key
as its id. So when a file that ended in the middle of some calls has grown, the board knows the key of the
call that was last, the turn is cut there again, and only what follows is new.
"""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

from scorekeeper.events.json_values import label
from scorekeeper.events.turn import Link, Prompt, PromptSource, ToolCall, Turn
from scorekeeper.services.actions.spelling import translate
from scorekeeper.services.adapters.common.sink import Delegation, Sink
from scorekeeper.services.app.items import Imported

MAX_CALLS_IN_A_TURN = 32
_MAX_WAITING = 256


class Place(NamedTuple):
    """Where and when a piece of the conversation happened."""

    key: str
    time: str | None
    cwd: str
    origin: str


@dataclass
class Call:
    place: Place
    call_id: str
    name: str
    arguments: Any
    output: str = ""
    failed: bool = False
    answered: bool = False


class _Words(NamedTuple):
    place: Place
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
        """Of the latest prompt or reply."""
        self._sink, self._parent = sink, parent
        self._waiting: deque[Call | _Words] = deque()
        self._ran: list[Call] = []

    def hear(self, key: str, speaker: PromptSource, text: str, source: str = "", after: str | None = None) -> None:
        """`after` is the turn that it follows, if the conversation was wound back."""
        if text.strip():
            prompt = Prompt.model_validate({"from": speaker, "text": text, "source": source[:4096]})
            self._add(_Words(self._place(key), prompt, "", after))

    def say(self, key: str, text: str) -> None:
        if text.strip():
            self._add(_Words(self._place(key), None, text))

    def call(self, key: str, call_id: str, name: str, arguments: Any) -> None:
        self._add(Call(self._place(key), call_id, name, arguments))

    def answer(self, call_id: str, output: str, failed: bool = False) -> Call | None:
        """Give a waiting call its result. With no id, it is the one that has waited longest."""
        for call in self._waiting:
            if isinstance(call, Call) and not call.answered and call_id in (call.call_id, ""):
                call.output, call.failed, call.answered = output, failed, True
                self._release()
                return call
        return None

    def delegation(self, role: str = "") -> Delegation:
        return Delegation(self.last_turn_id, self.board, self.root, role)

    def finish(self) -> None:
        self._release(len(self._waiting))
        self.close_calls()

    def _place(self, key: str) -> Place:
        return Place(key, self.time, self.cwd[:4096], self._sink.origin)

    def _add(self, piece: Call | _Words) -> None:
        acts = isinstance(piece, Call) or piece.prompt is None
        if acts and self._waiting and _gives_orders(self._waiting[-1]):
            self._release(len(self._waiting))  # The agent has moved on: those calls will get no answer.
        self._waiting.append(piece)
        if isinstance(piece, _Words):
            self.last_turn_id = piece.place.key
        self._release(len(self._waiting) - _MAX_WAITING)

    def _release(self, at_least: int = 0) -> None:
        """Pass on pieces in order, as far as the first call that still waits for its result."""
        while self._waiting:
            piece = self._waiting[0]
            if isinstance(piece, Call) and not piece.answered and at_least <= 0:
                return
            self._waiting.popleft()
            at_least -= 1
            if isinstance(piece, Call):
                self._ran.append(piece)
                if len(self._ran) == MAX_CALLS_IN_A_TURN or self._sink.known(self.board, piece.place.key):
                    self.close_calls()
            elif piece.prompt is None:
                self._emit(piece, self._take_calls())
            else:
                if _gives_orders(piece):
                    self.close_calls()
                self._emit(piece, [])

    def _take_calls(self) -> list[Call]:
        calls, self._ran = self._ran, []
        return calls

    def close_calls(self) -> None:
        if calls := self._take_calls():
            self._emit(_Words(calls[-1].place, None, ""), calls)

    def _emit(self, words: _Words, calls: list[Call]) -> None:
        place = words.place
        link: Link | None = "delegation" if self._parent else "continuation" if words.parent else None
        tools: list[ToolCall] = []
        for call in calls:
            tools += translate(call.name, call.arguments, call.output, call.failed)
        inside = bool(self.root) and place.cwd.startswith(self.root)
        turn = Turn.model_construct(
            board=self.board,
            turn_id=place.key,
            agent=self.agent,
            session=self.session,
            cwd=place.cwd,
            root=self.root if inside else "",
            time=place.time,
            parent_turn_id=self._parent or words.parent,
            link=link,
            prompt=words.prompt,
            reply=words.reply,
            tools=tuple(tools),
        )
        self._parent = None
        self._sink.items.append(Imported(turn, place.origin, len(calls)))


def _gives_orders(piece: Call | _Words) -> bool:
    """Calls made before an order are not judged by it. A mere notice does not part them from their reply."""
    return isinstance(piece, _Words) and piece.prompt is not None and piece.prompt.speaker in ("human", "agent")
