"""Destroys an erased board's keys, once no turn that came after the erasure still depends on them.

A turn may be encrypted with the old key and yet land behind the erasure. So the extractor and the detector must first
get past all that was written before the new key existed.
"""

import logging
from collections.abc import Mapping

from scorekeeper.events.log.board_keys import BoardKeys
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.wire import Topic
from scorekeeper.services.runtime.kafka.lag import INPUTS

_ROUNDS = (INPUTS["extractor"], (Topic.TURNS,), (Topic.CLAIMS,))
"""What each round's topics hold is the input from which the next one's are written."""

logger = logging.getLogger("scorekeeper.worker")


class KeyDestruction:
    def __init__(self, log: KafkaLog, keys: BoardKeys) -> None:
        self._log, self._keys = log, keys
        self.due: dict[str, int] = {}
        """For each board, the sequence of its latest signed erasure."""
        self._waiting: dict[str, int] = {}
        self._round, self._ends = 0, dict[tuple[str, int], int]()

    def step(self) -> None:
        """It never waits. Call it again until nothing is due."""
        if not self._waiting:
            self._waiting = {board: each for board, each in self.due.items() if self._keys.earlier(board, each)}
            self.due, self._round, self._ends = {}, 0, {}
        while self._waiting and self._are_handled(self._ends):
            if self._round < len(_ROUNDS):
                topics = [each for each in _ROUNDS[self._round] if each in self._log.topics]
                self._ends = {(each, part): end for each in topics for part, end in self._log.ends(each).items()}
                self._round += 1
                continue
            for board, sequence in self._waiting.items():
                self._keys.destroy(board, sequence)
                logger.info("an erased board's key is destroyed", extra={"board": board})
            self._waiting = {}

    def _are_handled(self, ends: Mapping[tuple[str, int], int]) -> bool:
        committed = self._log.committed(INPUTS) if ends else {}
        for place, end in ends.items():
            if (start := committed.get(place, 0)) < end:  # What lies between may be only aborted or expired records.
                first = self._log.first_record(*place, start)
                if first and first.offset < end:
                    return False
        return True
