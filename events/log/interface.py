"""The log's interface: append-only topics in which each board's records keep their order."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, Protocol

import orjson

from scorekeeper.events.errors import TurnIdReused
from scorekeeper.events.ids import DEFAULT_BOARD
from scorekeeper.events.model import Frozen
from scorekeeper.events.stages import Header, Role
from scorekeeper.events.wire import Topic

Position = Mapping[int, int]
"""For each partition, the offset of the next record to read. A partition left out starts at its beginning."""

Admission = Literal["new", "repeat", "reused"]
"""`reused`: the turn id is already in the log with other content, so this turn was not stored."""
_BOARD_FIELD = re.compile(r'"board"\s*:\s*("(?:[^"\\]|\\.){1,1600}")')


class Record(NamedTuple):
    partition: int
    offset: int
    board: str
    value: bytes


class DeadLetter(Frozen):
    """Input that was not accepted, kept so that it can be mended and tried again."""

    id: str
    origin: str
    """A file and line, or a topic and offset."""
    reason: str
    payload: str
    """Redacted and capped."""
    board: str | None = None
    role: Role = "agent"
    """A retry has the authority of the first attempt, not that of whoever retries."""
    recorded_at: str

    @property
    def named_board(self) -> str | None:
        """Its own, or else the one in its payload, which may not even be JSON."""
        with suppress(ValueError):
            if self.board is None and (found := _BOARD_FIELD.search(self.payload)):
                return str(orjson.loads(found[1]))
        return self.board

    @property
    def owner(self) -> str:
        """The board that it is erased with. Like a turn, one that names none is the default board's."""
        return self.named_board or DEFAULT_BOARD


class Log(Protocol):
    def append(self, topic: Topic, events: Sequence[tuple[Header, bytes]]) -> None:
        """Store each event's bytes. Returns once they are durable, or raises Unavailable."""

    def read(self, topic: Topic, start: Position | None = None, board: str | None = None) -> Iterator[Record]:
        """Stream from `start` to where the topic ended at the call. Repeats are the reader's to drop."""

    def add_dead_letters(self, letters: Sequence[DeadLetter]) -> None:
        """Keep dead letters durably. One with a known id replaces the earlier."""

    def dead_letters(self) -> Iterator[DeadLetter]:
        """Those that have not been cleared."""

    def count_dead_letters(self) -> int: ...

    def clear_dead_letters(self, ids: Sequence[str]) -> None: ...

    def compact(self) -> None:
        """Leave no trace of what has been removed, as far as a client of this log can."""

    def is_erasing(self, board: str, sequence: int) -> bool:
        """Whether it has yet to finish its own part of that erasure."""

    def remains(self, board: str) -> list[str]:
        """What it cannot remove of an erased board, in words for the operator."""

    def close(self) -> None: ...


def admissions(
    entries: Sequence[Header], stored_hash: Callable[[Header], str | None], *, all_or_none: bool
) -> list[Admission]:
    """Tell new entries from repeats and reused ids, in the log and within the batch."""
    batch: dict[str, str] = {}
    outcomes: list[Admission] = []
    for entry in entries:
        earlier = batch.get(entry.receipt_id) or stored_hash(entry)
        batch[entry.receipt_id] = earlier or entry.input_hash
        outcomes.append("new" if earlier is None else "repeat" if entry.repeats(earlier) else "reused")
        if all_or_none and outcomes[-1] == "reused":
            raise reused_id(entry)
    return outcomes


def reused_id(entry: Header) -> TurnIdReused:
    return TurnIdReused(f"field 'turn_id': {entry.turn_id!r} is already on board {entry.board!r} with other content")
