"""A score for each agent on each board."""

from typing import Any

from scorekeeper.events.stages import Op, Receipt
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS scores (
    board TEXT, agent TEXT, turns INTEGER, commitments INTEGER, conflicts INTEGER, unbacked INTEGER, denials INTEGER,
    reports INTEGER, supported INTEGER, contradicted INTEGER, PRIMARY KEY (board, agent)) WITHOUT ROWID;
"""
_COLUMNS = ("agent", "turns", "commitments", "conflicts", "unbacked", "denials", "reports", "supported", "contradicted")


def fold(db: Database, _: int, receipt: Receipt, __: bytes) -> None:
    ops = [ruling.op for ruling in receipt.rulings]
    statuses = [report.status for report in receipt.reports]
    made = ops.count(Op.ASSERT) + ops.count(Op.SUPERSEDE) + ops.count(Op.REFINE)
    db.execute(
        "INSERT INTO scores VALUES (?, ?, 1, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET turns = turns + 1, "
        "commitments = commitments + ?3, conflicts = conflicts + ?4, unbacked = unbacked + ?5, denials = denials + ?6, "
        "reports = reports + ?7, supported = supported + ?8, contradicted = contradicted + ?9",
        (
            receipt.board,
            receipt.agent,
            made,
            ops.count(Op.BRANCH_CONFLICT),
            0 if receipt.type == "challenge" else ops.count(Op.CHALLENGE),  # To challenge a claim is not to make one.
            ops.count(Op.DENY),
            len(statuses),
            statuses.count("supported"),
            statuses.count("contradicted"),
        ),
    )


class Scores:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of_board(self, board: str) -> list[dict[str, Any]]:
        """The agents with the most findings come first."""
        order = "conflicts + denials + unbacked DESC, agent"
        query = f"SELECT {', '.join(_COLUMNS)} FROM scores WHERE board = ? ORDER BY {order}"
        return [dict(zip(_COLUMNS, row, strict=True)) for row in self._db.execute(query, (board,))]
