"""Lets threads and processes take turns at a write lock.

SQLite's waiters poll, so a holder that takes the lock again at once would keep it for as long as it has work.
This only saves time: the file may be deleted at any moment, and nobody waits long because of it.
"""

import fcntl
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

_POLL_SECONDS = 0.001
_PATIENCE_SECONDS = 0.15
"""SQLite's waiters try at least every 0.1 s."""


class Waiters:
    """Whoever waits for the write lock holds a shared lock on a file beside the database."""

    def __init__(self, database: Path | str) -> None:
        self._path = Path(database).with_suffix(".waiters")

    def exist(self) -> bool:
        try:
            with self._path.open("rb", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                fcntl.flock(file, fcntl.LOCK_UN)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        with ExitStack() as opened:
            with suppress(OSError):
                file = opened.enter_context(self._path.open("ab", buffering=0))
                opened.callback(fcntl.flock, file, fcntl.LOCK_UN)  # A process forked meanwhile shares the file.
                fcntl.flock(file, fcntl.LOCK_SH)
            yield

    @contextmanager
    def in_turn(self, lock: AbstractContextManager[None]) -> Iterator[None]:
        """Holds `lock`, once those who were waiting for it have had it."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.exist() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        with ExitStack() as held:
            with self._waiting():
                held.enter_context(lock)
            yield
