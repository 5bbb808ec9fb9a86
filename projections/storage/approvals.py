"""The calls that were asked about, on every board."""

from typing import Any

from scorekeeper.events.approvals import Approval
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS approvals (
    ordinal INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, board TEXT NOT NULL, call_key TEXT NOT NULL,
    status TEXT NOT NULL, expires_at TEXT NOT NULL, approval TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS approvals_by_call ON approvals (board, call_key, ordinal);
CREATE INDEX IF NOT EXISTS waiting_approvals ON approvals (expires_at) WHERE status = 'waiting';
"""


class Approvals:
    def __init__(self, db: Database) -> None:
        self._db = db

    def store(self, each: Approval) -> None:
        self._db.execute(
            "INSERT INTO approvals VALUES (NULL, ?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET status = excluded.status, approval = excluded.approval",
            (each.id, each.board, each.call_key, each.status, each.expires_at, each.model_dump_json()),
        )

    def get(self, approval_id: str) -> Approval | None:
        return next(iter(self._select("id = ?", approval_id)), None)

    def latest(self, board: str, call_key: str) -> Approval | None:
        return next(
            iter(self._select("board = ? AND call_key = ? ORDER BY ordinal DESC LIMIT 1", board, call_key)), None
        )

    def waiting(self, now: str) -> list[Approval]:
        """The first to expire come first."""
        return self._select("status = 'waiting' AND expires_at > ? ORDER BY expires_at, ordinal", now)

    def _select(self, where: str, *values: Any) -> list[Approval]:
        rows = self._db.execute(f"SELECT approval FROM approvals WHERE {where}", values)
        return [self._db.parsed(Approval.model_validate_json, stored) for (stored,) in rows]
