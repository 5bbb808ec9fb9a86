"""Delegations whose two turns are on different boards."""

from scorekeeper.events.commitment import Actor
from scorekeeper.events.stages import Verdict
from scorekeeper.projections.board import OutsideLink
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS outside_links (
    board TEXT, agent TEXT, session TEXT, parent_receipt_id TEXT, credential TEXT, recorded_at TEXT NOT NULL,
    is_found INTEGER NOT NULL, PRIMARY KEY (board, agent, session, parent_receipt_id, credential)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS found_outside_links ON outside_links (board) WHERE is_found = 1;
"""
_LINK = "board = ? AND agent = ? AND session = ? AND parent_receipt_id = ?"


class OutsideLinks:
    def __init__(self, db: Database, board: str) -> None:
        self._db, self._board = db, board

    def add(self, verdict: Verdict, parent_receipt_id: str) -> None:
        """For a turn whose parent is not on its board. The parent may be on another, or may not have arrived."""
        link = (self._board, *verdict.actor, parent_receipt_id, verdict.credential, verdict.recorded_at)
        is_found = self.board_of(parent_receipt_id) is not None
        self._db.execute(
            "INSERT INTO outside_links VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", (*link, is_found)
        )

    def note_parent(self, verdict: Verdict, child_board: str, child: Actor) -> None:
        """It has arrived after its child."""
        change = "DELETE FROM outside_links" if child_board == self._board else "UPDATE outside_links SET is_found = 1"
        self._db.execute(f"{change} WHERE {_LINK}", (child_board, *child, verdict.receipt_id))

    def exist(self) -> bool:
        query = "SELECT 1 FROM outside_links INDEXED BY found_outside_links WHERE board = ? AND is_found = 1 LIMIT 1"
        return bool(self._db.value(query, (self._board,)))

    def of(self, actor: Actor) -> list[OutsideLink]:
        query = (
            "SELECT parent_receipt_id, credential, recorded_at FROM outside_links "
            "WHERE board = ? AND agent = ? AND session = ? AND is_found = 1 ORDER BY 1, 2"
        )
        return [OutsideLink(*row) for row in self._db.execute(query, (self._board, *actor))]

    def board_of(self, receipt_id: str) -> str | None:
        name: str | None = self._db.value("SELECT board FROM turns WHERE receipt_id = ?", (receipt_id,))
        return name
