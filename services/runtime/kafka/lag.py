"""How far the workers are behind, and which partitions have waited too long for one."""

import time
from collections import deque
from collections.abc import Iterable

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.log.kafka import INBOXES, KafkaLog, partition_of
from scorekeeper.events.wire import Topic

INPUTS: dict[str, tuple[str, ...]] = {
    "extractor": (Topic.TURNS, *INBOXES),
    "detector": (Topic.CLAIMS,),
    "notary": (Topic.RULINGS,),
}
STALL_SECONDS = 4
"""Workers commit their offsets every second."""

Offsets = dict[tuple[str, int], int]
"""For each topic and partition."""


class LagMonitor:
    """A partition is stalled while a record that was there STALL_SECONDS ago has still not been handled."""

    def __init__(self) -> None:
        self._earlier_ends: deque[tuple[float, Offsets]] = deque()
        self._stalls: dict[int | None, str] = {}
        """By partition. An inbox may hold any board's turns in any partition, so its stall is under None."""
        self._partitions = 1

    def measure(self, log: KafkaLog) -> dict[str, int]:
        now, committed, self._partitions = time.monotonic(), log.committed(INPUTS), log.partitions
        ends = {(topic, each): end for topics in INPUTS.values() for topic in topics for each, end in _ends(log, topic)}
        self._earlier_ends.append((now, ends))
        while len(self._earlier_ends) > 1 and now - self._earlier_ends[1][0] >= STALL_SECONDS:
            self._earlier_ends.popleft()
        then, due = self._earlier_ends[0]
        worker_of = {topic: worker for worker, topics in INPUTS.items() for topic in topics}
        self._stalls = {
            None if topic in INBOXES else partition: f"the {worker_of[topic]} is more than {STALL_SECONDS} s behind"
            for (topic, partition), end in (due.items() if now - then >= STALL_SECONDS else ())
            if (done := committed.get((topic, partition), 0)) < end
            and _holds_a_record(log, topic, partition, done, end)
        }
        return {
            worker: sum(max(end - committed.get(place, 0), 0) for place, end in ends.items() if place[0] == topics[0])
            for worker, topics in INPUTS.items()
        }

    def stall(self, board: str | None) -> str | None:
        stalls = self._stalls
        if board is None:
            return next(iter(stalls.values()), None)
        return stalls.get(partition_of(board, self._partitions)) or stalls.get(None)


def _ends(log: KafkaLog, topic: str) -> Iterable[tuple[int, int]]:
    try:
        return log.ends(topic).items()
    except Unavailable:
        if topic in INBOXES:  # An ACL may keep a gateway out of them, since they hold text from before redaction.
            return ()
        raise


def _holds_a_record(log: KafkaLog, topic: str, partition: int, start: int, end: int) -> bool:
    """Offsets are also taken up by transaction markers, aborted records and expired ones, which no worker sees."""
    first = log.first_offset(topic, partition, start)
    return first is not None and first < end
