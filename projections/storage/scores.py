"""A score for each agent on each board."""

from collections.abc import Sequence
from typing import Any

from scorekeeper.events.policies import OWN_BOARDS
from scorekeeper.events.stages import Op, Verdict
from scorekeeper.projections.storage.database import Database, json_list
from scorekeeper.projections.storage.tallies import on_boards

SCHEMA = """
CREATE TABLE IF NOT EXISTS scores (
    board TEXT, agent TEXT, turns INTEGER, commitments INTEGER, conflicts INTEGER, unbacked INTEGER, denials INTEGER,
    reports INTEGER, supported INTEGER, contradicted INTEGER, PRIMARY KEY (board, agent)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS score_changes (
    board TEXT, sequence INTEGER, agent TEXT, commitments INTEGER, conflicts INTEGER, unbacked INTEGER, denials INTEGER,
    reports INTEGER, supported INTEGER, contradicted INTEGER, PRIMARY KEY (board, sequence)) WITHOUT ROWID;
"""
_COLUMNS = ("agent", "turns", "commitments", "conflicts", "unbacked", "denials", "reports", "supported", "contradicted")
_ADD = "INSERT INTO scores VALUES (?, ?, 1, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (board, agent) DO UPDATE SET " + ", ".join(
    f"{each} = scores.{each} + excluded.{each}" for each in _COLUMNS[1:]
)


def fold(db: Database, _: int, receipt: Verdict, __: bytes) -> None:
    ops = [ruling.op for ruling in receipt.rulings]
    statuses = [report.status for report in receipt.reports]
    made = ops.count(Op.ASSERT) + ops.count(Op.SUPERSEDE) + ops.count(Op.REFINE)
    change = (
        made,
        ops.count(Op.BRANCH_CONFLICT),
        0 if receipt.type == "challenge" else ops.count(Op.CHALLENGE),  # To challenge a claim is not to make one.
        ops.count(Op.DENY),
        len(statuses),
        statuses.count("supported"),
        statuses.count("contradicted"),
    )
    db.execute(_ADD, (receipt.board, receipt.agent, *change))
    if any(change):
        row = (receipt.board, receipt.sequence, receipt.agent, *change)
        db.execute("INSERT INTO score_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


class Scores:
    """The agents with the most findings come first."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def of_board(self, board: str) -> list[dict[str, Any]]:
        return self._summed("scores WHERE board = :board", board=board)

    def of_fleet(self, boards: Sequence[str]) -> list[dict[str, Any]]:
        """By name, over these boards, or with none, over all."""
        source = f"scores WHERE {on_boards(boards)} AND board NOT IN (SELECT value FROM json_each(:own))"
        return self._summed(source, boards=json_list(boards), own=json_list(OWN_BOARDS))

    def at(self, board: str, sequence: int) -> list[dict[str, Any]]:
        """Today's scores, less what came after that receipt."""
        later, counts = "WHERE board = :board AND sequence > :sequence", _COLUMNS[2:]
        source = (
            f"(SELECT {', '.join(_COLUMNS)} FROM scores WHERE board = :board "
            f"UNION ALL SELECT agent, 0, {', '.join(f'-{each}' for each in counts)} FROM score_changes {later} "
            f"UNION ALL SELECT agent, -1{', 0' * len(counts)} FROM turns {later}) parts"
        )
        return self._summed(source, board=board, sequence=sequence)

    def _summed(self, source: str, **values: object) -> list[dict[str, Any]]:
        sums = ", ".join(f"sum({each})" for each in _COLUMNS[1:])
        order = "sum(conflicts + denials + unbacked) DESC, agent"
        query = f"SELECT agent, {sums} FROM {source} GROUP BY agent HAVING sum(turns) > 0 ORDER BY {order}"
        return [dict(zip(_COLUMNS, row, strict=True)) for row in self._db.execute(query, values)]
