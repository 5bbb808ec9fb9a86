"""The interface between our SQL and a database."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol, TypeVar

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


def json_list(values: Iterable[object]) -> str:
    """Many values as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return orjson.dumps(list(values)).decode()
