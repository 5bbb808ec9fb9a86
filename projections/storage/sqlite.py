"""A `Database` in a SQLite file."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from scorekeeper.events import sqlite_files
from scorekeeper.events.errors import Unavailable
from scorekeeper.projections.storage.database import Parameters, Value

log = logging.getLogger("scorekeeper.storage")


class SqliteDatabase:
    """`schema` is run at every opening, so it must say IF NOT EXISTS."""

    _open_blocks = 0

    def __init__(self, path: Path | str, schema: str, *, durable: bool = False) -> None:
        self.path = path
        self._db = sqlite_files.connect(path, durable=durable)
        with sqlite_files.reported(path):
            sqlite_files.create(self._db, schema)

    def execute(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            return self._failed(error, sql, parameters)

    def _failed(self, error: sqlite3.DatabaseError, sql: str, parameters: Parameters) -> list[Any]:
        with sqlite_files.reported(self.path):
            raise error

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.execute(sql, parameters)
        return rows[0][0] if rows else None

    def parsed(self, parse: Callable[[Any], Value], stored: object) -> Value:
        return parse(stored)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        for row in rows:
            self.execute(sql, row)

    def transaction(self) -> AbstractContextManager[None]:
        return self._block("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK")

    def snapshot(self) -> AbstractContextManager[None]:
        return self._block("BEGIN", "ROLLBACK", "ROLLBACK")

    def savepoint(self) -> AbstractContextManager[None]:
        return self._block("SAVEPOINT part", "RELEASE part", "ROLLBACK TO part", "RELEASE part")

    @contextmanager
    def _block(self, begin: str, end: str, *undo: str) -> Iterator[None]:
        self._open_blocks += 1
        try:
            self.execute(begin)
            try:
                yield
                self.execute(end)
            except BaseException:
                for statement in undo if self._db.in_transaction else ():  # Some errors end the transaction.
                    self.execute(statement)
                raise
        finally:
            self._open_blocks -= 1

    def compact(self) -> None:
        sqlite_files.compact(self._db, self.path)

    def close(self) -> None:
        self._db.close()


class SqliteWorkFile(SqliteDatabase):
    """Work that is under way, which no log can rebuild. A damaged file is set aside, and work goes on in a new one."""

    def __init__(self, path: Path | str, schema: str, *, durable: bool = False) -> None:
        self.path, self._schema, self._durable = path, schema, durable
        self.set_aside: Path | None = None
        """Where a damaged file was moved to, until the user has been told."""
        try:
            self._open()
        except Unavailable as error:
            if not sqlite_files.is_damage(error.__cause__):
                raise
            self._replace()

    def parsed(self, parse: Callable[[Any], Value], stored: object) -> Value:
        try:
            return parse(stored)
        except ValueError:
            self._replace()
            raise Unavailable(f"{self.path} held a damaged value") from None

    def _failed(self, error: sqlite3.DatabaseError, sql: str, parameters: Parameters) -> list[Any]:
        if sqlite_files.is_damage(error):
            self._replace()
            if not self._open_blocks:
                with sqlite_files.reported(self.path):
                    return self._db.execute(sql, parameters).fetchall()
        return super()._failed(error, sql, parameters)

    def _open(self) -> None:
        self._inode = sqlite_files.inode(self.path)
        super().__init__(self.path, self._schema, durable=self._durable)
        self._inode = sqlite_files.inode(self.path)

    def _replace(self) -> None:
        if sqlite_files.inode(self.path) == self._inode:  # Otherwise another process has done it.
            self.set_aside = sqlite_files.set_aside(Path(self.path))
            log.error("%s was damaged, and is now %s. The work in it was not done", self.path, self.set_aside)
        self._open()
