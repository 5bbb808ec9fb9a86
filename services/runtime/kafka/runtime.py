"""The Kafka runtime, as the application sees it: it writes to `turns`, and follows `receipts`."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import cached_property

from scorekeeper.events.log.interface import Admission, admissions
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.stages import Entry, Header
from scorekeeper.events.wire import Topic, encode
from scorekeeper.projections.read_models import ReadModels, retried_if_lost
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.interface import Runtime, Watcher
from scorekeeper.services.runtime.kafka.cluster import cluster_of
from scorekeeper.services.runtime.kafka.lag import LagMonitor

_REMEMBERED = 50_000


class KafkaRuntime:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._cluster, self._opened = settings, cluster_of(settings), ExitStack()
        prepare(str(settings.home))
        self.views_path = settings.home / "kafka-views.db"
        self._monitor = LagMonitor()
        self._sent: dict[str, str] = {}
        """Input hashes of the latest turns, whose receipts may not have come yet."""
        self.last_sent: dict[str, str] = {}
        """For each board, the receipt id of the last turn that was sent from here."""
        self.followed_at = 0.0
        """When the last catch-up to succeed began."""

    @cached_property
    def log(self) -> KafkaLog:
        return self._opened.enter_context(closing(KafkaLog(self._cluster)))

    @cached_property
    def views(self) -> ReadModels:
        log, views = self.log, ReadModels(self.views_path, Keyring(self._settings).trust())
        self._opened.callback(views.close)
        views.cache.refill = self._follow
        retried_if_lost(lambda: views.attach(log.identity))
        return views

    def bulk(self) -> AbstractContextManager[None]:
        return nullcontext()  # The workers are processes of their own already.

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """A reused id that no read model here has seen yet is caught by the detector, and dead-lettered."""
        self.catch_up()
        outcomes = admissions(entries, self._input_hash, all_or_none=all_or_none)
        new = [entry for entry, outcome in zip(entries, outcomes, strict=True) if outcome == "new"]
        self.log.append(Topic.TURNS, [(entry, encode(entry)) for entry in new])
        self._sent = _latest(self._sent, {entry.receipt_id: entry.input_hash for entry in new})
        self.last_sent = _latest(self.last_sent, {entry.board: entry.receipt_id for entry in new})
        return outcomes

    def _input_hash(self, entry: Header) -> str | None:
        known = self.views.board(entry.board).turn(entry.receipt_id)
        return known.input_hash if known else self._sent.get(entry.receipt_id)

    def catch_up(self) -> None:
        began = time.monotonic()
        retried_if_lost(self._follow)
        self.followed_at = began

    def _follow(self) -> None:
        self.views.attach(self.log.identity)
        self.views.follow(self.log.read(Topic.RECEIPTS, self.views.progress.position()))

    def lag(self) -> dict[str, int]:
        return self._monitor.measure(self.log)

    def stall(self, board: str | None = None) -> str | None:
        return self._monitor.stall(board)

    def watcher(self) -> Watcher:
        return _Watcher(self, KafkaRuntime(self._settings))

    def close(self) -> None:
        self._opened.close()


class _Watcher:
    def __init__(self, sender: KafkaRuntime, follower: KafkaRuntime) -> None:
        self._sender, self._follower = sender, follower
        self.follower: Runtime = follower
        self.views = ReadModels(sender.views_path, reads_only=True)

    def stall(self, board: str) -> str | None:
        return self._sender.stall(board)

    def close(self) -> None:
        self.views.close()

    def freshness_test(self, board: str) -> Callable[[], bool]:
        """What others have sent is known only by its receipt, or by the lag of the board's partition."""
        asked, last = time.monotonic(), self._sender.last_sent.get(board)
        return lambda: (
            self._follower.followed_at >= asked
            and self.views.progress.source() is not None
            and not self.stall(board)
            and (last is None or self.views.board(board).turn(last) is not None)
        )


def _latest(known: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    known.update(new)
    return known if len(known) <= 2 * _REMEMBERED else dict(list(known.items())[-_REMEMBERED:])
