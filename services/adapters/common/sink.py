"""State shared by the readers of one import, and the list that collects their output."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from scorekeeper.events.ids import derive
from scorekeeper.services.app.items import Item

Value = TypeVar("Value")

Known = Callable[[str, str], bool]
"""Whether a board already has the turn with this id."""


class Recent(Generic[Value]):
    """A mapping that forgets its oldest keys, so that memory stays flat."""

    def __init__(self, size: int = 4096) -> None:
        self._size = size
        self._values: dict[str, Value] = {}

    def put(self, key: str, value: Value) -> None:
        self._values.pop(key, None)
        self._values[key] = value
        if len(self._values) > self._size:
            del self._values[next(iter(self._values))]

    def get(self, key: str) -> Value | None:
        return self._values.get(key)


class Delegation(NamedTuple):
    """The parent turn of a delegate, with its board and project."""

    turn_id: str | None
    board: str
    root: str
    role: str = ""


class Delegations:
    """A delegate often has its own file, with only a hint about its parent, such as a call id or the brief."""

    def __init__(self) -> None:
        self._by_hint: Recent[Delegation] = Recent()
        self.sessions: set[str] = set()
        """Those in which a delegation was noted or looked for."""

    def note(self, session: str, delegation: Delegation, *hints: str) -> None:
        self.sessions.add(session)
        for hint in (*hints, ""):
            self._by_hint.put(turn_key(session, hint.strip()), delegation)

    def find(self, session: str, *hints: str) -> Delegation | None:
        """The delegation for the first hint that matches, or else the session's latest."""
        self.sessions.add(session)
        keys = (turn_key(session, hint.strip()) for hint in (*filter(None, hints), ""))
        return next(filter(None, map(self._by_hint.get, keys)), None)


@dataclass
class Sink:
    path: Path
    board: str | None = None
    """The board that the user named."""
    known: Known = lambda board, turn_id: False
    delegations: Delegations = field(default_factory=Delegations)
    origin: str = ""
    """The file and line of the record being read."""
    position: int = 0
    """The record's index in its file. Bad records count, so that fixing one changes no other's id."""
    items: list[Item] = field(default_factory=list)

    def drain(self) -> list[Item]:
        items, self.items = self.items, []
        return items


class Reader(Protocol):
    """Reads one history in one format. `feed` may raise BadInput, which rejects that record alone."""

    def feed(self, record: Any, /) -> None: ...

    def finish(self) -> None: ...


def turn_key(*parts: str) -> str:
    return "t-" + derive(*parts, length=24)


def own_board(name: str, identity: str) -> str:
    """A board name that is easy to type, with a hash that tells apart histories of the same name."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40] or "history"
    return f"{slug}-{derive(identity, length=8)}"


def project_board(folder: str) -> str:
    """Sessions in one folder share a board, whichever tool ran them."""
    return own_board(re.split(r"[/\\]", folder.rstrip("/\\"))[-1], folder)
