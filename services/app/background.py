"""Catches up with the log on a thread of its own, so that whoever needs it can stop waiting at a deadline."""

import logging
import threading
import time
from collections.abc import Callable

from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.services.app.outbox import Outbox
from scorekeeper.services.runtime.interface import Runtime

_RETRY_SECONDS = 0.5
_CLOSING_SECONDS = 2

log = logging.getLogger("scorekeeper.gate")


class BackgroundCatchUp:
    """It owns `runtime`. Its thread runs only while there is work, so an idle process can still fork."""

    def __init__(self, runtime: Runtime, outbox: Outbox, is_awaited: Callable[[], bool]) -> None:
        self.runtime, self._outbox, self._is_awaited = runtime, outbox, is_awaited
        self._lock, self._wanted = threading.Lock(), False
        self._thread: threading.Thread | None = None
        self.failure: str | None = None
        """Why the last try failed, if it did."""
        self._last_began = float("-inf")

    def has_tried(self, since: float) -> bool:
        """Whether a failure still counts: the cause may have been mended since an earlier try."""
        return self._last_began >= since or time.monotonic() - since > _RETRY_SECONDS

    def request(self) -> None:
        with self._lock:
            self._wanted = True
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="catch-up", daemon=True)
                self._thread.start()

    def close(self) -> None:
        """Work that is stuck is abandoned: the log and the read models are safe against a kill at any point."""
        if thread := self._thread:
            thread.join(_CLOSING_SECONDS)
        if self._thread is None:
            self.runtime.close()

    def _run(self) -> None:
        while self._take_request():
            began = time.monotonic()
            try:
                self._catch_up()
                self.failure = None
            except ScorekeeperError as error:
                self.failure = str(error)
            except Exception as error:
                log.exception("catching up failed")
                self.failure = f"catching up raised {type(error).__name__}"
            self._last_began = began

    def _catch_up(self) -> None:
        try:
            self._outbox.flush(self.runtime.submit)
        finally:  # A log that takes no writes may still have receipts to read.
            # In short parts, so that a flood on one board keeps no other's denial in the outbox.
            if self.runtime.advance() and self._is_awaited():
                self.request()

    def _take_request(self) -> bool:
        with self._lock:
            wanted, self._wanted = self._wanted, False
            if not wanted:
                self._thread = None
            return wanted
