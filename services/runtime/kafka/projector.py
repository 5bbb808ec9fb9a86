"""The projector, which folds `receipts` into the read models in PostgreSQL. No other process writes to them.

Any number may run. They take turns at one lock, and each transaction holds its receipts with the position that they
reach, so a projector can be killed at any moment and none has to take over.
"""

import logging
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from scorekeeper.events.log.interface import Position, Record
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.wire import Topic
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.cluster import cluster_of
from scorekeeper.services.runtime.kafka.shared_views import open_cache, require_source

if TYPE_CHECKING:
    from scorekeeper.projections.storage.postgres.cache import PostgresCache

_BATCH_RECEIPTS = 60
"""Each has a savepoint, and past 64 in a transaction the server's readers slow down."""
_BUSY_PAUSE, _IDLE_PAUSE, _IDLE_SECONDS = 0.01, 0.05, 5
_TIDYING_SECONDS = 60
"""Long enough for another release's projector to restart, or to connect again after an outage."""

log = logging.getLogger("scorekeeper.worker")


class _Replaced(Exception):
    """The read models have gone back, as after a restore. The next round starts from where they are."""


class Projector:
    def __init__(self, settings: Settings) -> None:
        prepare(str(settings.home))
        self._settings, self._trust = settings, Keyring(settings).trust()
        self._cache = open_cache(settings, "write")
        self._views = ReadModels(self._cache, self._trust)
        self._work: Generator[None, None, None] | None = None
        self._tidied_at = self._worked_at = time.monotonic()
        self._analysed_rows = 0

    @cached_property
    def _log(self) -> KafkaLog:
        return KafkaLog(cluster_of(self._settings))

    def step(self) -> int:
        """One batch. Returns 0 once nothing is left."""
        work, self._work = self._work or self._round(), None
        try:
            next(work)
        except StopIteration:
            time.sleep(_BUSY_PAUSE if time.monotonic() - self._worked_at < _IDLE_SECONDS else _IDLE_PAUSE)
            return 0
        except _Replaced:
            return 1
        except Exception:
            self._tidied_at = time.monotonic()
            raise
        self._work, self._worked_at = work, time.monotonic()
        return 1

    def rebuild(self) -> None:
        """From the start of the log. Readers go on with the old read models until the new ones have caught up."""
        for _ in self._build(afresh=True):
            pass

    def close(self) -> None:
        if self._work:
            self._work.close()
        self._cache.close()
        if "_log" in vars(self):
            self._log.close()

    def _round(self) -> Generator[None, None, None]:
        if not self._cache.exists():
            yield from self._build(afresh=False)
        require_source(self._views, self._log)
        has_work = True
        while has_work:
            has_work = False
            for _ in self._follow(self._views, self._cache):
                has_work = True
                yield
            if self._views.text.backlog():
                self._views.text.extend(_BATCH_RECEIPTS * 2)
                has_work = True
                yield
            if time.monotonic() - self._tidied_at > _TIDYING_SECONDS:
                self._tidied_at = time.monotonic()
                for name in self._cache.drop_unused():
                    log.info("dropped the unused schema %s", name, extra={"worker": "projector"})

    def _build(self, *, afresh: bool) -> Iterator[None]:
        with closing(open_cache(self._settings, "draft")) as draft:
            views, self._analysed_rows = ReadModels(draft, self._trust), 0
            if not afresh and draft.is_published():
                return
            if afresh or not draft.exists():
                draft.discard()
            views.attach(self._log.identity)
            log.info("building the read models in %s", draft.name, extra={"worker": "projector"})
            for _ in range(2):  # The second takes what came during the first, so that the last is short.
                yield from self._follow(views, draft)
            with draft.publishing():
                for _ in self._follow(views, draft):
                    pass

    def _follow(self, views: ReadModels, cache: "PostgresCache") -> Iterator[None]:
        """Up to where the topic ends now."""
        ends, start = self._log.ends(Topic.RECEIPTS), dict(views.progress.position())
        if all(start.get(partition, 0) >= end for partition, end in ends.items()):
            return
        records, reached = self._log.read(Topic.RECEIPTS, start), dict(start)
        while len(batch := list(islice(records, _BATCH_RECEIPTS))) == _BATCH_RECEIPTS:
            _fold(views, batch, reached, {})
            reached |= {each.partition: each.offset + 1 for each in batch}
            if (rows := sum(reached.values())) > 2 * self._analysed_rows:
                cache.analyse()
                self._analysed_rows = rows
            yield
        _fold(views, batch, reached, ends)  # A topic may end with offsets that hold no record.
        yield


def _fold(views: ReadModels, batch: Sequence[Record], read_from: Position, ends: Position) -> None:
    with views.writing():
        position = views.progress.position()
        if any(position.get(partition, 0) < offset for partition, offset in read_from.items()):
            raise _Replaced
        views.follow(each for each in batch if each.offset >= position.get(each.partition, 0))
        views.progress.advance({each: end for each, end in ends.items() if end > position.get(each, 0)})
