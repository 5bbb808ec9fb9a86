"""Spans that a gateway has acknowledged, until their trace has been read."""

from collections.abc import Mapping
from pathlib import Path

from scorekeeper.projections.storage.sqlite import SqliteWorkFile

_SCHEMA = """
CREATE TABLE IF NOT EXISTS spans (trace TEXT, board TEXT, id TEXT, span BLOB NOT NULL, PRIMARY KEY (trace, board, id));
CREATE TABLE IF NOT EXISTS traces (
    trace TEXT, board TEXT, heard REAL, due REAL, rooted INTEGER, PRIMARY KEY (trace, board))
"""
_TRACES_AT_A_TIME = 50

TraceKey = tuple[str, str]
"""A trace's id and its board."""


class SpanStore:
    def __init__(self, path: Path) -> None:
        self._db = SqliteWorkFile(path, _SCHEMA, durable=True)
        self.transaction, self.close = self._db.transaction, self._db.close

    def add(
        self, key: TraceKey, span_id: str, span: bytes, *, is_root: bool, now: float, waits: tuple[float, float]
    ) -> None:
        """The trace falls due after the first of `waits` once its root has come, and until then after the second."""
        self._db.execute("INSERT OR REPLACE INTO spans VALUES (?, ?, ?, ?)", (*key, span_id, span))
        self._db.execute(
            "INSERT INTO traces VALUES (?1, ?2, ?3, ?3 + iif(?4, ?5, ?6), ?4) ON CONFLICT DO UPDATE "
            "SET heard = ?3, rooted = rooted OR ?4, due = ?3 + iif(rooted OR ?4, ?5, ?6)",
            (*key, now, is_root, *waits),
        )

    def count(self, trace_id: str) -> int:
        return int(self._db.value("SELECT count(*) FROM spans WHERE trace = ?", (trace_id,)))

    def due(self, now: float) -> list[TraceKey]:
        query = "SELECT trace, board FROM traces WHERE due <= ? ORDER BY due LIMIT ?"
        return self._db.execute(query, (now, _TRACES_AT_A_TIME))

    def spans(self, key: TraceKey) -> list[bytes]:
        return [span for (span,) in self._db.execute("SELECT span FROM spans WHERE trace = ? AND board = ?", key)]

    def postpone(self, key: TraceKey, quiet_seconds: float, now: float) -> bool:
        """Until the trace has been quiet for that long. False if it already has."""
        query = "UPDATE traces SET due = heard + ?3 WHERE trace = ?1 AND board = ?2 AND heard + ?3 > ?4 RETURNING due"
        return bool(self._db.execute(query, (*key, quiet_seconds, now)))

    def mark_read(self, key: TraceKey) -> None:
        self._db.execute("UPDATE traces SET due = NULL WHERE trace = ? AND board = ?", key)

    def erase(self, until: Mapping[str, float]) -> None:
        """Each board's traces that were last heard of by that time."""
        with self.transaction():
            for trace, board, heard in self._db.execute("SELECT trace, board, heard FROM traces"):
                for table in ("spans", "traces") if heard <= until.get(board, 0) else ():
                    self._db.execute(f"DELETE FROM {table} WHERE trace = ? AND board = ?", (trace, board))
        self._db.compact()

    def forget_read(self, before: float) -> None:
        stale = "SELECT trace, board FROM traces WHERE due IS NULL AND heard < ? LIMIT ?"
        for key in self._db.execute(stale, (before, _TRACES_AT_A_TIME)):
            with self.transaction():
                for table in ("spans", "traces"):
                    self._db.execute(f"DELETE FROM {table} WHERE trace = ? AND board = ?", key)
