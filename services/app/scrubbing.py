"""Takes erased boards out of a home's files. The record of an erasure says what is due, so no crash loses the work."""

import fcntl
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from scorekeeper.events.errors import Unavailable
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.storage.erasure import Erasure
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.storage.spans import SpanStore
from scorekeeper.projections.storage.worker_state import ModelQueue, Scrubbed
from scorekeeper.services.app.outbox import Outbox
from scorekeeper.services.config.settings import Settings

_RETRY_SECONDS = 30
_LATE_SPAN_SECONDS = 5
"""A trace that was still arriving would be read again whole."""
_WORK_FILES = ("hooks.db", "model.db", "spans.db")

log = logging.getLogger("scorekeeper.erasure")


class Scrubber:
    """`source` names the read models that it follows, and `also` removes what only their owner can."""

    def __init__(
        self, settings: Settings, source: str, also: Callable[[Sequence[Erasure]], None] | None = None
    ) -> None:
        self._settings, self._source, self._also = settings, source, also
        self._seen, self._failed_at = 0, float("-inf")

    def keep_up(self, views: ReadModels) -> None:
        """For after each catch-up. A failure must not keep the caller from its own work."""
        if time.monotonic() - self._failed_at > _RETRY_SECONDS:
            try:
                self.finish(views)
            except (Unavailable, OSError) as error:
                self._failed_at = time.monotonic()
                log.warning("an erasure is unfinished, and will be tried again: %s", error)

    def finish(self, views: ReadModels) -> bool:
        """False if another process is at it."""
        if not (last := views.erasures.last_row()) or (last == self._seen and views.is_compacted(last)):
            return True
        with _locked(self._settings.home / "erasures.lock") as is_ours:
            if is_ours:
                self._scrub(views)
                views.compact(last)
                self._seen = last
        return is_ours

    def _scrub(self, views: ReadModels) -> None:
        with closing(Scrubbed(self._settings.home / "erasures.db")) as done:
            if done.get(self._source) == (summary := views.erasures.summary()):
                return
            if due := done.missing(self._source, views.erasures.all()):
                scrub_files(self._settings, due)
                if self._also:
                    self._also(due)
            done.add(self._source, due)
            done.put(**{self._source: summary})


def scrub_files(settings: Settings, erasures: Sequence[Erasure]) -> None:
    """All but the log and the read models. What came after an erasure stays."""
    home, until = settings.home, {each.board: each.recorded_at for each in erasures}
    Outbox(home, settings.environment).discard(until)
    if (path := home / "spans.db").exists():
        with closing(SpanStore(path)) as spans:
            spans.erase({board: _seconds(when) + _LATE_SPAN_SECONDS for board, when in until.items()})
    if (path := home / "model.db").exists():
        with closing(ModelQueue(path)) as queue:
            queue.erase(until)
    if (path := home / "hooks.db").exists():
        with closing(HookState(path)) as state:
            state.erase(until)
    if (path := home / "mirror.db").exists():
        with closing(ReadModels(path)) as mirror:
            if any(mirror.head(each.board).sequence and mirror.erasures.latest(each.board) < each for each in erasures):
                mirror.cache.discard()
    for path in home.glob("kafka-views.db*") if settings.postgres else ():  # Nothing keeps it up to date any more.
        path.unlink(missing_ok=True)
    _remove_leftovers(home, _seconds(max(until.values())))


def _remove_leftovers(home: Path, before: float) -> None:
    """Files that cannot be edited: damaged databases, drafts that a crash left, and stopped workers' snapshots."""
    patterns = [f"{name}.damaged-*" for name in _WORK_FILES] + ["scoreboard*.md.*.tmp", "outbox/*.tmp"]
    for path in (each for pattern in patterns for each in home.glob(pattern)):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime <= before:
                path.unlink()
    for lock in home.glob("state/rulings-*.lock"):
        with _locked(lock) as is_stopped:
            for path in lock.parent.glob(f"{lock.stem}.db*") if is_stopped else ():
                path.unlink()


def _seconds(instant: str) -> float:
    return datetime.fromisoformat(instant).timestamp()


@contextmanager
def _locked(path: Path) -> Iterator[bool]:
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
