"""The Kafka runtime, as the application sees it: it writes to `turns`, and follows `receipts`.

With PostgreSQL it only reads. The projector follows `receipts`, and is watched for lag like any other worker.
"""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from functools import cached_property
from typing import TypeVar

from scorekeeper.events.errors import CacheLost, Unavailable
from scorekeeper.events.log.interface import Admission, Position, admissions
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.stages import Entry, Header
from scorekeeper.events.wire import Topic, encode
from scorekeeper.projections.read_models import ReadModels, retried_if_lost
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.adoption import adoptions_before
from scorekeeper.services.runtime.interface import Runtime, Watcher
from scorekeeper.services.runtime.kafka.cluster import cluster_of
from scorekeeper.services.runtime.kafka.lag import STALL_SECONDS, LagMonitor
from scorekeeper.services.runtime.kafka.shared_views import open_cache, require_source

_REMEMBERED = 50_000
_IN_FLIGHT_SECONDS = 4 * STALL_SECONDS
"""By then a turn has passed all the workers, or one of them shows as stalled. A dead letter gets no receipt."""
_REST_SECONDS = 1.0

Value = TypeVar("Value")


class KafkaRuntime:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._cluster, self._opened = settings, cluster_of(settings), ExitStack()
        prepare(str(settings.home))
        self._views_path = settings.home / "kafka-views.db"
        self._shared = open_cache(settings, "read") if settings.postgres else None
        self.monitor = LagMonitor()
        self._failure = (float("-inf"), "")
        self._sent: dict[str, tuple[str, str]] = {}
        """Input hashes and stamps of the latest turns, whose receipts may not have come yet."""
        self.last_sent: dict[str, tuple[str, float, str]] = {}
        """For each board, the receipt id of the last turn that was sent from here, when, and its stamp."""

    @cached_property
    def log(self) -> KafkaLog:
        return self._opened.enter_context(closing(KafkaLog(self._cluster)))

    @cached_property
    def views(self) -> ReadModels:
        if self._shared:
            return self._opened.enter_context(closing(ReadModels(self._shared)))
        log, views = self.log, ReadModels(self._views_path, Keyring(self._settings).trust())
        self._opened.callback(views.close)
        views.cache.refill = self._follow
        retried_if_lost(lambda: views.attach(log.identity))
        return views

    def bulk(self, size: int) -> AbstractContextManager[None]:
        return nullcontext()  # The workers are processes of their own already.

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """A reused id that no read model here has seen yet is caught by the detector, and dead-lettered."""
        self.catch_up()
        entries = [*(adoptions := adoptions_before(entries, self.views)), *entries]
        outcomes = admissions(entries, self._input_hash, all_or_none=all_or_none)
        new = [entry for entry, outcome in zip(entries, outcomes, strict=True) if outcome == "new"]
        self.log.append(Topic.TURNS, [(entry, encode(entry)) for entry in new])
        self._sent = _latest(self._sent, {entry.receipt_id: (entry.input_hash, entry.recorded_at) for entry in new})
        self.last_sent = _latest(
            self.last_sent, {entry.board: (entry.receipt_id, time.monotonic(), entry.recorded_at) for entry in new}
        )
        return outcomes[len(adoptions) :]

    def _input_hash(self, entry: Header) -> str | None:
        if known := self.views.board(entry.board).turn(entry.receipt_id):
            return known.input_hash
        sent = self._sent.get(entry.receipt_id)
        return sent[0] if sent and sent[1] > self.views.erasures.latest(entry.board).recorded_at else None

    def catch_up(self) -> None:
        """Callers that queued behind a failure share it, or each would wait out a time-out of its own."""
        when, reason = self._failure
        if time.monotonic() - when < _REST_SECONDS:
            raise Unavailable(reason)
        try:
            retried_if_lost(self._follow)
        except CacheLost:
            raise
        except Unavailable as error:
            self._failure = (time.monotonic(), str(error))
            raise

    def advance(self, board: str | None = None) -> bool:
        self.catch_up()
        return False

    def _follow(self) -> None:
        if self._shared:
            self.log.ends(Topic.RECEIPTS)  # So that an outage shows here, and not in a write's longer time-out.
            require_source(self.views, self.log)
        else:
            self.views.attach(self.log.identity)
            self.views.follow(self.log.read(Topic.RECEIPTS, self.views.progress.position()))

    def rebuild(self) -> None:
        if self._shared:
            from scorekeeper.services.runtime.kafka.projector import Projector

            with closing(Projector(self._settings)) as projector:
                projector.rebuild()
        else:
            self.views.cache.discard()

    def _projected(self) -> Position | None:
        return self.views.progress.position() if self._shared else None

    def lag(self) -> dict[str, int]:
        return self.monitor.measure(self.log, self._projected)

    def stall(self, board: str | None = None) -> str | None:
        stall = self.monitor.stall(board)
        return stall.reason if stall else None

    def watcher(self) -> Watcher:
        views = ReadModels(open_cache(self._settings, "read") if self._shared else self._views_path, reads_only=True)
        return _Watcher(self, _Follower(self._settings, self.monitor), views, self._settings.gate_seconds)

    def close(self) -> None:
        self._opened.close()


class _Follower(KafkaRuntime):
    """The gate's. It measures the lag too where nothing else does, as in a client or a hook."""

    def __init__(self, settings: Settings, monitor: LagMonitor) -> None:
        super().__init__(settings)
        self.monitor = monitor
        self.followed_at = float("-inf")
        """When the last catch-up to succeed began."""

    def catch_up(self) -> None:
        began = time.monotonic()
        super().catch_up()
        self.monitor.refresh(self.log, self._projected)
        self.followed_at = began


class _Watcher:
    def __init__(self, sender: KafkaRuntime, follower: _Follower, views: ReadModels, patience: float) -> None:
        self._sender, self._follower, self._patience = sender, follower, patience
        self.follower: Runtime = follower
        self.views = views

    def stall(self, board: str) -> str | None:
        """A short stall is worth waiting for: it may be only a rebalance or a burst."""
        stall = self._sender.monitor.stall(board)
        return stall.reason if stall and time.monotonic() - stall.since > self._patience else None

    def close(self) -> None:
        self.views.close()

    def freshness_test(self, board: str) -> Callable[[], bool]:
        """What others have sent is known only by its receipt, or by the lag of the board's partition."""
        asked = time.monotonic()
        last, sent_at, stamp = self._sender.last_sent.get(board, ("", float("-inf"), ""))
        return lambda: (
            self._follower.followed_at >= asked
            and self.views.progress.source() is not None
            and not self._sender.stall(board)
            and (
                asked - sent_at > _IN_FLIGHT_SECONDS
                or self.views.board(board).turn(last) is not None
                or stamp < self.views.erasures.latest(board).recorded_at
            )
        )


def _latest(known: dict[str, Value], new: dict[str, Value]) -> dict[str, Value]:
    known.update(new)
    return known if len(known) <= 2 * _REMEMBERED else dict(list(known.items())[-_REMEMBERED:])
