"""A `Cache` in a schema of a PostgreSQL database, which processes on many machines share.

Each release's tables have a schema of their own. They are built in a draft schema, which takes the place of the live
one once it has caught up. So no reader sees them half built, and two releases can run side by side.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Any, Literal, NoReturn

from scorekeeper.events.errors import BadInput, CacheLost, Unavailable
from scorekeeper.events.ids import derive
from scorekeeper.projections.storage.database import FullText, Parameters, Value
from scorekeeper.projections.storage.postgres.connection import Address, Connection, Session
from scorekeeper.projections.storage.postgres.dialect import Dialect
from scorekeeper.projections.storage.postgres.full_text import PostgresFullText

Access = Literal["read", "write", "draft"]
_PATIENCE: dict[Access, int] = {"read": 30, "write": 120, "draft": 120}
"""In seconds, for one statement."""
_SETTINGS = {
    # Every query is written for an index, and a plan that was made while a table was empty is kept.
    **dict.fromkeys(("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit"), "off"),
    "client_min_messages": "error",
    "idle_in_transaction_session_timeout": "20s",  # A writer that has frozen must not keep the lock.
}
_IN_USE, _WRITING = 0x736B01, 0x736B02
"""The two kinds of advisory lock on a schema's name."""

_dialect = lru_cache(Dialect)


class PostgresCache:
    """`fleet` keeps apart the logs that share a database."""

    refill: Callable[[], object] | None = None

    def __init__(self, address: Address, fleet: str, schema: str, access: Access) -> None:
        self._dialect, self._access, self.is_writable = _dialect(schema), access, access != "read"
        self._family = f"scorekeeper_{derive('fleet', fleet, length=10)}_"
        self._live = self._family + derive(*self._dialect.definitions, length=10)
        self.name = f"{self._live}_draft" if access == "draft" else self._live
        self._connection = Connection(address, self._prepare, _PATIENCE[access])
        self._open_blocks = 0
        self._unused: list[str] = []
        self.full_text: FullText = PostgresFullText(self)

    def _prepare(self, session: Session) -> None:
        settings = _SETTINGS | {"search_path": self.name, "statement_timeout": f"{_PATIENCE[self._access]}s"}
        settings |= {"idle_session_timeout": "60s"} if self.is_writable else {"default_transaction_read_only": "on"}
        session.execute("".join(f"SET {name} = '{value}';" for name, value in settings.items()))
        if self._access == "write":
            session.execute(f"SELECT pg_advisory_lock_shared({_lock(_IN_USE, self.name)})")
        elif self._access == "draft":
            [(is_ours,)] = session.execute(f"SELECT pg_try_advisory_lock({_lock(_IN_USE, self.name)})")
            if not is_ours:
                raise Unavailable("another process is building the read models")

    def _run(self, sql: str, values: list[Any] | None = None) -> list[Any]:
        return self._connection.run(sql, values or (), may_open=not self._open_blocks)

    def execute(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        sql, used = self._dialect.statement(sql)
        return self._run(sql, [convert(parameters[key]) if convert else parameters[key] for key, convert in used])

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.execute(sql, parameters)
        return rows[0][0] if rows else None

    def parsed(self, parse: Callable[[Any], Value], stored: object) -> Value:
        try:
            return parse(stored)
        except (ValueError, BadInput):
            self.lose("hold a damaged value")

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        for row in rows:
            self.execute(sql, row)

    def transaction(self) -> AbstractContextManager[None]:
        """Inside another, it is a part of that one. A reader's takes no lock."""
        if self._open_blocks:
            return nullcontext()
        if not self.is_writable:
            return self.snapshot()
        begin = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_lock(_WRITING, self.name)})"
        return self._block(begin, "COMMIT", "ROLLBACK")

    def snapshot(self) -> AbstractContextManager[None]:
        end = "ROLLBACK" if self.is_writable else "COMMIT"  # At a rollback, psycopg forgets its prepared statements.
        return self._block("BEGIN ISOLATION LEVEL REPEATABLE READ", end, "ROLLBACK")

    def savepoint(self) -> AbstractContextManager[None]:
        return self._block("SAVEPOINT part", "RELEASE part", "ROLLBACK TO part; RELEASE part")

    @contextmanager
    def _block(self, begin: str, end: str, undo: str) -> Iterator[None]:
        depth = self._open_blocks
        try:
            self._run(begin)
            self._open_blocks = depth + 1
            yield
            self._run(end)
        except BaseException:
            with suppress(Unavailable):  # With the connection, the transaction is gone too.
                self._connection.run(undo, may_open=False)
            raise
        finally:
            self._open_blocks = depth

    def answer_by(self, deadline: float) -> None:
        self._connection.deadline = deadline

    def reopen_if_replaced(self) -> None:
        """The server finds the schema by its name, at each statement."""

    def require_in_place(self) -> None:
        """The write lock is the server's."""

    def lose(self, cause: str) -> NoReturn:
        """Others read them, so they are not emptied unasked."""
        raise CacheLost(f"the read models in {self._connection.address} {cause}; run `scorekeeper replay`") from None

    def discard(self) -> None:
        with self.transaction():
            self.clear()

    def clear(self) -> None:
        self._run(f"DROP SCHEMA IF EXISTS {self.name} CASCADE")
        self._run(f"CREATE SCHEMA {self.name}")
        self._run(";".join(self._dialect.definitions))

    def is_compacted(self, row: int) -> bool:
        return True

    def compact_through(self, row: int) -> None:
        """Only the server's owner can rewrite its files."""

    def remains(self) -> list[str]:
        server = self._connection.address
        others = (each for each in self._schemas() if each != self._live)
        return [
            f"{server} has deleted the board's rows. Their bytes stay in its files and its write-ahead log until it "
            "reuses the space; `scorekeeper replay` moves the tables to new files.",
            *(f"Schema {each} may hold the board until its projector catches up or it is dropped." for each in others),
        ]

    def exists(self) -> bool:
        return self.name in self._schemas()

    def is_published(self) -> bool:
        return self._live in self._schemas()

    @contextmanager
    def publishing(self) -> Iterator[None]:
        """Of a draft. Nobody writes to the live schema during the block, at whose end the draft takes its place."""
        replaced = f"{self._live}_old"
        self._drop(replaced)
        with self.transaction():
            self._run(f"SELECT pg_advisory_xact_lock({_lock(_WRITING, self._live)})")
            yield
            if self.is_published():  # Unlike a drop, this waits for no reader.
                self._run(f"ALTER SCHEMA {self._live} RENAME TO {replaced}")
            self._run(f"ALTER SCHEMA {self.name} RENAME TO {self._live}")
        with suppress(Unavailable):  # A projector drops it later.
            self._drop(replaced)

    def drop_unused(self) -> list[str]:
        """This fleet's other schemas that no writer has open, now or at the last call. No erasure reaches them."""
        others = (each for each in self._schemas() if each != self._live)
        earlier, self._unused = self._unused, [each for each in others if self._is_unused(each)]
        return [each for each in self._unused if each in earlier and self._drop(each)]

    def _is_unused(self, name: str) -> bool:
        """In a transaction, it then stays so."""
        return bool(self._run(f"SELECT pg_try_advisory_xact_lock({_lock(_IN_USE, name)})")[0][0])

    def _drop(self, name: str) -> bool:
        with self._block("BEGIN", "COMMIT", "ROLLBACK"):
            if is_unused := self._is_unused(name):
                self._run(f"SET LOCAL lock_timeout = '2s'; DROP SCHEMA IF EXISTS {name} CASCADE")
        return is_unused

    def _schemas(self) -> list[str]:
        query = "SELECT nspname::text FROM pg_namespace WHERE nspname ~ $1"
        return [name for (name,) in self._run(query, [f"^{self._family}[0-9a-z_]+$"])]

    def analyse(self) -> None:
        """Renews the planner's statistics, without waiting for the server's own round."""
        self._run(f"ANALYZE (SKIP_LOCKED) {', '.join(self._dialect.tables)}")

    def close(self) -> None:
        self._connection.close()


def _lock(kind: int, name: str) -> str:
    return f"{kind}, {zlib.crc32(name.encode()) >> 1}"
