"""The embedded runtime: a SQLite log, and no process of its own.

Whoever wants an answer runs the workers over every pending turn, its own or not, under the read models'
write lock. Claims and verdicts pass from worker to worker in memory: they can be derived from the turn until
its receipt is stored, and the receipt then holds the verdict whole.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from scorekeeper.events.log.interface import Admission, Record
from scorekeeper.events.log.sqlite import SqliteLog
from scorekeeper.events.stages import Entry, Reading, Receipt
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.notary import notarise

if TYPE_CHECKING:
    from scorekeeper.services.runtime.parallel import ReadAhead

_BATCH_TURNS = 500
_POLL_SECONDS = 0.02


class EmbeddedRuntime:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._keyring = settings, Keyring(settings)
        self._keyring.ensure_key()
        self.log = SqliteLog(settings.home / "log.db")
        self.views = ReadModels(
            settings.home / "views.db", self.log.identity, self._keyring.trust(), holes_refill=False
        )
        self._ahead: ReadAhead | None = None

    @contextmanager
    def bulk(self) -> Iterator[None]:
        from scorekeeper.services.runtime.parallel import ReadAhead

        self._ahead = ahead = ReadAhead(self._settings.config.get("technologies"))
        try:
            yield
        finally:
            self._ahead = None
            ahead.close()

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        turns = [(entry, encode(entry)) for entry in entries]
        if self._ahead is None:
            return self.log.admit(turns, all_or_none=all_or_none)
        earlier, outcomes = self.log.end(), self.log.admit(turns, all_or_none=all_or_none)
        self._ahead.start([value for (_, value), outcome in zip(turns, outcomes, strict=True) if outcome == "new"])
        self._work_up_to(earlier)  # One batch behind, so that neither side waits for the other.
        return outcomes

    def catch_up(self, until: Callable[[], bool] | None = None, timeout: float = 0) -> bool:
        deadline = time.monotonic() + timeout
        while True:
            self._work_up_to(self.log.end())
            if (met := until is None or until()) or time.monotonic() >= deadline:
                return met
            time.sleep(_POLL_SECONDS)  # What is awaited will come from another process.

    def lag(self) -> dict[str, int]:
        return {"pipeline": self.log.backlog()}

    def _work_up_to(self, end: int) -> None:
        while self._behind(end):
            with self.views.writing():
                self._follow()
                waiting = self.log.pending(_BATCH_TURNS, skipping=self.views.halts())
                self._seal([each for each in waiting if each.offset < end])

    def _behind(self, end: int) -> bool:
        """Whether anything logged before `end` is still to be done. It takes no lock, so readers stay cheap."""
        waiting = self.log.pending(1, skipping=self.views.halts())
        if waiting and waiting[0].offset < end:
            return True
        reached = self.views.position().get(0, 0)
        return reached > self.log.end() or reached < min(end, self.log.end(Topic.RECEIPTS))

    def _follow(self) -> None:
        if self.views.position().get(0, 0) > self.log.end():
            self.views.clear()  # The log was restored from a backup, and it is the truth.
        self.views.follow(self.log.read(Topic.RECEIPTS, self.views.position()))

    def _seal(self, turns: Sequence[Record]) -> None:
        if not turns:
            return
        # Most commands only read, and should not pay for loading the rules.
        from scorekeeper.services.detector import decide

        sealed: list[tuple[Receipt, bytes]] = []
        for record in turns:
            verdict = decide(self.views.board(record.board), self._reading(record.value), self._settings.catalogue)
            sealed.append(notarise(verdict, self.views.head(record.board), self._keyring.private_key))
            self.views.fold(*sealed[-1])
        # The log commits first. After a crash between the two commits, the read models follow it.
        self.log.append(Topic.RECEIPTS, sealed)
        self.views.advance({0: self.log.end(Topic.RECEIPTS)})

    def _reading(self, entry: bytes) -> Reading:
        if self._ahead and (reading := self._ahead.take(entry)):
            return reading
        from scorekeeper.services.extractor.worker import extract

        return extract(decode(Entry, entry), self._settings.catalogue)

    def close(self) -> None:
        self.views.close()
        self.log.close()
