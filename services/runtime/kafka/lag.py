"""How far the workers are behind, and which boards have waited too long for one."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scorekeeper.events.log.interface import Position
from scorekeeper.events.log.kafka import INBOXES, KafkaLog, partition_of
from scorekeeper.events.wire import Topic
from scorekeeper.services.runtime.kafka.unsigned import unsigned_boards

INPUTS: dict[str, tuple[str, ...]] = {
    "extractor": (Topic.TURNS, *INBOXES),
    "detector": (Topic.CLAIMS,),
    "notary": (Topic.RULINGS,),
}
STALL_SECONDS = 4
"""Workers commit their offsets every second."""
_CURRENT_SECONDS = 2
_WITH_PROJECTOR = INPUTS | {"projector": (Topic.RECEIPTS,)}
_WORKER_OF = {topic: worker for worker, topics in _WITH_PROJECTOR.items() for topic in topics}

Offsets = dict[tuple[str, int], int]
"""For each topic and partition."""
Projected = Callable[[], Position | None]
"""How far the projector has come, if there is one. It keeps that with the read models, and not in a consumer group."""
Extent = str | int | None
"""What a stall holds up: one board, a partition's boards, or all. Any board's turns may be anywhere in an inbox."""


class Stall(NamedTuple):
    reason: str
    since: float


class LagMonitor:
    """A partition is stalled while a record that was there STALL_SECONDS ago is still not handled.

    Any thread may use it, each with a log of its own.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._earlier_ends: deque[tuple[float, Offsets]] = deque()
        self._committed: Offsets = {}
        self._stalls: dict[Extent, Stall] = {}
        self._partitions, self._measured_at = 1, float("-inf")

    def refresh(self, log: KafkaLog, projected: Projected) -> None:
        """Measure, unless that has just been done."""
        if time.monotonic() - self._measured_at > _CURRENT_SECONDS:
            self.measure(log, projected)

    def measure(self, log: KafkaLog, projected: Projected) -> dict[str, int]:
        """For each worker, how many records wait in its main topic."""
        with self._lock:
            self._committed |= log.committed(INPUTS)
            inputs = INPUTS if (position := projected()) is None else _WITH_PROJECTOR
            self._committed |= {(Topic.RECEIPTS, each): offset for each, offset in (position or {}).items()}
            topics = [each for topics in inputs.values() for each in topics if each in log.topics]
            ends = {(topic, partition): end for topic in topics for partition, end in log.ends(topic).items()}
            reasons = dict(self._overdue(log, ends)) | unsigned_boards(log)
            self._partitions, self._measured_at = log.partitions, time.monotonic()
            self._stalls = {
                extent: Stall(reason, self._stalls[extent].since if extent in self._stalls else self._measured_at)
                for extent, reason in reasons.items()
            }
            waiting = {place: max(end - self._committed.get(place, 0), 0) for place, end in ends.items()}
        return {
            worker: sum(count for (topic, _), count in waiting.items() if topic == topics[0])
            for worker, topics in inputs.items()
        }

    def stall(self, board: str | None) -> Stall | None:
        """What holds up that board, or with None, any board."""
        stalls = self._stalls
        extents = stalls if board is None else (board, partition_of(board, self._partitions), None)
        return next((stalls[each] for each in extents if each in stalls), None)

    def _overdue(self, log: KafkaLog, ends: Offsets) -> Iterator[tuple[Extent, str]]:
        earlier = self._ends_a_while_ago(ends)
        for (topic, partition), end in (earlier or ends).items():
            if (done := self._committed.get((topic, partition), 0)) >= end:
                continue
            # Offsets are also taken up by transaction markers, aborted records and expired ones, which no worker sees.
            first = log.first_record(topic, partition, done)
            if first is None or first.offset >= end:
                continue
            # A process that has not been watching has only the record's timestamp, which in an inbox means nothing.
            if earlier or (topic not in INBOXES and time.time() - first.timestamp > STALL_SECONDS):
                reason = f"the {_WORKER_OF[topic]} is more than {STALL_SECONDS} s behind"
                yield None if topic in INBOXES else partition, reason

    def _ends_a_while_ago(self, ends: Offsets) -> Offsets | None:
        """Where the topics ended a little over STALL_SECONDS ago, if they were measured then."""
        history, now = self._earlier_ends, time.monotonic()
        history.append((now, ends))
        while len(history) > 1 and now - history[1][0] >= STALL_SECONDS:
            history.popleft()
        return history[0][1] if STALL_SECONDS <= now - history[0][0] <= STALL_SECONDS + _CURRENT_SECONDS else None
