"""A SQLite file that can be rebuilt from the log, and so may be deleted or damaged at any moment."""

import fcntl
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from scorekeeper.events import sqlite_files
from scorekeeper.events.errors import BadInput, CacheLost, Unavailable
from scorekeeper.projections.storage.database import FullText, Parameters, Value
from scorekeeper.projections.storage.full_text import SqliteFullText
from scorekeeper.projections.storage.sqlite import SqliteDatabase
from scorekeeper.projections.storage.waiters import Waiters


class SqliteCache(SqliteDatabase):
    """It starts afresh if its file is damaged or gone, or has another schema.

    Damage that a lone query meets is repaired on the spot, by `refill`. Inside a transaction, or with no `refill`, the
    caller gets CacheLost and has to start its work again. With `reads_only`, a full disk does not keep it from opening.
    """

    is_writable = True

    def __init__(self, path: Path | str, schema: str, *, reads_only: bool = False, shared: bool = True) -> None:
        self.path, self._schema, self._reads_only, self._shared = path, schema, reads_only, shared
        self._version = zlib.crc32(schema.encode()) >> 1
        self._refilling = self._is_frozen = False
        self._inodes: list[int | None] = []
        self.refill: Callable[[], object] | None = None
        self._waiters = Waiters(path) if shared and path != ":memory:" else None
        self.full_text: FullText = SqliteFullText(self)
        self._open()

    def answer_by(self, deadline: float) -> None:
        """A reader of a file waits for nobody."""

    def reopen_if_replaced(self) -> None:
        """Once deleted, the file would go on working for this process alone."""
        if self._is_frozen:
            self._open()
        elif self._inodes != self._inodes_on_disk():
            self.discard()

    def require_in_place(self) -> None:
        """Once one of its files is gone, two processes can hold the write lock, and each spoil what the other reads."""
        if self._inodes != self._inodes_on_disk():
            self.lose("was deleted")

    def lose(self, cause: str) -> NoReturn:
        self.discard()
        raise CacheLost(f"{self.path} {cause}, and is being rebuilt") from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._waiters.in_turn(super().transaction()) if self._waiters else super().transaction():
            yield
            self.require_in_place()

    def discard(self) -> None:
        """Go on with a new, empty file, or with the one that another process has already put in this one's place."""
        with self._files_locked():
            if self._inodes_on_disk()[0] == self._inodes[0]:
                self._delete_files()
        # The old connection is closed last. If no file can be opened now, the next use notices and tries again.
        old = self._db
        self._open()
        old.close()

    def is_compacted(self, row: int) -> bool:
        """Since the erasure in that row was folded. The mark is in the file's header, and so goes with the file."""
        return bool(self.value("PRAGMA application_id") >= row)

    def compact_through(self, row: int) -> None:
        if not self.is_compacted(row):
            self.compact()
            self.execute(f"PRAGMA application_id = {row}")

    def clear(self) -> None:
        """Call it inside a transaction, so that no other process sees the tables missing."""
        self._create_tables(self.execute)

    def remains(self) -> list[str]:
        return []

    def parsed(self, parse: Callable[[Any], Value], stored: object) -> Value:
        try:
            return parse(stored)
        except (ValueError, BadInput):
            self.lose("held a damaged value")

    def _failed(self, error: sqlite3.DatabaseError, sql: str, parameters: Parameters) -> list[Any]:
        if not sqlite_files.is_damage(error) and self._inodes == self._inodes_on_disk():
            return super()._failed(error, sql, parameters)
        self.discard()
        if self._open_blocks or self._refilling or self.refill is None:
            raise CacheLost(f"{self.path} was damaged, and is being rebuilt: {error}") from error
        self._refilling = True
        try:
            self.refill()
            return self.execute(sql, parameters)
        finally:
            self._refilling = False

    def _open(self) -> None:
        with self._files_locked():
            try:
                self._db, self._is_frozen = self._connect(), False
            except Unavailable as error:
                if sqlite_files.is_damage(error.__cause__):
                    self._delete_files()
                    self._db, self._is_frozen = self._connect(), False
                elif self._reads_only and self._inodes_on_disk()[0]:
                    self._db, self._is_frozen = sqlite_files.connect_to_read(self.path), True
                else:
                    raise
            self._inodes = self._inodes_on_disk()

    def _connect(self) -> sqlite3.Connection:
        if self._inodes_on_disk()[0] is None:
            self._delete_files()  # A process that still has the deleted file open goes on writing to the other two.
        db = sqlite_files.connect(self.path, durable=False, shared=self._shared)
        with ExitStack() as on_failure, sqlite_files.reported(self.path):
            on_failure.callback(db.close)
            db.execute("SELECT count(*) FROM sqlite_master").fetchall()
            if db.execute("PRAGMA user_version").fetchone()[0] != self._version:
                with sqlite_files.transaction(db, self.path):
                    self._create_tables(lambda sql: db.execute(sql).fetchall())
            on_failure.pop_all()
        return db

    def _create_tables(self, execute: Callable[[str], list[Any]]) -> None:
        for (table,) in execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"):
            execute(f'DROP TABLE IF EXISTS "{table}"')  # A full-text index takes its own tables with it.
        for statement in [
            *self._schema.split(";"),
            "PRAGMA application_id = 0",
            f"PRAGMA user_version = {self._version}",
        ]:
            execute(statement)

    def _inodes_on_disk(self) -> list[int | None]:
        return [sqlite_files.inode(f"{self.path}{suffix}") for suffix in sqlite_files.SUFFIXES]

    def _delete_files(self) -> None:
        for suffix in sqlite_files.SUFFIXES:
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()

    @contextmanager
    def _files_locked(self) -> Iterator[None]:
        """The three files are made and deleted together. The lock is on their folder, which outlasts them."""
        try:
            folder = os.open(Path(self.path).parent, os.O_RDONLY)
        except OSError as error:
            raise Unavailable(f"cannot use {self.path}: {error.strerror}") from None
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)
