"""The changes to passes that the board of budgets has yet to hear of."""

from typing import NamedTuple

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor
from scorekeeper.events.passes import Pass
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import Verdict
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS unsettled (
    ordinal INTEGER PRIMARY KEY, settlement TEXT NOT NULL UNIQUE, receipt_id TEXT, agent TEXT, session TEXT, pass TEXT);
"""


class Unsettled(NamedTuple):
    receipt_id: str
    """Of the input that changed the pass."""
    actor: Actor
    passing: Pass


def fold(db: Database, _: int, receipt: Verdict, __: bytes) -> None:
    """The two boards' receipts may come in either order."""
    if receipt.board == BUDGET_BOARD:
        db.execute("DELETE FROM unsettled WHERE settlement = ?", (receipt.receipt_id,))
        return
    for each in (each for each in receipt.passes if each.is_news_to_budgets):
        db.execute(
            "INSERT INTO unsettled SELECT NULL, ?1, ?2, ?3, ?4, ?5 "
            "WHERE NOT EXISTS (SELECT 1 FROM turns WHERE receipt_id = ?1) ON CONFLICT DO NOTHING",
            (ids.receipt_id(BUDGET_BOARD, each.settlement_id), receipt.receipt_id, *receipt.actor,
             each.model_dump_json()),
        )  # fmt: skip


class Settlements:
    def __init__(self, db: Database) -> None:
        self._db = db

    def due(self, limit: int) -> list[Unsettled]:
        """Oldest first."""
        query = "SELECT receipt_id, agent, session, pass FROM unsettled ORDER BY ordinal LIMIT ?"
        return [
            Unsettled(receipt_id, Actor(*actor), self._db.parsed(Pass.model_validate_json, stored))
            for receipt_id, *actor, stored in self._db.execute(query, (limit,))
        ]
