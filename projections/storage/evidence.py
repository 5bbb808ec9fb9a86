"""A board's facts, each actor's latest report on each topic, and the names that each actor has met."""

import zlib
from functools import lru_cache

from scorekeeper.events import names
from scorekeeper.events.actions import Call
from scorekeeper.events.commitment import Actor
from scorekeeper.events.evidence import Fact, Report
from scorekeeper.events.stages import Verdict
from scorekeeper.projections.board import FactQuery, KnownFact, Moment, facts_in
from scorekeeper.projections.storage.database import Database
from scorekeeper.projections.storage.delegations import actor_key

SCHEMA = """
CREATE TABLE IF NOT EXISTS facts (
    board TEXT, kind TEXT, root TEXT, actor TEXT, key TEXT, time TEXT, sequence INTEGER, call INTEGER,
    ordinal INTEGER, turn INTEGER, summary TEXT, fact TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS facts_by_root ON facts (board, root, kind, time, sequence, call, ordinal);
CREATE INDEX IF NOT EXISTS facts_by_actor ON facts (board, actor, kind, time, sequence, call, ordinal);
CREATE INDEX IF NOT EXISTS facts_by_key ON facts (board, key, kind, time, sequence, call, ordinal)
    WHERE key IS NOT NULL;
CREATE TABLE IF NOT EXISTS last_reports (
    board TEXT, actor TEXT, topic TEXT, sequence INTEGER, receipt_id TEXT, report TEXT NOT NULL,
    PRIMARY KEY (board, actor, topic));
CREATE TABLE IF NOT EXISTS names (board TEXT, actor TEXT, bitmap BLOB NOT NULL, PRIMARY KEY (board, actor));
"""

_parse_fact = lru_cache(maxsize=4096)(Fact.model_validate_json)


class StoredEvidence:
    def __init__(self, db: Database, board: str) -> None:
        self._db, self._board = db, board

    def fold(self, row: int, verdict: Verdict) -> None:
        actor = actor_key(verdict.actor)
        spoken = [Call(tool="", summary="", facts=verdict.facts)] if verdict.facts else []
        for number, call in enumerate([*spoken, *verdict.calls], 1 - len(spoken)):
            for each in facts_in(verdict, verdict.sequence, verdict.root, number, call):
                self._db.execute(
                    "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (self._board, each.fact.kind, each.root, actor, each.fact.key or None, *each.moment,
                     row, each.call, each.fact.model_dump_json()),
                )  # fmt: skip
        for report in verdict.reports:
            self._db.execute(
                "INSERT INTO last_reports VALUES (?1, ?2, ?3, ?4, ?5, ?6) "
                "ON CONFLICT (board, actor, topic) DO UPDATE SET sequence = ?4, receipt_id = ?5, report = ?6",
                (self._board, actor, report.topic, verdict.sequence, verdict.receipt_id, report.model_dump_json()),
            )
        if verdict.names:
            self._db.execute(
                "INSERT INTO names VALUES (?1, ?2, ?3) ON CONFLICT (board, actor) DO UPDATE SET bitmap = ?3",
                (self._board, actor, zlib.compress(names.added(self.names(verdict.actor), verdict.names), 1)),
            )

    def facts(self, query: FactQuery) -> list[KnownFact]:
        column, value = ("actor", actor_key(query.actor)) if query.actor else ("root", query.root)
        column, value = ("key", query.key) if query.key else (column, value)
        rows = self._db.execute(
            "SELECT f.time, f.sequence, call, ordinal, agent, session, root, receipt_id, summary, fact "
            f"FROM facts f INDEXED BY facts_by_{column} CROSS JOIN turns ON turns.id = turn "
            f"WHERE f.board = ? AND {column} = ? AND kind = ? AND (f.time, f.sequence, call, ordinal) > (?, ?, ?, ?) "
            "AND f.time <= ? ORDER BY f.time DESC, f.sequence DESC, call DESC, ordinal DESC LIMIT ?",
            (self._board, value, query.kind, *query.after, query.until, query.limit),
        )
        return [
            KnownFact(Moment(*row[:4]), Actor(*row[4:6]), row[6], row[7], row[8], self._db.parsed(_parse_fact, row[9]))
            for row in rows
        ]

    def last_report(self, actor: Actor, topic: str) -> tuple[int, str, Report] | None:
        query = "SELECT sequence, receipt_id, report FROM last_reports WHERE board = ? AND actor = ? AND topic = ?"
        for sequence, receipt_id, stored in self._db.execute(query, (self._board, actor_key(actor), topic)):
            return sequence, receipt_id, self._db.parsed(Report.model_validate_json, stored)
        return None

    def names(self, actor: Actor) -> bytes:
        query = "SELECT bitmap FROM names WHERE board = ? AND actor = ?"
        stored = self._db.value(query, (self._board, actor_key(actor)))
        return self._db.parsed(_decompressed, stored) if stored else names.EMPTY


def _decompressed(bitmap: bytes) -> bytes:
    """Any bytes would pass for a bitmap, so only zlib's checksum shows damage."""
    try:
        return zlib.decompress(bitmap)
    except zlib.error as error:
        raise ValueError(error) from None
