"""What the workers that follow the log keep between runs. Losing it loses nothing: the work is done again."""

from pathlib import Path
from typing import Any

import orjson

from scorekeeper.projections.storage.sqlite import SqliteWorkFile


class WorkerState:
    """Named values. A subclass adds tables of its own."""

    schema = ""

    def __init__(self, path: Path | str) -> None:
        notes = "CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value BLOB);"
        self._db = SqliteWorkFile(path, notes + self.schema)
        self.transaction, self.close = self._db.transaction, self._db.close

    def take_set_aside(self) -> Path | None:
        """Where a damaged file has been moved to since this was last asked."""
        moved, self._db.set_aside = self._db.set_aside, None
        return moved

    def get(self, name: str) -> Any:
        return self._loaded(self._db.value("SELECT value FROM notes WHERE name = ?", (name,)))

    def _loaded(self, stored: bytes | None) -> Any:
        return self._db.parsed(orjson.loads, stored or "null")

    def put(self, **values: object) -> None:
        rows = [(name, orjson.dumps(value)) for name, value in values.items()]
        self._db.execute_many("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)


class ModelQueue(WorkerState):
    """The turns that the model has yet to read."""

    schema = "CREATE TABLE IF NOT EXISTS readings (receipt_id TEXT PRIMARY KEY, entry BLOB, attempts INTEGER, due REAL)"

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM readings"))

    def add(self, receipt_id: str, entry: bytes) -> None:
        self._db.execute("INSERT OR IGNORE INTO readings VALUES (?, ?, 0, 0)", (receipt_id, entry))

    def due(self, now: float, limit: int) -> list[bytes]:
        query = "SELECT entry FROM readings WHERE due <= ? ORDER BY attempts, rowid LIMIT ?"
        return [entry for (entry,) in self._db.execute(query, (now, limit))]

    def postpone(self, receipt_id: str, now: float, first_delay: float, longest_delay: float) -> None:
        """The delay doubles with each attempt."""
        self._db.execute(
            "UPDATE readings SET due = ? + min(? * (1 << min(attempts, 20)), ?), attempts = attempts + 1 "
            "WHERE receipt_id = ?",
            (now, first_delay, longest_delay, receipt_id),
        )

    def remove(self, receipt_id: str) -> None:
        self._db.execute("DELETE FROM readings WHERE receipt_id = ?", (receipt_id,))


class ExportState(WorkerState):
    """The sequence that each destination has reached on each board, and each exported receipt's trace."""

    schema = """
    CREATE TABLE IF NOT EXISTS places (
        destination TEXT, board TEXT, sequence INTEGER, PRIMARY KEY (destination, board));
    CREATE TABLE IF NOT EXISTS traces (receipt_id TEXT PRIMARY KEY, trace_id TEXT) WITHOUT ROWID
    """

    def positions(self, destination: str) -> dict[str, int]:
        return dict(self._db.execute("SELECT board, sequence FROM places WHERE destination = ?", (destination,)))

    def set_position(self, destination: str, board: str, sequence: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", (destination, board, sequence))

    def trace(self, receipt_id: str) -> str | None:
        trace_id: str | None = self._db.value("SELECT trace_id FROM traces WHERE receipt_id = ?", (receipt_id,))
        return trace_id

    def set_trace(self, receipt_id: str, trace_id: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO traces VALUES (?, ?)", (receipt_id, trace_id))
