"""Opening a SQLite file that many processes share."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scorekeeper.events.errors import Unavailable

BUSY_SECONDS = 120


def connect(path: Path | str, *, durable: bool) -> sqlite3.Connection:
    """A connection with no implicit transactions. Any thread may use it, one at a time."""
    with reported(path):
        db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        _use_write_ahead_log(db)
        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        db.execute("PRAGMA cache_size = -16384")
        return db


def connect_to_cache(path: Path | str) -> sqlite3.Connection:
    """For a file that can be rebuilt: one that is damaged is thrown away."""
    try:
        return connect(path, durable=False)
    except Unavailable as error:
        if getattr(error.__cause__, "sqlite_errorname", "") not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
            raise
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
    return connect(path, durable=False)


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    # Changing the journal mode skips SQLite's own waiting, so processes that create one file together collide.
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def reported(path: Path | str) -> Iterator[None]:
    """A full disk, a locked file or a damaged one is the user's to mend, so name it."""
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"cannot use {path}: {error}") from error


@contextmanager
def transaction(db: sqlite3.Connection, path: Path | str) -> Iterator[None]:
    """Holds the file's one write lock, so it also serves as a lock between processes."""
    with reported(path):
        db.execute("BEGIN IMMEDIATE")
        try:
            yield
            db.execute("COMMIT")
        finally:
            db.rollback()


def create(db: sqlite3.Connection, schema: str) -> None:
    """Run a schema inside the current transaction, which `executescript` would end."""
    for statement in schema.split(";"):
        db.execute(statement)
