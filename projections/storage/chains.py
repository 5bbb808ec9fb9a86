"""Causal chains over `parent_receipt_id`, across agents and boards.

A parent may arrive late or never, and links may form a cycle. Neither is an error: the chain says so.
"""

from typing import NamedTuple

from scorekeeper.events.stages import Receipt
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE INDEX IF NOT EXISTS delegated_turns ON turns (board, agent, session, sequence) WHERE link = 'delegation';
"""


class Ancestry(NamedTuple):
    receipt_ids: list[str]
    """Root first, without the receipt itself."""
    missing_parent: str | None
    """The receipt that the root names as its cause, if that has not arrived."""
    cycle: bool


class Chains:
    def __init__(self, db: Database) -> None:
        self._db = db

    def ancestors(self, receipt_id: str, limit: int = -1) -> Ancestry:
        """With a limit, the nearest."""
        parents: dict[str, str | None] = dict(
            self._db.execute(
                "WITH RECURSIVE up(id, parent) AS ("
                "SELECT receipt_id, parent_receipt_id FROM turns WHERE receipt_id = ? UNION "
                "SELECT receipt_id, parent_receipt_id FROM up JOIN turns ON receipt_id = up.parent) "
                "SELECT id, parent FROM up LIMIT ?",
                (receipt_id, limit + (limit >= 0)),
            )
        )
        found: list[str] = []
        above = parents.pop(receipt_id, None)
        while above is not None and above in parents:
            found.append(above)
            above = parents.pop(above)
        cycle = above == receipt_id or above in found
        return Ancestry(found[::-1], None if cycle or len(found) == limit else above, cycle)

    def descendants(self, receipt_id: str, limit: int = -1, offset: int = 0) -> list[str]:
        """Breadth first, so that each comes after its parent."""
        # With one parent each, the only cycle that a walk down can meet runs through its start.
        rows = self._db.execute(
            "WITH RECURSIVE down(id) AS (SELECT CAST(?1 AS TEXT) UNION ALL SELECT receipt_id FROM down "
            "JOIN turns ON parent_receipt_id = down.id WHERE receipt_id != ?1) "
            "SELECT id FROM down LIMIT ?2 OFFSET ?3 + 1",
            (receipt_id, limit, offset),
        )
        return [found for (found,) in rows]

    def next_turns(self, receipt: Receipt, limit: int) -> list[str]:
        """Its actor's, in order."""
        query = (
            "SELECT receipt_id FROM turns WHERE board = ? AND agent = ? AND session = ? AND sequence > ? "
            "ORDER BY sequence LIMIT ?"
        )
        return [found for (found,) in self._db.execute(query, (receipt.board, *receipt.actor, receipt.sequence, limit))]

    def previous_turns(self, receipt: Receipt, limit: int) -> list[str]:
        """Its actor's, the nearest first."""
        query = (
            "SELECT receipt_id FROM turns WHERE board = ? AND agent = ? AND session = ? AND sequence < ? "
            "ORDER BY sequence DESC LIMIT ?"
        )
        return [found for (found,) in self._db.execute(query, (receipt.board, *receipt.actor, receipt.sequence, limit))]

    def latest_order(self, receipt: Receipt) -> str | None:
        """The actor's last human prompt or brief before a receipt. Both are indexed, so other turns cost nothing."""
        latest = (
            "SELECT * FROM (SELECT sequence, receipt_id FROM turns INDEXED BY {} WHERE board = ?1 AND agent = ?2 "
            "AND session = ?3 AND {} AND sequence < ?4 ORDER BY sequence DESC LIMIT 1) latest"
        )
        prompts = latest.format("human_prompts", "prompt_from IN ('human', 'customer')")
        briefs = latest.format("delegated_turns", "link = 'delegation'")
        rows = self._db.execute(f"{prompts} UNION ALL {briefs}", (receipt.board, *receipt.actor, receipt.sequence))
        return str(max(rows)[1]) if rows else None
