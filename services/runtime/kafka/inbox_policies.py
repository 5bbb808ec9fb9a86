"""Brings policies to the boards whose turns come by an inbox, and so pass no gateway."""

import logging
from pathlib import Path

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.log.kafka import KafkaLog, partition_of
from scorekeeper.events.policies import POLICY_BOARD, PolicyVersion
from scorekeeper.events.stages import Entry, Verdict
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.storage.worker_state import WorkerState
from scorekeeper.services.runtime.adoption import adoption

_REMEMBERED_BOARDS = 100_000
_SAVED_EVERY_RECORDS = 10_000

logger = logging.getLogger("scorekeeper.worker")


class InboxPolicies:
    """It does not know what a board has adopted. It sends each version once, and the detector drops a repeat."""

    def __init__(self, folder: Path, log: KafkaLog) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._log, self._partition = log, partition_of(POLICY_BOARD, log.partitions)
        self._state = WorkerState(folder / "policies.db")
        offset, stored = self._state.get(log.identity) or (0, [])
        self._offset = self._saved = int(offset)
        self._versions = [PolicyVersion.model_validate(each) for each in stored]
        self._served: set[str] = set()

    def follow(self) -> None:
        """If it cannot, as under ACLs from before policies, the turns still go in."""
        try:
            end = self._log.ends(Topic.RULINGS)[self._partition]
            records = self._log.read(Topic.RULINGS, {self._partition: self._offset}, POLICY_BOARD)
            found = [decode(Verdict, each.value).policy for each in records]
        except Unavailable as error:
            logger.warning("turns from an inbox are held only to the policies known so far: %s", error)
            return
        if new := [each for each in found if each and each not in self._versions]:
            self._versions += new
            self._served.clear()
        self._offset = end
        if new or end - self._saved >= _SAVED_EVERY_RECORDS:
            self._state.put(**{self._log.identity: (end, [each.model_dump() for each in self._versions])})
            self._saved = end

    def forget(self, board: str) -> None:
        """An erased board has to adopt its policies again."""
        self._served.discard(board)

    def adoptions_before(self, entry: Entry) -> list[Entry]:
        """A board that an earlier version covered needs the latest too, to be released."""
        if entry.board in self._served:
            return []
        if len(self._served) >= _REMEMBERED_BOARDS:
            self._served.clear()
        self._served.add(entry.board)
        latest = {each.policy.name: each for each in sorted(self._versions, key=lambda each: each.number)}
        names = {each.policy.name for each in self._versions if each.policy.covers(entry.board)}
        return [adoption(latest[name], entry.board) for name in sorted(names)]
