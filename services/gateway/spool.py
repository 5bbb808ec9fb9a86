"""Spans that have been acknowledged, kept on disk until their trace can be read.

A span is sent when it ends, so children come before parents and a trace comes in pieces. A trace is read once
its root has come, or once it has been quiet for a while, and again whenever more of it arrives.
"""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from scorekeeper.events import sqlite_files
from scorekeeper.events.errors import TooLarge
from scorekeeper.services.adapters.common.sink import Known, Sink
from scorekeeper.services.adapters.otlp import conventions
from scorekeeper.services.adapters.otlp.spans import Span
from scorekeeper.services.adapters.otlp.traces import read_trace
from scorekeeper.services.app.items import Item
from scorekeeper.services.door.limits import clean_value

QUIET_SECONDS = 10.0
KEPT_SECONDS = 3600
MAX_SPANS_IN_A_TRACE = 20_000
_AFTER_ROOT_SECONDS = 0.5
_ATTRIBUTE_CHARACTERS = 4_000_000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS spans (trace TEXT, board TEXT, id TEXT, span BLOB NOT NULL, PRIMARY KEY (trace, board, id));
CREATE TABLE IF NOT EXISTS traces (
    trace TEXT, board TEXT, heard REAL, due REAL, rooted INTEGER, PRIMARY KEY (trace, board))
"""


class SpanSpool:
    def __init__(self, path: Path) -> None:
        self._path, self._db = path, sqlite_files.connect(path, durable=True)
        with sqlite_files.transaction(self._db, path):
            sqlite_files.create(self._db, _SCHEMA)

    def keep(self, spans: Sequence[tuple[str, Span]]) -> None:
        """Each span comes with its board. Secrets are taken out before it is written."""
        now = time.time()
        with sqlite_files.transaction(self._db, self._path):
            for board, span in spans:
                attributes = (
                    clean_value(span.attributes, _ATTRIBUTE_CHARACTERS)
                    if conventions.kind_of(span) or conventions.session_of(span)
                    else {}
                )
                self._db.execute(
                    "INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?)",
                    (span.trace_id, board, span.span_id, orjson.dumps(list(span._replace(attributes=attributes)))),
                )
                self._db.execute(
                    "INSERT INTO traces VALUES (?1, ?2, ?3, ?3 + iif(?4, ?5, ?6), ?4) ON CONFLICT DO UPDATE "
                    "SET heard = ?3, rooted = rooted OR ?4, due = ?3 + iif(rooted OR ?4, ?5, ?6)",
                    (span.trace_id, board, now, not span.parent_id, _AFTER_ROOT_SECONDS, QUIET_SECONDS),
                )
            for trace in {span.trace_id for _, span in spans}:
                [(count,)] = self._db.execute("SELECT count(*) FROM spans WHERE trace = ?", (trace,))
                if count > MAX_SPANS_IN_A_TRACE:
                    raise TooLarge(f"a trace may hold at most {MAX_SPANS_IN_A_TRACE} spans")

    def due(self, known: Known) -> Iterator[list[Item]]:
        """The turns of each trace that is ready. It counts as read only when the next is asked for."""
        now = time.time()
        ready = "SELECT trace, board FROM traces WHERE due <= ? ORDER BY due LIMIT 50"
        for key in self._db.execute(ready, (now,)).fetchall():
            rows = self._db.execute("SELECT span FROM spans WHERE trace = ? AND board = ?", key)
            read_trace([Span(*orjson.loads(span)) for (span,) in rows], sink := Sink(self._path, key[1], known))
            yield sink.items
            self._db.execute("UPDATE traces SET due = NULL WHERE trace = ? AND board = ?", key)
        stale = "SELECT trace, board FROM traces WHERE due IS NULL AND heard < ? LIMIT 50"
        for key in self._db.execute(stale, (now - KEPT_SECONDS,)).fetchall():
            with sqlite_files.transaction(self._db, self._path):
                for table in ("spans", "traces"):
                    self._db.execute(f"DELETE FROM {table} WHERE trace = ? AND board = ?", key)

    def close(self) -> None:
        self._db.close()
