"""The state of every board, indexed so that no question costs more as a board grows.

The detector folds its own verdicts into one of these, and the gate and the scoreboard fold receipts into
another. It lives in SQLite, so a short-lived process starts at once and an idle board takes no memory.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import orjson

from scorekeeper.events.commitment import Actor, Commitment
from scorekeeper.events.stages import ACCOUNTED_FOR, EDITED, Memory, Verdict

SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, receipt_id TEXT NOT NULL UNIQUE, board TEXT NOT NULL, sequence INTEGER NOT NULL,
    agent TEXT NOT NULL, session TEXT NOT NULL, parent_receipt_id TEXT, link TEXT,
    type TEXT NOT NULL, time TEXT NOT NULL, input_hash TEXT NOT NULL, prompt_from TEXT,
    UNIQUE (board, sequence));
CREATE INDEX IF NOT EXISTS turns_by_actor ON turns (board, agent, session, sequence);
CREATE INDEX IF NOT EXISTS delegations ON turns (board, agent, session, link, sequence)
    WHERE link = 'delegation';
CREATE INDEX IF NOT EXISTS human_prompts ON turns (board, agent, session, sequence) WHERE prompt_from = 'human';
CREATE TABLE IF NOT EXISTS memories (
    board TEXT, agent TEXT, session TEXT, memory TEXT NOT NULL,
    PRIMARY KEY (board, agent, session)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS edited_lines (board TEXT, line TEXT, PRIMARY KEY (board, line)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS commitments (
    ordinal INTEGER PRIMARY KEY, id TEXT NOT NULL, board TEXT NOT NULL, live INTEGER NOT NULL,
    commitment TEXT NOT NULL, UNIQUE (id, board));
CREATE INDEX IF NOT EXISTS commitments_by_board ON commitments (board, live);
CREATE TABLE IF NOT EXISTS commitment_keys (
    board TEXT, key TEXT, holder TEXT, component TEXT, ordinal INTEGER,
    PRIMARY KEY (board, key, holder, component, ordinal)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keys_by_commitment ON commitment_keys (ordinal);
"""

_AUTHORITY = {"human": 0, "instructions": 1, "brief": 2}
RANKS = range(3 * len(_AUTHORITY) + 3)
_EVERYONE = ""


class KnownTurn(NamedTuple):
    actor: Actor
    sequence: int
    time: str
    input_hash: str
    parent_receipt_id: str | None


class RuleIndex(Protocol):
    """A board, or one with a turn's changes laid over it."""

    def find(
        self,
        keys: Iterable[str],
        lineage: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]: ...

    def find_under(self, prefix: str, lineage: Iterable[Actor], limit: int = -1) -> list[Commitment]: ...

    def keys_in_use(self, keys: Iterable[str], lineage: Iterable[Actor]) -> set[str]: ...


def _rule_keys(commitment: Commitment) -> Iterator[tuple[str, str]]:
    # The human's board-wide grants add up, so they are looked up by path. Any other must hold by itself.
    pooled = commitment.reach == "board" and commitment.entitlement.source == "human"
    for rule in commitment.rules:
        if rule.mode == "only":
            yield ("only:pooled" if pooled else "only:write"), ""
        if rule.mode != "only" or pooled:
            yield rule.key, rule.component
        if rule.mode == "choose":
            yield f"chosen:{rule.value}", ""


def index_keys(commitment: Commitment) -> set[tuple[str, str]]:
    """Every (key, component) under which a commitment can be found."""
    entitlement = commitment.entitlement
    # A line that the human overruled must be recognised when its file is read again.
    names = [f"line:{entitlement.line}"] if entitlement.line else []
    if not commitment.live:
        return {(name, "") for name in names}
    names += [claim_key(commitment.claim), *(tag for tag in commitment.scope if tag.startswith("topic:"))]
    if not commitment.conflicts_with:
        names.append(f"rank:{rank(commitment)}")
    if commitment.status == "conflicted" and not commitment.conflicts_with:
        names.append("contested")
    names += [f"against:{incumbent}" for incumbent in commitment.conflicts_with]
    if entitlement.document:
        names.append(f"document:{entitlement.document}")
    if commitment.duration != "standing":
        names.append(f"duration:{commitment.duration}")
    if commitment.challenged:
        names.append("challenged")
    keys = {(name, "") for name in names}
    if commitment.binds:
        keys.update(_rule_keys(commitment))
    return keys


def rank(commitment: Commitment) -> int:
    """One of RANKS, most pressing first: by authority, and within that choices, then other rules, then the rest."""
    authority = _AUTHORITY.get(commitment.entitlement.source, len(_AUTHORITY))
    if any(rule.mode == "choose" and not rule.component for rule in commitment.rules):
        return 3 * authority
    return 3 * authority + (1 if commitment.rules or commitment.challenged else 2)


def claim_key(claim: str) -> str:
    return "claim:" + " ".join(claim.casefold().split()).rstrip(".!")


def _holder(actor: Actor) -> str:
    return f"{actor.agent}\n{actor.session}"


def _listed(values: Iterable[str]) -> str:
    return orjson.dumps(list(values)).decode()


@lru_cache(maxsize=4096)
def _parse(stored: str) -> Commitment:
    return Commitment.model_validate_json(stored)


@lru_cache(maxsize=256)
def _parse_memory(stored: str) -> Memory:
    return Memory.model_validate_json(stored)


class Board:
    """One board. Everything but `fold` only reads."""

    def __init__(self, db: sqlite3.Connection, name: str) -> None:
        self._db, self.name = db, name

    def fold(self, verdict: Verdict) -> int:
        """Returns the verdict's row in `turns`, by which other read models refer to it."""
        cursor = self._db.execute(
            "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (verdict.receipt_id, self.name, verdict.sequence, verdict.agent, verdict.session,
             verdict.parent_receipt_id, verdict.link, verdict.type, verdict.time, verdict.input_hash,
             verdict.prompt_from),
        )  # fmt: skip
        if verdict.memory is not None:
            memory = (self.name, *verdict.actor, verdict.memory.model_dump_json())
            self._db.execute("INSERT OR REPLACE INTO memories VALUES (?, ?, ?, ?)", memory)
        for line in verdict.edited_lines:
            self._db.execute("INSERT OR IGNORE INTO edited_lines VALUES (?, ?)", (self.name, line))
        if ACCOUNTED_FOR in verdict.edited_lines:
            self._db.execute("DELETE FROM edited_lines WHERE board = ? AND line = ?", (self.name, EDITED))
        for commitment in verdict.commitments:
            self._store(commitment)
        return cursor.lastrowid or 0

    def _store(self, commitment: Commitment) -> None:
        [(ordinal,)] = self._db.execute(
            "INSERT INTO commitments VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (id, board) "
            "DO UPDATE SET live = excluded.live, commitment = excluded.commitment RETURNING ordinal",
            (commitment.id, self.name, commitment.live, commitment.model_dump_json()),
        )
        holder = _holder(commitment.actor) if commitment.reach == "lineage" else _EVERYONE
        self._db.execute("DELETE FROM commitment_keys WHERE ordinal = ?", (ordinal,))
        self._db.executemany(
            "INSERT INTO commitment_keys VALUES (?, ?, ?, ?, ?)",
            [(self.name, key, holder, component, ordinal) for key, component in index_keys(commitment)],
        )

    @property
    def sequence(self) -> int:
        """That of the last verdict folded; 0 on an empty board."""
        query = "SELECT coalesce(max(sequence), 0) FROM turns WHERE board = ?"
        return int(self._db.execute(query, (self.name,)).fetchone()[0])

    def turn(self, receipt_id: str) -> KnownTurn | None:
        row = self._db.execute(
            "SELECT agent, session, sequence, time, input_hash, parent_receipt_id FROM turns "
            "WHERE receipt_id = ? AND board = ?",
            (receipt_id, self.name),
        ).fetchone()
        return KnownTurn(Actor(*row[:2]), *row[2:]) if row else None

    def last_receipt_id(self, actor: Actor) -> str | None:
        """The actor's latest input. Model answers are left out: they trail behind the conversation."""
        row = self._db.execute(
            "SELECT receipt_id FROM turns WHERE board = ? AND agent = ? AND session = ? AND type != 'model' "
            "ORDER BY sequence DESC LIMIT 1",
            (self.name, *actor),
        ).fetchone()
        return str(row[0]) if row else None

    def last_prompt(self, actor: Actor) -> tuple[int, str] | None:
        """The sequence and receipt id of the human's latest prompt to the actor."""
        row: tuple[int, str] | None = self._db.execute(
            "SELECT sequence, receipt_id FROM turns INDEXED BY human_prompts WHERE board = ? AND agent = ? "
            "AND session = ? AND prompt_from = 'human' ORDER BY sequence DESC LIMIT 1",
            (self.name, *actor),
        ).fetchone()
        return row

    def memory(self, actor: Actor) -> Memory:
        query = "SELECT memory FROM memories WHERE board = ? AND agent = ? AND session = ?"
        row = self._db.execute(query, (self.name, *actor)).fetchone()
        return _parse_memory(row[0] if row else "{}")

    def agent_edited(self, line: str) -> bool:
        query = "SELECT 1 FROM edited_lines WHERE board = ? AND line = ?"
        return self._db.execute(query, (self.name, line)).fetchone() is not None

    def lineage(self, actor: Actor, parent_receipt_id: str | None = None) -> list[Actor]:
        """The actor, then each delegator above it. `parent_receipt_id` is a link that is not yet recorded."""
        parent = self.turn(parent_receipt_id) if parent_receipt_id else None
        above = parent.actor if parent and parent.actor != actor else self._delegator(actor)
        chain = {actor: None}
        while above is not None and above not in chain:
            chain[above] = None
            above = self._delegator(above)
        return list(chain)

    def _delegator(self, actor: Actor) -> Actor | None:
        # The latest parent that has arrived: naming one that never will must not shed the real one's limits.
        row = self._db.execute(
            "SELECT parent.agent, parent.session FROM turns child INDEXED BY delegations "
            "CROSS JOIN turns parent ON parent.receipt_id = child.parent_receipt_id "
            "WHERE child.board = ?1 AND child.agent = ?2 AND child.session = ?3 AND child.link = 'delegation' "
            "AND parent.board = ?1 AND (parent.agent != ?2 OR parent.session != ?3) "
            "ORDER BY child.sequence DESC LIMIT 1",
            (self.name, *actor),
        ).fetchone()
        return Actor(*row) if row else None

    def get(self, commitment_id: str) -> Commitment | None:
        query = "SELECT commitment FROM commitments WHERE id = ? AND board = ?"
        row = self._db.execute(query, (commitment_id, self.name)).fetchone()
        return _parse(row[0]) if row else None

    def commitments(self, *, live_only: bool = False) -> Iterator[Commitment]:
        """Oldest first."""
        rows = self._db.execute(
            "SELECT commitment FROM commitments WHERE board = ? AND live IN (1, ?) ORDER BY ordinal",
            (self.name, live_only),
        )
        return (Commitment.model_validate_json(stored) for (stored,) in rows)

    def count(self, *, live: bool) -> int:
        query = "SELECT count(*) FROM commitments WHERE board = ? AND live = ?"
        return int(self._db.execute(query, (self.name, live)).fetchone()[0])

    def ended(self, limit: int) -> list[Commitment]:
        """Those that no longer stand, newest first."""
        query = "SELECT commitment FROM commitments WHERE board = ? AND live = 0 ORDER BY ordinal DESC LIMIT ?"
        return [_parse(stored) for (stored,) in self._db.execute(query, (self.name, limit))]

    def ranked(self, limit: int, lineage: Sequence[Actor] | None = None) -> list[Commitment]:
        """The weightiest that stand, challengers aside. Within a rank, the oldest: later work rests on them."""
        found: list[Commitment] = []
        for each in RANKS:
            found += self.find([f"rank:{each}"], lineage, limit=limit - len(found))
        return found

    def find(
        self,
        keys: Iterable[str],
        lineage: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]:
        """Those filed under any of `keys` (see `index_keys`), oldest first.

        With a lineage: only those that reach the whole board or are held by one of those actors.
        With components: only those filed under one of them, where "" stands for the whole project.
        """
        tests = {"key": _listed(keys)}
        if lineage is not None:
            tests["holder"] = _listed([_EVERYONE, *map(_holder, lineage)])
        if components is not None:
            tests["component"] = _listed(components)
        where = " AND ".join(f"{column} IN (SELECT value FROM json_each(?))" for column in tests)
        return self._filed(where, *tests.values(), limit=limit)

    def holds_any(self, key: str) -> bool:
        """Far quicker than `find`, for a key that is asked about on every turn and is seldom there."""
        query = "SELECT 1 FROM commitment_keys WHERE board = ? AND key = ?"
        return self._db.execute(query, (self.name, key)).fetchone() is not None

    def keys_in_use(self, keys: Iterable[str], lineage: Iterable[Actor]) -> set[str]:
        """Those of `keys` under which anything is filed for this lineage."""
        rows = self._db.execute(
            "SELECT asked.value FROM json_each(?2) asked WHERE EXISTS (SELECT 1 FROM commitment_keys "
            "WHERE board = ?1 AND key = asked.value AND holder IN (SELECT value FROM json_each(?3)))",
            (self.name, _listed(keys), _listed([_EVERYONE, *map(_holder, lineage)])),
        )
        return {key for (key,) in rows}

    def find_under(self, prefix: str, lineage: Iterable[Actor], limit: int = -1) -> list[Commitment]:
        """Like `find`, for every key that starts with `prefix`: the rules inside a folder, say."""
        where = "key >= ? AND key < ? AND holder IN (SELECT value FROM json_each(?))"
        holders = _listed([_EVERYONE, *map(_holder, lineage)])
        return self._filed(where, prefix, prefix + "\U0010ffff", holders, limit=limit)

    def _filed(self, where: str, *values: str, limit: int) -> list[Commitment]:
        rows = self._db.execute(
            "SELECT commitment FROM commitments WHERE ordinal IN "
            f"(SELECT ordinal FROM commitment_keys WHERE board = ? AND {where} LIMIT ?) ORDER BY ordinal",
            (self.name, *values, limit),
        )
        return [_parse(stored) for (stored,) in rows]
