"""Each board's policies, and the calls that their conditions look back on."""

from collections.abc import Collection

from scorekeeper.events.model import sha256
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.stages import Verdict
from scorekeeper.projections.board import PastCall
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS policy_versions (hash TEXT PRIMARY KEY, version TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS policies (
    board TEXT, name TEXT, hash TEXT NOT NULL, PRIMARY KEY (board, name)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS past_calls (
    id INTEGER PRIMARY KEY, board TEXT NOT NULL, tool TEXT NOT NULL, call TEXT NOT NULL, result TEXT);
CREATE INDEX IF NOT EXISTS past_calls_by_board ON past_calls (board);
CREATE INDEX IF NOT EXISTS past_calls_by_tool ON past_calls (board, tool);
"""
_MAX_PARSED = 4096

_parsed: dict[str, PolicyVersion] = {}
"""By hash, so that the gate neither reads nor parses a long policy at each call."""


class StoredPolicies:
    def __init__(self, db: Database, board: str) -> None:
        self._db, self._board = db, board

    def fold(self, verdict: Verdict) -> None:
        if verdict.policy:
            digest = sha256((stored := verdict.policy.model_dump_json()).encode())
            self._db.execute("INSERT INTO policy_versions VALUES (?, ?) ON CONFLICT DO NOTHING", (digest, stored))
            self._db.execute(
                "INSERT INTO policies VALUES (?1, ?2, ?3) ON CONFLICT (board, name) DO UPDATE SET hash = ?3",
                (self._board, verdict.policy.policy.name, digest),
            )
        for call in verdict.calls:
            row = (self._board, *PastCall.of(call, verdict.agent))
            self._db.execute("INSERT INTO past_calls VALUES (NULL, ?, ?, ?, ?)", row)

    def policies(self) -> list[PolicyVersion]:
        rows = self._db.execute("SELECT hash FROM policies WHERE board = ? ORDER BY name", (self._board,))
        return [_parsed.get(digest) or self._read(digest) for (digest,) in rows]

    def _read(self, digest: str) -> PolicyVersion:
        if len(_parsed) >= _MAX_PARSED:
            _parsed.clear()
        stored = self._db.value("SELECT version FROM policy_versions WHERE hash = ?", (digest,))
        version = _parsed[digest] = self._db.parsed(PolicyVersion.model_validate_json, stored)
        return version

    def past_calls(self, tools: Collection[str] | None, limit: int) -> list[PastCall]:
        query = "SELECT id, tool, call, result FROM past_calls WHERE board = ?1 {} ORDER BY id DESC LIMIT ?2"
        if tools is None:
            rows = self._db.execute(query.format(""), (self._board, limit))
        else:  # One query for each, as one for all would sort the whole history.
            query = query.format("AND tool = ?3")
            rows = [row for tool in tools for row in self._db.execute(query, (self._board, limit, tool))]
        return [PastCall._make(row[1:]) for row in sorted(rows)[-limit:]]
