"""The Kafka runtime, as the doors see it: they write to `turns`, and follow `receipts`."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice

from scorekeeper.events.log.interface import Admission, admissions
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.stages import Entry, Header
from scorekeeper.events.wire import Topic, encode
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.cluster import cluster_of

INPUTS = {"extractor": Topic.TURNS, "detector": Topic.CLAIMS, "notary": Topic.RULINGS}
_POLL_SECONDS = 0.005
_COMMIT_RECEIPTS = 5000
_REMEMBERED = 50_000


class KafkaRuntime:
    def __init__(self, settings: Settings) -> None:
        self.log = KafkaLog(cluster_of(settings))
        prepare(str(settings.home))
        self.views = ReadModels(settings.home / "kafka-views.db", self.log.identity, Keyring(settings).trust())
        self._sent: dict[str, str] = {}
        """Input hashes of the latest turns, whose receipts may not have come yet."""

    def bulk(self) -> AbstractContextManager[None]:
        return nullcontext()  # The workers are processes of their own already.

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """A reused id that no read model here has seen yet is caught by the detector, and dead-lettered."""
        self.catch_up()
        outcomes = admissions(entries, self._input_hash, all_or_none=all_or_none)
        new = [entry for entry, outcome in zip(entries, outcomes, strict=True) if outcome == "new"]
        self.log.append(Topic.TURNS, [(entry, encode(entry)) for entry in new])
        self._sent |= {entry.receipt_id: entry.input_hash for entry in new}
        if len(self._sent) > 2 * _REMEMBERED:
            self._sent = dict(list(self._sent.items())[-_REMEMBERED:])
        return outcomes

    def _input_hash(self, entry: Header) -> str | None:
        known = self.views.board(entry.board).turn(entry.receipt_id)
        return known.input_hash if known else self._sent.get(entry.receipt_id)

    def catch_up(self, until: Callable[[], bool] | None = None, timeout: float = 0) -> bool:
        deadline, pause = time.monotonic() + timeout, _POLL_SECONDS
        while True:
            records = self.log.read(Topic.RECEIPTS, self.views.position())
            while batch := list(islice(records, _COMMIT_RECEIPTS)):
                with self.views.writing():
                    self.views.follow(batch)
            if (met := until is None or until()) or time.monotonic() >= deadline:
                return met
            time.sleep(pause := min(pause * 1.1, 0.1))

    def lag(self) -> dict[str, int]:
        return self.log.lag(INPUTS)

    def close(self) -> None:
        self.views.close()
        self.log.close()
