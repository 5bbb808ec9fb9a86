"""Each board's passes, and the shares of budgets in them."""

from typing import Any

from scorekeeper.events.passes import Charge, Pass, PassStatus
from scorekeeper.projections.storage.database import Database

# A REAL is exact up to nine billion units, and past that it rounds where an INTEGER's sum would fail.
SCHEMA = """
CREATE TABLE IF NOT EXISTS passes (
    ordinal INTEGER PRIMARY KEY, board TEXT NOT NULL, id TEXT NOT NULL, call_key TEXT NOT NULL, status TEXT NOT NULL,
    yes TEXT, pass TEXT NOT NULL, UNIQUE (board, id));
CREATE INDEX IF NOT EXISTS passes_by_call ON passes (board, call_key, status);
CREATE INDEX IF NOT EXISTS passes_by_yes ON passes (board, yes) WHERE yes IS NOT NULL;
CREATE TABLE IF NOT EXISTS shares (
    board TEXT, count TEXT, time TEXT, pass TEXT, amount REAL NOT NULL,
    PRIMARY KEY (board, count, time, pass)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS share_totals (
    board TEXT, count TEXT, amount REAL NOT NULL, PRIMARY KEY (board, count)) WITHOUT ROWID;
"""


class StoredPasses:
    def __init__(self, db: Database, board: str) -> None:
        self._db, self._board = db, board

    def store(self, new: Pass) -> None:
        old = self.get(new.id)
        self._db.execute(
            "INSERT INTO passes VALUES (NULL, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (board, id) DO UPDATE SET status = excluded.status, pass = excluded.pass",
            (self._board, new.id, new.call_key, new.status, new.yes or None, new.model_dump_json()),
        )
        if sign := new.counts - bool(old and old.counts):
            for charge in new.charges:
                self._add(new, charge, sign * float(charge.amount))

    def _add(self, passing: Pass, charge: Charge, amount: float) -> None:
        add = "DO UPDATE SET amount = old.amount + excluded.amount"
        share = (self._board, charge.count, passing.time, passing.id, amount)
        self._db.execute(
            f"INSERT INTO shares AS old VALUES (?, ?, ?, ?, ?) ON CONFLICT (board, count, time, pass) {add}", share
        )
        self._db.execute(
            f"INSERT INTO share_totals AS old VALUES (?, ?, ?) ON CONFLICT (board, count) {add}",
            (self._board, charge.count, amount),
        )

    def get(self, pass_id: str) -> Pass | None:
        return self._first("id = ?", pass_id)

    def for_call(self, call_key: str, status: PassStatus) -> list[Pass]:
        rows = self._db.execute(
            "SELECT pass FROM passes INDEXED BY passes_by_call WHERE board = ? AND call_key = ? AND status = ? "
            "ORDER BY ordinal",
            (self._board, call_key, status),
        )
        return [self._db.parsed(Pass.model_validate_json, stored) for (stored,) in rows]

    def still_open(self, limit: int) -> list[Pass]:
        query = "SELECT pass FROM passes WHERE board = ? AND status = 'granted' ORDER BY ordinal DESC LIMIT ?"
        rows = self._db.execute(query, (self._board, limit))
        return [self._db.parsed(Pass.model_validate_json, stored) for (stored,) in rows[::-1]]

    def is_yes_used(self, receipt_id: str) -> bool:
        return self._first("yes = ?", receipt_id) is not None

    def spent(self, count: str, period: tuple[str, str] | None) -> int:
        if period is None:
            query = "SELECT amount FROM share_totals WHERE board = ? AND count = ?"
        else:
            query = "SELECT sum(amount) FROM shares WHERE board = ? AND count = ? AND time > ? AND time <= ?"
        return int(self._db.value(query, (self._board, count, *(period or ()))) or 0)

    def _first(self, where: str, *values: Any) -> Pass | None:
        stored = self._db.value(f"SELECT pass FROM passes WHERE board = ? AND {where} LIMIT 1", (self._board, *values))
        return self._db.parsed(Pass.model_validate_json, stored) if stored else None
