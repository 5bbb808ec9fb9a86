"""Opening a SQLite file that many processes share."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scorekeeper.events.errors import Unavailable

BUSY_SECONDS = 120
SUFFIXES = ("", "-wal", "-shm")
"""Of the three files of an open database."""


def connect(path: Path | str, *, durable: bool, shared: bool = True) -> sqlite3.Connection:
    """A connection with no implicit transactions. Any thread may use it, one at a time.

    Unless it is `shared`, no other can open the file, and it never goes back to an older state while it is open.
    """
    with reported(path):
        db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        db.execute(f"PRAGMA locking_mode = {'NORMAL' if shared else 'EXCLUSIVE'}")
        _use_write_ahead_log(db)
        db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        db.execute("PRAGMA cache_size = -16384")
        if not durable:  # Most lookups make a small temporary table, which costs far less in memory.
            db.execute("PRAGMA temp_store = MEMORY")
        return db


def connect_to_read(path: Path | str) -> sqlite3.Connection:
    """Writes nothing, so it works in a read-only folder and on a full disk. It may miss later writes by others."""
    # A write-ahead log is normally read through a shared-memory file, which would have to be created.
    options = "mode=ro&vfs=unix-none" if Path(f"{path}-wal").exists() else "immutable=1"
    with reported(path):
        address = f"{Path(path).absolute().as_uri()}?{options}"
        db = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA locking_mode = EXCLUSIVE")
        return db


def inode(path: Path | str) -> int | None:
    """By which a file is told from one that has taken its place."""
    try:
        return os.stat(path).st_ino  # noqa: PTH116
    except OSError:
        return None


def set_aside(path: Path) -> Path:
    """Move a damaged database out of the way, for the user to look into."""
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns()}")
    for suffix in SUFFIXES:
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{kept}{suffix}")
    return kept


def compact(db: sqlite3.Connection, path: Path | str) -> None:
    """Rewrite the file and empty its write-ahead log, so that no byte of a deleted row is left in either.

    `secure_delete` is not enough: it misses what earlier releases wrote, and the copies that moving a row leaves.
    """
    with reported(path):
        temp_store = db.execute("PRAGMA temp_store").fetchone()[0]
        db.execute("PRAGMA temp_store = FILE")  # The copy is as large as the database.
        try:
            db.execute("VACUUM")
        finally:
            db.execute(f"PRAGMA temp_store = {temp_store}")
        deadline = time.monotonic() + BUSY_SECONDS
        while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # It does not wait for another checkpoint.
            if time.monotonic() > deadline:
                raise Unavailable(f"cannot empty {path}-wal: another program is reading it")
            time.sleep(0.05)


def is_damage(error: BaseException | None) -> bool:
    """As against a full disk, a lock or a missing permission, which a new file would not cure."""
    name = getattr(error, "sqlite_errorname", "")
    damaged = name.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_IOERR_SHORT_READ", "SQLITE_PROTOCOL"))
    damaged |= name == "SQLITE_IOERR"  # A short read loses its detail if it happens while the schema is loaded.
    return damaged or str(error).startswith(("no such table", "unsupported file format", "Could not decode"))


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
