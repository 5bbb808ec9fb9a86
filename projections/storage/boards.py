"""The state of every board. The detector folds verdicts into one of these, and the read models fold receipts."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, TypeVar

from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor, Commitment
from scorekeeper.events.passes import Pass
from scorekeeper.events.stages import ACCOUNTED_FOR, ALL_LINES, EDITED, Memory, Project, Verdict
from scorekeeper.projections.board import KnownTurn, index_keys
from scorekeeper.projections.storage import approvals, delegations, erasure, evidence, outside_links, passes, policies
from scorekeeper.projections.storage.database import Database, json_list
from scorekeeper.projections.storage.delegations import Delegations, actor_key

SCHEMA = (
    approvals.SCHEMA
    + delegations.SCHEMA
    + erasure.SCHEMA
    + evidence.SCHEMA
    + outside_links.SCHEMA
    + passes.SCHEMA
    + policies.SCHEMA
    + """
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, receipt_id TEXT NOT NULL UNIQUE, board TEXT NOT NULL, sequence INTEGER NOT NULL,
    agent TEXT NOT NULL, session TEXT NOT NULL, parent_receipt_id TEXT, link TEXT,
    type TEXT NOT NULL, time TEXT NOT NULL, input_hash TEXT NOT NULL, prompt_from TEXT,
    UNIQUE (board, sequence));
CREATE INDEX IF NOT EXISTS turns_by_actor ON turns (board, agent, session, sequence);
CREATE INDEX IF NOT EXISTS turns_by_parent ON turns (parent_receipt_id) WHERE parent_receipt_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS human_prompts ON turns (board, agent, session, sequence)
    WHERE prompt_from IN ('human', 'customer');
CREATE TABLE IF NOT EXISTS memories (
    board TEXT, agent TEXT, session TEXT, memory TEXT NOT NULL,
    PRIMARY KEY (board, agent, session)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS projects (board TEXT, root TEXT, project TEXT NOT NULL, PRIMARY KEY (board, root));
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
)
SomeVerdict = TypeVar("SomeVerdict", bound=Verdict)

_EVERYONE = ""
_IN_LIST = "IN (SELECT value FROM json_each(?))"

_parse = lru_cache(maxsize=4096)(Commitment.model_validate_json)
_parse_project = lru_cache(maxsize=256)(Project.model_validate_json)
_parse_memory = lru_cache(maxsize=256)(Memory.model_validate_json)


class Boards:
    def __init__(self, db: Database) -> None:
        self._db = db

    def __getitem__(self, name: str) -> "StoredBoard":
        return StoredBoard(self._db, name)

    def holding(self, commitment_id: str) -> list[str]:
        query = "SELECT board FROM commitments WHERE id = ? ORDER BY board"
        return [name for (name,) in self._db.execute(query, (commitment_id,))]

    def with_commitments(self) -> list[str]:
        query = "SELECT board FROM heads WHERE EXISTS (SELECT 1 FROM commitments WHERE board = heads.board) ORDER BY 1"
        return [name for (name,) in self._db.execute(query)]

    def open_conflicts(self, names: Iterable[str]) -> int:
        query = f"SELECT count(*) FROM commitment_keys WHERE board {_IN_LIST} AND key = 'contested'"
        return int(self._db.value(query, (json_list(names),)))


class StoredBoard:
    """A `Board` that can also fold a verdict."""

    def __init__(self, db: Database, name: str) -> None:
        self._db, self.name = db, name
        self._delegations = graph = Delegations(db, name)
        self.delegators, self.is_delegate, self.holders = graph.delegators, graph.is_delegate, graph.holders
        self.direct_delegators = graph.direct_delegators
        self.delegates = graph.delegates
        self.outside_links = outside_links.OutsideLinks(db, name)
        self._evidence = stored = evidence.StoredEvidence(db, name)
        self.facts, self.last_report, self.names = stored.facts, stored.last_report, stored.names
        self._policies, self._passes = policies.StoredPolicies(db, name), passes.StoredPasses(db, name)
        self.policies, self.past_calls = self._policies.policies, self._policies.past_calls
        self.get_pass, self.passes_for = self._passes.get, self._passes.for_call
        self.is_yes_used, self.spent = self._passes.is_yes_used, self._passes.spent

    def neighbour(self, name: str) -> "StoredBoard":
        return StoredBoard(self._db, name)

    def fold(self, verdict: Verdict) -> int:
        """Returns the verdict's row in `turns`, by which other read models refer to it."""
        row: int = self._db.value(
            "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (verdict.receipt_id, self.name, verdict.sequence, verdict.agent, verdict.session,
             verdict.parent_receipt_id, verdict.link, verdict.type, verdict.effective_time, verdict.input_hash,
             verdict.prompt_from),
        )  # fmt: skip
        erasure.fold(self._db, row, verdict)
        self._fold_links(verdict)
        self._evidence.fold(row, verdict)
        self._policies.fold(verdict)
        for passing in verdict.passes:
            self._passes.store(passing)
        if verdict.memory is not None:
            memory = (self.name, *verdict.actor, verdict.memory.model_dump_json())
            self._db.execute(
                "INSERT INTO memories VALUES (?1, ?2, ?3, ?4) "
                "ON CONFLICT (board, agent, session) DO UPDATE SET memory = ?4",
                memory,
            )
        if verdict.project is not None:
            project = (self.name, verdict.project.root, verdict.project.model_dump_json())
            self._db.execute(
                "INSERT INTO projects VALUES (?1, ?2, ?3) ON CONFLICT (board, root) DO UPDATE SET project = ?3", project
            )
        for approval in verdict.approvals:
            approvals.Approvals(self._db).store(approval)
        if verdict.loaded:
            self._delegations.add(Actor.of_file(verdict.loaded), Actor.of_session(verdict.session))
        for line in verdict.edited_lines:
            self._db.execute("INSERT INTO edited_lines VALUES (?, ?) ON CONFLICT DO NOTHING", (self.name, line))
        for file in (each.removesuffix(ACCOUNTED_FOR) for each in verdict.edited_lines if each.endswith(ACCOUNTED_FOR)):
            marks = (self.name, file + EDITED, file + ALL_LINES)
            self._db.execute("DELETE FROM edited_lines WHERE board = ? AND line IN (?, ?)", marks)
        for commitment in verdict.commitments:
            self._store(commitment)
        return row

    def upgraded(self, verdict: SomeVerdict) -> SomeVerdict:
        """Version 1 did not mark a pin as confirmed, and kept a commitment's date even if it lay in the future."""
        if verdict.version > 1 or not verdict.commitments:
            return verdict
        return verdict.model_copy(
            update={"commitments": tuple(self._upgraded(each, verdict) for each in verdict.commitments)}
        )

    def _upgraded(self, commitment: Commitment, verdict: Verdict) -> Commitment:
        origin = self.turn(commitment.entitlement.receipt_id)
        kind, time = (origin.type, origin.time) if origin else (verdict.type, verdict.effective_time)
        is_pin = kind == "pin" and commitment.entitlement.source == "human" and commitment.standing == "read"
        standing = "confirmed" if is_pin else commitment.standing
        return commitment.model_copy(update={"standing": standing, "time": min(commitment.time, time)})

    def _fold_links(self, verdict: Verdict) -> None:
        """A delegation counts once both of its turns have arrived, in either order."""
        if verdict.link == "delegation" and verdict.parent_receipt_id:
            if parent := self.turn(verdict.parent_receipt_id):
                self._delegations.add(parent.actor, verdict.actor)
            else:
                self.outside_links.add(verdict, verdict.parent_receipt_id)
        early = (
            "SELECT board, agent, session FROM turns INDEXED BY turns_by_parent "
            "WHERE parent_receipt_id = ? AND link = 'delegation' ORDER BY id"
        )
        for board, *child in self._db.execute(early, (verdict.receipt_id,)):
            self.outside_links.note_parent(verdict, board, Actor(*child))
            if board == self.name:
                self._delegations.add(verdict.actor, Actor(*child))

    def _store(self, commitment: Commitment) -> None:
        ordinal = self._db.value(
            "INSERT INTO commitments VALUES (NULL, ?, ?, ?, ?) ON CONFLICT (id, board) "
            "DO UPDATE SET live = excluded.live, commitment = excluded.commitment RETURNING ordinal",
            (commitment.id, self.name, commitment.live, commitment.model_dump_json()),
        )
        holder = actor_key(commitment.holder) if commitment.holder else _EVERYONE
        if commitment.holder:
            self._delegations.add_holder(commitment.holder)
        self._db.execute("DELETE FROM commitment_keys WHERE ordinal = ?", (ordinal,))
        self._db.execute_many(
            "INSERT INTO commitment_keys VALUES (?, ?, ?, ?, ?)",
            [(self.name, key, holder, component, ordinal) for key, component in index_keys(commitment)],
        )

    @property
    def sequence(self) -> int:
        query = "SELECT sequence FROM turns WHERE board = ? ORDER BY sequence DESC LIMIT 1"
        return self._db.value(query, (self.name,)) or 0

    @property
    def is_held(self) -> bool:
        return erasure.Erasures(self._db).hold(self.name) is not None

    def open_passes(self, limit: int) -> list[Pass]:
        return self._passes.still_open(limit)

    def turn(self, receipt_id: str) -> KnownTurn | None:
        rows = self._db.execute(
            "SELECT agent, session, sequence, type, time, input_hash, parent_receipt_id FROM turns "
            "WHERE receipt_id = ? AND board = ?",
            (receipt_id, self.name),
        )
        return KnownTurn(Actor(*rows[0][:2]), *rows[0][2:]) if rows else None

    def last_receipt_id(self, actor: Actor) -> str | None:
        last: str | None = self._db.value(
            "SELECT receipt_id FROM turns WHERE board = ? AND agent = ? AND session = ? AND type != 'model' "
            "ORDER BY sequence DESC LIMIT 1",
            (self.name, *actor),
        )
        return last

    def last_prompt(self, actor: Actor) -> tuple[int, str] | None:
        rows = self._db.execute(
            "SELECT sequence, receipt_id FROM turns INDEXED BY human_prompts WHERE board = ? AND agent = ? "
            "AND session = ? AND prompt_from IN ('human', 'customer') ORDER BY sequence DESC LIMIT 1",
            (self.name, *actor),
        )
        return next(iter(rows), None)

    def memory(self, actor: Actor) -> Memory:
        query = "SELECT memory FROM memories WHERE board = ? AND agent = ? AND session = ?"
        return self._db.parsed(_parse_memory, self._db.value(query, (self.name, *actor)) or "{}")

    def project(self, root: str) -> Project:
        stored = self._db.value("SELECT project FROM projects WHERE board = ? AND root = ?", (self.name, root))
        return self._db.parsed(_parse_project, stored) if stored else Project(root=root)

    def approval(self, approval_id: str) -> Approval | None:
        found = approvals.Approvals(self._db).get(approval_id)
        return found if found and found.board == self.name else None

    def latest_approval(self, call_key: str) -> Approval | None:
        return approvals.Approvals(self._db).latest(self.name, call_key)

    def agent_edited(self, line: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM edited_lines WHERE board = ? AND line = ?", (self.name, line)))

    def get(self, commitment_id: str) -> Commitment | None:
        return next(iter(self._select("id = ? AND board = ?", commitment_id, self.name)), None)

    def commitments(self, *, live_only: bool = False) -> Iterator[Commitment]:
        return iter(self._select("board = ? AND live IN (1, ?) ORDER BY ordinal", self.name, live_only))

    def count(self, *, live: bool) -> int:
        return int(self._db.value("SELECT count(*) FROM commitments WHERE board = ? AND live = ?", (self.name, live)))

    def ended(self, limit: int) -> list[Commitment]:
        return self._select("board = ? AND live = 0 ORDER BY ordinal DESC LIMIT ?", self.name, limit)

    def find(
        self,
        keys: Iterable[str],
        holders: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]:
        tests = {"key": json_list(keys)}
        if holders is not None:
            tests["holder"] = _holder_list(holders)
        if components is not None:
            tests["component"] = json_list(components)
        return self._indexed(" AND ".join(f"{column} {_IN_LIST}" for column in tests), *tests.values(), limit=limit)

    def find_under(self, prefix: str, holders: Iterable[Actor]) -> list[Commitment]:
        where = f"key >= ? AND key < ? AND holder {_IN_LIST}"
        return self._indexed(where, prefix, prefix + "\U0010ffff", _holder_list(holders))

    def keys_in_use(self, keys: Iterable[str], holders: Iterable[Actor]) -> set[str]:
        rows = self._db.execute(
            "SELECT asked.value FROM json_each(?) asked WHERE EXISTS "
            f"(SELECT 1 FROM commitment_keys WHERE board = ? AND key = asked.value AND holder {_IN_LIST})",
            (json_list(keys), self.name, _holder_list(holders)),
        )
        return {key for (key,) in rows}

    def _indexed(self, where: str, *values: str, limit: int = -1) -> list[Commitment]:
        # The order makes a limit repeatable, and is that of the index, so it costs no sort.
        order = "ORDER BY key, holder, component, ordinal LIMIT ?"
        inner = f"SELECT ordinal FROM commitment_keys WHERE board = ? AND {where} {order}"
        return self._select(f"ordinal IN ({inner}) ORDER BY ordinal", self.name, *values, limit)

    def _select(self, where: str, *values: Any) -> list[Commitment]:
        rows = self._db.execute(f"SELECT commitment FROM commitments WHERE {where}", values)
        return [self._db.parsed(_parse, stored) for (stored,) in rows]


def _holder_list(holders: Iterable[Actor]) -> str:
    return json_list([_EVERYONE, *map(actor_key, holders)])
