"""Every token that was issued, by its hash, and who revoked it."""

from typing import NamedTuple

from scorekeeper.events.credentials import IssueToken, RevokeToken, Token
from scorekeeper.events.policies import TOKEN_BOARD
from scorekeeper.events.stages import Receipt
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS tokens (
    hash TEXT PRIMARY KEY, name TEXT NOT NULL, sequence INTEGER NOT NULL, token TEXT NOT NULL,
    created_at TEXT NOT NULL, created_by TEXT NOT NULL, revoked_at TEXT, revoked_by TEXT);
CREATE INDEX IF NOT EXISTS tokens_by_name ON tokens (name);
"""
_SELECT = "SELECT token, created_at, created_by, revoked_at, revoked_by FROM tokens"


class Issued(NamedTuple):
    token: Token
    created_at: str
    created_by: str
    revoked_at: str | None
    revoked_by: str | None


def fold(db: Database, _: int, receipt: Receipt, __: bytes) -> None:
    if receipt.board != TOKEN_BOARD or receipt.role != "operator":
        return
    stamp = (receipt.recorded_at, receipt.credential)
    match receipt.token_change:
        case IssueToken(token=token):
            db.execute(
                "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, NULL, NULL) ON CONFLICT (hash) DO NOTHING",
                (token.hash, token.name, receipt.sequence, token.model_dump_json(), *stamp),
            )
        case RevokeToken(name=name):
            query = "UPDATE tokens SET revoked_at = ?, revoked_by = ? WHERE name = ? AND revoked_at IS NULL"
            db.execute(query, (*stamp, name))


class Tokens:
    """The oldest come first."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Issued]:
        return self._select(f"{_SELECT} ORDER BY sequence")

    def named(self, name: str) -> list[Issued]:
        return self._select(f"{_SELECT} WHERE name = ? ORDER BY sequence", name)

    def _select(self, query: str, *values: str) -> list[Issued]:
        rows = self._db.execute(query, values)
        return [Issued(self._db.parsed(Token.model_validate_json, stored), *rest) for stored, *rest in rows]
