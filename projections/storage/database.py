"""The interface between our SQL and a database.

The read models' SQL runs on SQLite and on PostgreSQL. `postgres/dialect.py` has the few forms that only SQLite knows.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NoReturn, Protocol, TypeVar

import orjson

Value = TypeVar("Value")
Parameters = Sequence[Any] | Mapping[str, Any]


class Database(Protocol):
    """One thread at a time may use it. A failure of the storage is raised as Unavailable."""

    def execute(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """Run one statement, and return all its rows."""

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""

    def parsed(self, parse: Callable[[Any], Value], stored: object) -> Value:
        """For a value that we stored ourselves: if it does not parse, the database is damaged."""

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None: ...

    def transaction(self) -> AbstractContextManager[None]:
        """Holds the write lock, which no other process can hold meanwhile."""

    def savepoint(self) -> AbstractContextManager[None]:
        """Inside a transaction: an error undoes only what was written in this block."""

    def snapshot(self) -> AbstractContextManager[None]:
        """Every read in the block sees the same state. What is written in it is undone at its end."""

    def close(self) -> None: ...


class FullText(Protocol):
    """The words of receipts, by row. A tag is a token of letters and digits."""

    def add(self, row: int, text: str, tags: Sequence[str]) -> None: ...

    def forget(self, board: str) -> bool:
        """Removes that board's words. True if all others went with them."""

    def query(self, phrases: Sequence[str], tags: Sequence[Sequence[str]], *, as_prefixes: bool) -> str:
        """The right side of MATCH, for rows with every phrase and with one of each group of tags."""


class Cache(Database, Protocol):
    """A database that can be rebuilt from the log."""

    full_text: FullText
    is_writable: bool
    """False where another process folds the log into it."""
    refill: Callable[[], object] | None

    def answer_by(self, deadline: float) -> None:
        """From now on, no server is waited for past that moment of `time.monotonic`."""

    def reopen_if_replaced(self) -> None: ...

    def require_in_place(self) -> None: ...

    def lose(self, cause: str) -> NoReturn:
        """Raises CacheLost."""

    def discard(self) -> None:
        """Go on with empty tables."""

    def clear(self) -> None:
        """The same, inside a transaction."""

    def is_compacted(self, row: int) -> bool:
        """Whether all that can be done for the erasure in that row is done."""

    def compact_through(self, row: int) -> None: ...

    def remains(self) -> list[str]:
        """What may still hold something of an erased board."""


def json_list(values: Iterable[object]) -> str:
    """Many values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return orjson.dumps(list(values)).decode()
