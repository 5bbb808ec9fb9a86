"""A connection that opens at its first use, opens again once lost, and never waits past a deadline."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import Int8Dumper, IntLoader

from scorekeeper.events.errors import BadConfig, Unavailable

_DEFAULTS = {
    "application_name": "scorekeeper",
    "connect_timeout": "5",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}
_REST_SECONDS = 1.0
_OURS = (psycopg.IntegrityError, psycopg.DataError, psycopg.errors.ProgramLimitExceeded)
"""Faults of one statement's values, which waiting would not cure."""


class Address:
    """It is shown without its password."""

    def __init__(self, url: str) -> None:
        try:
            given = {name: str(value) for name, value in conninfo_to_dict(url).items()}
        except (psycopg.Error, UnicodeError):
            given = {}  # The library's message quotes the URL.
        # An unescaped @ or / in a password moves a part of it to these, which errors show.
        is_astray = "@" in given.get("host", "") + given.get("dbname", "")
        if not given or is_astray or not re.fullmatch(r"[0-9,]*", given.get("port", "")):
            raise BadConfig(
                "SCOREKEEPER_POSTGRES must be like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with any @, /, ? or % in the password percent-encoded"
            )
        self.options: dict[str, Any] = _DEFAULTS | given | {"client_encoding": "UTF8"}

    def __str__(self) -> str:
        place = ":".join(self.options[each] for each in ("host", "port") if each in self.options)
        return f"PostgreSQL at {place or 'the default socket'}"


class _TextDumper(Dumper):
    """PostgreSQL's text cannot hold NUL. Its escape keeps the order of texts, and which starts with which."""

    oid = psycopg.postgres.types["text"].oid

    def dump(self, obj: str) -> bytes:
        return obj.encode(errors="replace").replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return text.replace("\1\1", "\0").replace("\1\2", "\1") if "\1" in text else text


class _WholeDumper(Int8Dumper):
    def dump(self, obj: int) -> bytes:
        return b"%d" % obj


_ADAPTERS = AdaptersMap(psycopg.adapters)
_ADAPTERS.register_dumper(str, _TextDumper)
_ADAPTERS.register_dumper(int, _WholeDumper)
_ADAPTERS.register_dumper(bool, _WholeDumper)
_ADAPTERS.register_loader("text", _TextLoader)
_ADAPTERS.register_loader("numeric", IntLoader)  # The sum of whole numbers.


class Session(psycopg.Connection[Any]):
    """The server's own time-outs are no help when it is the server that has stopped."""

    deadline = 0.0

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        return super().wait(gen, interval, max(self.deadline - time.monotonic(), 0.001))


class Connection:
    """`prepare` is run on each new session. No statement takes more than `patience` seconds."""

    def __init__(self, address: Address, prepare: Callable[[Session], None], patience: float) -> None:
        self.address, self._prepare, self._patience = address, prepare, patience
        self._cursor: psycopg.RawCursor[Any] | None = None
        self._opening: Future[Session] | None = None
        self._timed_out_at = float("-inf")
        self.deadline = float("inf")

    @property
    def is_open(self) -> bool:
        return self._cursor is not None

    def run(self, sql: str, values: Sequence[Any] = (), *, may_open: bool) -> list[Any]:
        """With `may_open`, a session that the server had closed is replaced, and the statement is sent again."""
        deadline, was_open = min(self.deadline, time.monotonic() + self._patience), self.is_open
        if not (was_open or may_open):
            raise self._failure("the connection was lost")
        try:
            cursor = self._cursor or self._open(deadline)
            cursor.connection.deadline = deadline  # type: ignore[attr-defined]
            cursor.execute(sql, values or None)
            return cursor.fetchall() if cursor.rownumber is not None else []
        except _OURS:
            raise
        except psycopg.Error as error:
            if self._cursor and (self._cursor.connection.closed or error.sqlstate is None):
                self.close()
            if time.monotonic() >= deadline:
                raise self._timed_out() from None
            if was_open and may_open and not self.is_open:
                return self.run(sql, values, may_open=True)
            if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedFunction):
                raise NoTables(self.address, error.diag.message_primary or "") from None
            raise self._failure(error.diag.message_primary or str(error).partition("\n")[0]) from None

    def _open(self, deadline: float) -> psycopg.RawCursor[Any]:
        """Callers that queued behind a time-out share it, or each would wait out one of its own."""
        if time.monotonic() - self._timed_out_at < _REST_SECONDS:
            raise self._failure("it did not answer in time")
        if self._opening is None or (self._opening.done() and self._opening.exception()):
            self._opening = Future()  # On a thread, as neither a name's look-up nor libpq takes a short time-out.
            threading.Thread(target=self._connect, args=(self._opening,), name="connect", daemon=True).start()
        if not wait([self._opening], max(deadline - time.monotonic(), 0)).done:
            raise self._timed_out()
        opened, self._opening = self._opening, None
        self._cursor = psycopg.RawCursor(opened.result())
        return self._cursor

    def _connect(self, opening: Future[Session]) -> None:
        session = None
        try:
            session = Session.connect(autocommit=True, prepare_threshold=1, context=_ADAPTERS, **self.address.options)
            session.deadline, session.prepared_max = time.monotonic() + self._patience, 500
            if (encoding := session.info.parameter_status("server_encoding")) != "UTF8":
                raise BadConfig(f"the database of {self.address} has the encoding {encoding}; it must be UTF8")
            self._prepare(session)
            opening.set_result(session)
        except Exception as error:
            if session:
                session.close()
            opening.set_exception(error)

    def _timed_out(self) -> Unavailable:
        self._timed_out_at = time.monotonic()
        return self._failure("it did not answer in time")

    def _failure(self, cause: str) -> Unavailable:
        return Unavailable(f"cannot use {self.address}: {cause}")

    def close(self) -> None:
        cursor, self._cursor = self._cursor, None
        if cursor:
            cursor.connection.close()


class NoTables(Unavailable):
    def __init__(self, address: Address, detail: str) -> None:
        super().__init__(
            f"{address} has no read models of this release yet, or this user may not read them ({detail}); "
            "`scorekeeper worker projector` builds them"
        )
