"""What the readers of one import share, and where each puts what it finds."""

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
    """Where a delegate's work hangs from."""

    turn_id: str | None
    board: str
    root: str
    role: str = ""


class Delegations:
    """A delegate is often in a file of its own, which names its parent only by some clue."""

    def __init__(self) -> None:
        self._by_clue: Recent[Delegation] = Recent()

    def note(self, session: str, delegation: Delegation, *clues: str) -> None:
        for clue in (*clues, ""):
            self._by_clue.put(turn_key(session, clue.strip()), delegation)

    def find(self, session: str, *clues: str) -> Delegation | None:
        """By the first clue that fits, or failing that the session's latest."""
        keys = (turn_key(session, clue.strip()) for clue in (*filter(None, clues), ""))
        return next(filter(None, map(self._by_clue.get, keys)), None)


@dataclass
class Sink:
    path: Path
    board: str | None = None
    """The board that the user named."""
    known: Known = lambda board, turn_id: False
    delegations: Delegations = field(default_factory=Delegations)
    origin: str = ""
    """Of the record being read."""
    position: int = 0
    """Its place among the records of its file. Bad ones count, so that mending one moves no other."""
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
    """Easy to type, and apart from the board of a namesake."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40] or "history"
    return f"{slug}-{derive(identity, length=8)}"


def project_board(folder: str) -> str:
    """Sessions in one folder share a board, whichever tool ran them."""
    return own_board(re.split(r"[/\\]", folder.rstrip("/\\"))[-1], folder)
