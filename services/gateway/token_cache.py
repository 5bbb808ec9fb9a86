"""The gateway's copy of the tokens, kept current by two threads that do nothing else.

One reads the read models, and never waits for the log. The other catches up with the log, and may wait for long.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events.credentials import Token
from scorekeeper.events.errors import BadConfig, ScorekeeperError, Unavailable, cause_of
from scorekeeper.events.policies import TOKEN_BOARD
from scorekeeper.services.app.token_import import import_tokens
from scorekeeper.services.config.tokens import Grant, Stamp, TokenFile
from scorekeeper.services.gateway.last_check import LastCheck
from scorekeeper.services.runtime.interface import Runtime, Watcher

_READ_SECONDS = 0.2
_CATCH_UP_SECONDS = 1.0
_REST_SECONDS = 0.01
"""Between two rounds, so that a flood of unknown tokens costs little."""
_CLOSING_SECONDS = 1
_STARTING_SECONDS = 1.5
"""How long a gateway tries the log, before it goes by its last run's check."""

log = logging.getLogger("scorekeeper.gateway")


class Snapshot(NamedTuple):
    """It is replaced whole, so the event loop needs no lock. Times are of `time.monotonic`."""

    logged: Mapping[str, Grant | None] = {}
    """By hash. None if it is revoked."""
    filed: Mapping[str, Grant] = {}
    """Those in `tokens.json`, which count until the log has them."""
    sequence: int = 0
    is_marked: bool = False
    """There has been a token."""
    stamp: Stamp = None
    read_at: float = -math.inf
    current_at: float = -math.inf
    """It holds every change that had its receipt by then."""


class TokenCache:
    def __init__(self, home: Path, open_watcher: Callable[[], Watcher], grace_seconds: float) -> None:
        self.file, self._open_watcher = TokenFile(home), open_watcher
        self._last_check, self._started_at = LastCheck(home, grace_seconds), time.monotonic()
        self.snapshot = Snapshot(is_marked=self.file.is_marked())
        self._watcher: Watcher | None = None
        self._failures: dict[str, str] = {}
        self._asked_at = self._tried_at = -math.inf
        self._followed = (-math.inf, 0)
        """When the last catch-up to succeed began, and the sequence of the tokens' board after it."""
        self._is_closed, self._read_now, self._follow_now = False, threading.Event(), threading.Event()
        self._threads = [
            threading.Thread(target=self._repeat, args=each, name=each[0], daemon=True)
            for each in (
                ("reading tokens", self._read, self._read_now, _READ_SECONDS),
                ("following tokens", self._follow, self._follow_now, None),
            )
        ]
        self._read_now.set()
        for each in self._threads:
            each.start()

    @property
    def failure(self) -> str | None:
        return next(iter(self._failures.copy().values()), None)

    def refresh(self, since: float) -> None:
        """Ask for a snapshot that is current at that time. It returns at once."""
        self._asked_at = max(self._asked_at, since)
        self._read_now.set()

    def close(self) -> None:
        self._is_closed = True
        self._read_now.set()
        self._follow_now.set()
        for each in self._threads:
            each.join(_CLOSING_SECONDS)
        if self._watcher and not any(each.is_alive() for each in self._threads):
            self._watcher.follower.close()
            self._watcher.close()

    def _repeat(self, name: str, work: Callable[[], None], wake: threading.Event, seconds: float | None) -> None:
        while True:
            wake.wait(seconds)
            wake.clear()
            if self._is_closed:
                return
            try:
                work()
                self._failures.pop(name, None)
            except Exception as error:
                if self._failures.get(name) != cause_of(error):
                    log.warning("%s: %s", name, cause_of(error), exc_info=not isinstance(error, ScorekeeperError))
                self._failures[name] = cause_of(error)
            time.sleep(_REST_SECONDS)

    def _read(self) -> None:
        began, stamp, new = time.monotonic(), self.file.stamp(), self.snapshot
        try:
            if stamp != new.stamp:  # The file first: it is emptied only once the read models have its tokens.
                new = new._replace(filed={each.hash: Grant.of(each) for each in self._filed()})
            new = new._replace(is_marked=new.is_marked or self.file.is_marked())
            new = self._with_log(new, began)
        finally:
            self.snapshot = new._replace(stamp=stamp, read_at=began)
        if new.is_marked:
            self.file.mark()

    def _filed(self) -> Sequence[Token]:
        try:
            return self.file.tokens()
        except BadConfig as error:
            log.error("%s", error)
            return ()

    def _with_log(self, old: Snapshot, began: float) -> Snapshot:
        watcher = self._watcher = self._watcher or self._open_watcher()
        views, (current_at, least), is_fresh = watcher.views, self._followed, False
        try:
            views.cache.reopen_if_replaced()
            with suppress(Unavailable):
                is_fresh = watcher.freshness_test(TOKEN_BOARD)()
        finally:
            is_due = self._asked_at > self._tried_at or began - self._tried_at > _CATCH_UP_SECONDS
            if is_due and (old.filed or not is_fresh):
                self._follow_now.set()
        with views.cache.snapshot():
            if reason := views.halts().get(TOKEN_BOARD):
                raise Unavailable(f"{TOKEN_BOARD} is halted: {reason}")
            # Read models that are being rebuilt may have a token, and not yet its revocation.
            if (sequence := views.head(TOKEN_BOARD).sequence) < max(old.sequence, least):
                raise Unavailable(f"{TOKEN_BOARD} is shorter than it was; if the log was replaced, restart the gateway")
            if sequence > old.sequence:
                logged = {
                    each.token.hash: None if each.revoked_at else Grant.of(each.token) for each in views.tokens.all()
                }
                old = old._replace(logged=logged, sequence=sequence, is_marked=old.is_marked or bool(logged))
            state = f"{views.progress.source()} {sequence}"
        current_at = began if is_fresh else max(current_at, old.current_at)
        if current_at > old.current_at:
            self._last_check.record(state, current_at)
        elif current_at == -math.inf and (self.failure or began - self._started_at > _STARTING_SECONDS):
            current_at = self._last_check.time_of(state)
        return old._replace(current_at=current_at)

    def _follow(self) -> None:
        assert self._watcher
        follower: Runtime = self._watcher.follower
        self._tried_at = began = time.monotonic()
        follower.catch_up()
        self._followed = (began, follower.views.head(TOKEN_BOARD).sequence)
        self._read_now.set()
        if self.snapshot.filed:
            with suppress(ScorekeeperError):  # They work from the file meanwhile, as in a read-only home.
                import_tokens(self.file, follower)
