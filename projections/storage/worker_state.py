"""What the workers that follow the log keep between runs. Losing it loses nothing: the work is done again."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.projections.storage.erasure import Erasure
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

    def _drop_notes(self, prefixes: Sequence[str]) -> None:
        for (name,) in self._db.execute("SELECT name FROM notes"):
            if name.startswith(tuple(prefixes)):
                self._db.execute("DELETE FROM notes WHERE name = ?", (name,))


class Scrubbed(WorkerState):
    """The erasures that this home's files have been cleared for."""

    schema = (
        "CREATE TABLE IF NOT EXISTS scrubbed (source TEXT, board TEXT, time TEXT, PRIMARY KEY (source, board, time))"
    )

    def missing(self, source: str, erasures: Sequence[Erasure]) -> list[Erasure]:
        done = set(self._db.execute("SELECT board, time FROM scrubbed WHERE source = ?", (source,)))
        return [each for each in erasures if (each.board, each.recorded_at) not in done]

    def add(self, source: str, erasures: Sequence[Erasure]) -> None:
        with self.transaction():
            rows = [(source, each.board, each.recorded_at) for each in erasures]
            self._db.execute_many("INSERT OR IGNORE INTO scrubbed VALUES (?, ?, ?)", rows)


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

    def erase(self, until: Mapping[str, str]) -> None:
        """Each board's turns that were recorded by that time."""
        with self.transaction():
            for receipt_id, stored in self._db.execute("SELECT receipt_id, entry FROM readings"):
                if (entry := self._loaded(stored))["recorded_at"] <= until.get(entry["board"], ""):
                    self.remove(receipt_id)
            self._drop_notes([f"file {board} " for board in until])
        self._db.compact()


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
