"""What the workers that trail the log share: a file in which to keep their place, and a loop."""

import fcntl
import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.events import sqlite_files
from scorekeeper.events.errors import Unavailable

_RETRY_SECONDS = 1.0

log = logging.getLogger("scorekeeper.worker")


class WorkerState:
    """Losing it loses nothing: the work is just done again."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path, self.db = path, sqlite_files.connect(path, durable=False)
        with self.transaction():
            sqlite_files.create(
                self.db, f"CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value BLOB);{schema}"
            )

    def transaction(self) -> AbstractContextManager[None]:
        return sqlite_files.transaction(self.db, self._path)

    def get(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return orjson.loads(row[0]) if row else None

    def put(self, **notes: object) -> None:
        self.db.executemany(
            "INSERT OR REPLACE INTO notes VALUES (?, ?)", [(name, orjson.dumps(value)) for name, value in notes.items()]
        )

    def close(self) -> None:
        self.db.close()


def run_follower(
    worker: str, step: Callable[[], int], home: Path, stop: threading.Event, *, once: bool = False
) -> None:
    """`step` returns how much is left to do. Of the copies that share a home, one works and the others stand by."""
    from scorekeeper.services.config.metrics import note_progress

    with (home / f"{worker}.lock").open("w") as lock:
        while not stop.is_set():
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if not step() and once:
                    return
            except BlockingIOError:
                stop.wait(_RETRY_SECONDS)
            except Unavailable as error:
                log.warning("%s", error, extra={"worker": worker})
                stop.wait(_RETRY_SECONDS)
            note_progress(worker)
