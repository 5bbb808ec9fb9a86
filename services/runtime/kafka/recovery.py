"""Keeps a worker's snapshot level with the topic that the worker writes."""

import fcntl
import hashlib
import logging
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path

from scorekeeper.events.errors import BadInput, NotPermitted, ScorekeeperError
from scorekeeper.events.log.interface import Record
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.wire import Topic
from scorekeeper.projections.read_models import retried_if_lost
from scorekeeper.projections.storage.snapshot import Snapshot

_COMMIT_RECORDS = 5000

logger = logging.getLogger("scorekeeper.worker")


def mark_of(verdict: bytes) -> bytes:
    return hashlib.blake2b(verdict, digest_size=8).digest()


class Recovery:
    """It follows every partition, not just this copy's, so that taking over another's after a rebalance is quick."""

    def __init__(self, folder: Path, log: KafkaLog, topic: Topic, fold: Callable[[Record], None]) -> None:
        self._log, self._topic, self._fold = log, topic, fold
        folder.mkdir(parents=True, exist_ok=True)
        self.snapshot = Snapshot(self._claim(folder / f"{topic}-{mark_of(log.identity.encode()).hex()}"))

    def _claim(self, stem: Path) -> Path:
        """Copies that share a home each take a file of their own, or a frozen one would block the rest."""
        for slot in count():
            self._lock = Path(f"{stem}-{slot}.lock").open("w")  # noqa: SIM115
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._lock.close()
        return Path(f"{stem}-{slot}.db")

    def close(self) -> None:
        self.snapshot.cache.close()
        self._lock.close()

    def follow(self) -> None:
        retried_if_lost(self._follow)

    def _follow(self) -> None:
        cache, progress = self.snapshot.cache, self.snapshot.progress
        cache.reopen_if_replaced()
        records = self._log.read(self._topic, progress.position())
        while batch := list(islice(records, _COMMIT_RECORDS)):
            with cache.transaction():
                for record in batch:
                    self._fold_or_skip(record)
                progress.advance({each.partition: each.offset + 1 for each in batch})

    def _fold_or_skip(self, record: Record) -> None:
        """A record that cannot be folded holds up its own board alone. The next stage reports it."""
        try:
            with self.snapshot.cache.savepoint():
                self._fold(record)
        except Exception as error:
            if not is_fault_of_record(error):
                raise
            logger.warning("skipped %s/%d@%d", self._topic, record.partition, record.offset, exc_info=error)


def is_fault_of_record(error: Exception) -> bool:
    """Bad input, or a bug that it meets. As against an outage or a newer release, which would stop any record."""
    return isinstance(error, BadInput | NotPermitted) or not isinstance(error, ScorekeeperError | MemoryError)
