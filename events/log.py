"""The log's interface: append-only topics in which each board's records keep their order."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from scorekeeper.events.model import Frozen
from scorekeeper.events.stages import Header, Role
from scorekeeper.events.wire import Topic

Position = Mapping[int, int]
"""For each partition, the offset of the next record to read. A partition left out starts at its beginning."""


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


class Log(Protocol):
    def append(self, topic: Topic, events: Sequence[tuple[Header, bytes]]) -> None:
        """Store each event's bytes. Returns once they are durable, or raises Unavailable."""

    def read(self, topic: Topic, start: Position | None = None, board: str | None = None) -> Iterator[Record]:
        """Stream from `start` to where the topic ended at the call. Repeats are the reader's to drop."""

    def bury(self, letters: Sequence[DeadLetter]) -> None:
        """Keep dead letters durably. One with a known id replaces the earlier."""

    def dead_letters(self) -> Iterator[DeadLetter]:
        """Those that have not been cleared."""

    def clear_dead_letters(self, ids: Sequence[str]) -> None: ...

    def close(self) -> None: ...
