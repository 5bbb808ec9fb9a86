"""Counts for overviews: findings as an audit counts them, how often each rule fired, and the use of budgets."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from scorekeeper.events.ids import derive
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import FINDINGS, Receipt
from scorekeeper.projections.storage.database import Database, json_list
from scorekeeper.projections.storage.history import History

SCHEMA = """
CREATE TABLE IF NOT EXISTS finding_keys (board TEXT, key TEXT, PRIMARY KEY (board, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS first_findings (board TEXT NOT NULL, sequence INTEGER NOT NULL, day TEXT, op TEXT);
CREATE INDEX IF NOT EXISTS first_findings_by_board ON first_findings (board, sequence);
CREATE INDEX IF NOT EXISTS first_findings_by_day ON first_findings (day, op, board);
CREATE TABLE IF NOT EXISTS budget_counts (rule TEXT, count TEXT, PRIMARY KEY (rule, count)) WITHOUT ROWID;
"""
_LAST_SEQUENCE = 2**53


def on_boards(boards: Sequence[str]) -> str:
    """A test of the parameter `boards`. An empty list means every board."""
    return "board IN (SELECT value FROM json_each(:boards))" if boards else "TRUE"


def fold(db: Database, _: int, receipt: Receipt, __: bytes) -> None:
    history = History(db)
    for source, ruling in history.findings_in(receipt):
        keys = history.repeat_keys(source, ruling)
        query = "INSERT INTO finding_keys VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1"
        added = [db.value(query, (source.board, derive(*each, length=24))) for each in keys]
        if any(added) or not keys:
            found = (source.board, source.sequence, source.effective_time[:10], ruling.op.value)
            db.execute("INSERT INTO first_findings VALUES (?, ?, ?, ?)", found)
    if receipt.board == BUDGET_BOARD:
        counts = [(each.commitment_id, each.count) for passing in receipt.passes for each in passing.charges]
        db.execute_many("INSERT INTO budget_counts VALUES (?, ?) ON CONFLICT DO NOTHING", counts)


class Tallies:
    def __init__(self, db: Database) -> None:
        self._db = db

    def findings(self, board: str, sequence: int = _LAST_SEQUENCE) -> int:
        query = "SELECT count(*) FROM first_findings WHERE board = ? AND sequence <= ?"
        return int(self._db.value(query, (board, sequence)))

    def findings_by_day(self, boards: Sequence[str], days: int) -> list[dict[str, Any]]:
        """Over the days that end with the latest finding, so that an imported history shows too."""
        source, values = f"first_findings WHERE {on_boards(boards)}", {"boards": json_list(boards)}
        if not (last := self._db.value(f"SELECT max(day) FROM {source}", values)):
            return []
        values["first"] = date.fromordinal(max(date.fromisoformat(last).toordinal() - days + 1, 1)).isoformat()
        query = f"SELECT day, op, count(*) FROM {source} AND day >= :first GROUP BY 1, 2 ORDER BY 1, 2"
        rows = self._db.execute(query, values)
        return [{"day": day, "op": op, "findings": count} for day, op, count in rows]

    def firings(self, rule_id: str, board: str | None = None, sequence: int = _LAST_SEQUENCE) -> dict[str, int]:
        """For each kind of finding, the receipts that hold one against that rule."""
        rows = self._db.execute(
            "SELECT op, count(*) FROM turn_rulings INDEXED BY rulings_by_commitment CROSS JOIN turns ON id = turn "
            "WHERE about = ? AND op IN (SELECT value FROM json_each(?)) AND coalesce(board = ?, TRUE) "
            "AND sequence <= ? GROUP BY op ORDER BY op",
            (rule_id, json_list(FINDINGS), board, sequence),
        )
        return dict(rows)

    def fullest_count(self, rule_ids: Iterable[str], period: tuple[str, str] | None) -> int:
        """The most that one count of those rules has spent: ever, or after one time and up to another."""
        counts = "count IN (SELECT count FROM budget_counts WHERE rule IN (SELECT value FROM json_each(?)))"
        query = f"SELECT max(amount) FROM share_totals WHERE board = ? AND {counts}"
        if period:
            sums = f"SELECT sum(amount) AS spent FROM shares WHERE board = ? AND {counts} AND time > ? AND time <= ?"
            query = f"SELECT max(spent) FROM ({sums} GROUP BY count) AS sums"
        return int(self._db.value(query, (BUDGET_BOARD, json_list(rule_ids), *(period or ()))) or 0)
