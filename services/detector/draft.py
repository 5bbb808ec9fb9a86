"""The board as one turn has changed it so far. Nothing is written: the verdict carries the changes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from scorekeeper.events import ids
from scorekeeper.events.actions import Call
from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor, Claim, Commitment, Entitlement, Settled, Speaker, Status
from scorekeeper.events.evidence import Fact, Report
from scorekeeper.events.passes import Pass
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.stages import Memory, Op, Reading, Ruling
from scorekeeper.events.turn import PEOPLE, Link
from scorekeeper.projections.board import Board, KnownFact, index_keys
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.services.evidence.record import OpenTurn, Record
from scorekeeper.services.operator_policy.budgets import Ledger
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import spell

Item = TypeVar("Item")

MAX_BYTES = 2 * 2**20
"""Of the commitments and rulings in one verdict, so that its receipt fits in a Kafka record."""


class Ending(NamedTuple):
    status: Status
    by: Speaker | None
    reason: str

    @property
    def note(self) -> str:
        who = f"the {self.by}" if self.by in ("operator", *PEOPLE) else self.by
        return (f"{who}: {self.reason}" if who else self.reason)[:300]


class Draft:
    """It is a `RuleIndex`, so the judge can be asked about it as about a board."""

    def __init__(self, board: Board, reading: Reading, catalogue: Catalogue) -> None:
        self.board, self.reading, self.catalogue = board, reading, catalogue
        self.actor, self.receipt_id = reading.actor, reading.receipt_id
        self.time, self.is_backdated = reading.effective_time, reading.is_backdated
        named = None if reading.parent_receipt_id == self.receipt_id else reading.parent_receipt_id
        lineage = lineage_of(board, self.actor, named, reading.link)
        self.loaded = reading.document.name if reading.document and reading.document.is_file else ""
        self.holders = [*lineage.holders, *([Actor.of_file(self.loaded)] if self.loaded else [])]
        self.parent_receipt_id = named or board.last_receipt_id(self.actor)
        self.link: Link | None = lineage.link or ("continuation" if self.parent_receipt_id else None)
        self.memory = self.remembered = board.memory(self.actor)
        self.project = self.stored_project = board.project(reading.root)
        self.facts: list[KnownFact] = []
        self.spoken_facts: tuple[Fact, ...] = ()
        self.results: list[KnownFact] = []
        """The delegates' replies that this turn received."""
        self.reports: list[Report] = []
        self.relied_on: dict[str, None] = {}
        self._records: dict[tuple[Actor, str], Record] = {}
        self.approvals: dict[str, Approval] = {}
        self.excused_by: dict[int, Approval] = {}
        """By a call's `id()`: the approval that it ran on."""
        self.ledger, self.delegator = Ledger(board), lineage.delegator
        self.policy: PolicyVersion | None = None
        self.kept_calls: dict[int, Call] = {}
        self.rulings: list[Ruling] = []
        self.changed: dict[str, Commitment] = {}
        self.edited_lines = reading.edited_lines
        self._problems = dict.fromkeys([reading.problem])
        self._keys: dict[str, set[tuple[str, str]]] = {}
        self._made = self._bytes = 0

    @property
    def problem(self) -> str:
        return "; ".join(filter(None, self._problems))

    @cached_property
    def sequence(self) -> int:
        return self.board.sequence + 1

    @cached_property
    def _settled(self) -> Settled | None:
        if self.reading.type not in ("resolve", "retract", "confirm", "answer"):
            return None
        return Settled(by=self.reading.by, at=self.time, receipt_id=self.receipt_id)

    def record(self, actor: Actor | None = None, root: str | None = None) -> Record:
        """The facts so far, as this turn's actor in its project may rely on them, or as another may."""
        actor, root = key = actor or self.actor, self.reading.root if root is None else root
        if key not in self._records:
            is_own = actor == self.actor
            prompted_in = self.sequence if is_own and self.reading.prompt_from in PEOPLE else 0
            turn = OpenTurn(self.facts, self.reading.names if is_own else "", prompted_in)
            self._records[key] = Record(
                self.board, actor, root, turn._replace(until=self.time) if self.is_backdated else turn
            )
        return self._records[key]

    def rely_on(self, receipt_ids: Iterable[str]) -> None:
        self.relied_on |= dict.fromkeys(each for each in receipt_ids if each != self.receipt_id)

    def report(self, problem: str) -> None:
        self._problems[problem] = None

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """For a loop that changes the board. It ends early once the verdict is full, and the receipt says so."""
        for item in items:
            if self._bytes > MAX_BYTES:
                self.report(f"only its first {MAX_BYTES // 2**20} MiB of changes were made; send it again for the rest")
                return
            yield item

    def predates(self, commitment: Commitment) -> bool:
        """Only a turn that its harness dated back can. For the others, the order of the log decides."""
        return self.is_backdated and self.time < commitment.time

    def briefed_by(self, receipt_id: str) -> Actor | str | None:
        """Who sent the brief in that turn of this actor's. If that is not known, an id that equals no other sender."""
        turn = self.board.turn(receipt_id)
        parent_id = turn.parent_receipt_id if turn else self.parent_receipt_id
        parent = self.board.turn(parent_id) if parent_id else None
        if parent_id and not (parent and parent.actor == self.actor):
            return parent.actor if parent else parent_id
        senders = self.board.direct_delegators(self.actor)
        return receipt_id if len(senders) > 1 else next(iter(senders), None)

    def get(self, commitment_id: str) -> Commitment | None:
        return self.changed.get(commitment_id) or self.board.get(commitment_id)

    def find(
        self,
        keys: Iterable[str],
        holders: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]:
        if not (keys := list(keys)):
            return []
        parts, actors = None if components is None else list(components), None if holders is None else list(holders)
        # Those that this turn has changed are replaced below, and must not use up the limit.
        stored = self.board.find(keys, actors, parts, limit if limit < 0 else limit + len(self.changed))
        if not self.changed:
            return stored
        wanted = set(keys)
        own = {
            each.id: each
            for each in self._reaching(actors)
            if any(key in wanted and (parts is None or part in parts) for key, part in self._keys[each.id])
        }
        found = {each.id: each for each in stored if each.id in own or each.id not in self.changed} | own
        return list(found.values())[: None if limit < 0 else limit]

    def find_under(self, prefix: str, holders: Iterable[Actor]) -> list[Commitment]:
        actors = list(holders)
        stored = [each for each in self.board.find_under(prefix, actors) if each.id not in self.changed]
        own = (each for each in self._reaching(actors) if any(key.startswith(prefix) for key, _ in self._keys[each.id]))
        return [*stored, *own]

    def keys_in_use(self, keys: Iterable[str], holders: Iterable[Actor]) -> set[str]:
        wanted = set(keys)
        return self.board.keys_in_use(wanted, holders) | {
            key for own in self._keys.values() for key, _ in own if key in wanted
        }

    def related(self, keys: Iterable[str], components: Iterable[str] | None = None) -> list[Commitment]:
        """The commitments under `keys` that bind this actor."""
        return self.find(keys, self.holders, components)

    def _reaching(self, holders: list[Actor] | None) -> list[Commitment]:
        return [each for each in self.changed.values() if holders is None or each.holder in (None, *holders)]

    def next_id(self) -> str:
        self._made += 1
        return ids.commitment_id(self.receipt_id, self._made)

    def commit(self, claim: Claim, **fields: Any) -> Commitment:
        document = self.reading.document
        entitlement = Entitlement(
            source=claim.speaker,
            quote=claim.evidence if claim.speaker == "evidence" else claim.quote,
            receipt_id=self.receipt_id,
            document=document.name if document and claim.line else "",
            line=claim.line,
        )
        made: dict[str, Any] = {
            "id": self.next_id(),
            "claim": claim.text,
            "kind": claim.kind,
            "standing": claim.standing if claim.rules else "noted",
            "doubt": claim.doubt,
            "scope": claim.scope or (*spell(claim.rules), *(f"topic:{topic}" for topic in claim.topics)),
            "rules": claim.rules,
            "agent": self.actor.agent,
            "session": self.actor.session,
            "reach": claim.reach,
            "duration": claim.duration,
            "paths": claim.paths,
            "entitlement": entitlement,
            "line_number": claim.line_number,
            "time": self.time,
            "receipt_id": self.receipt_id,
        }
        made |= fields
        if self.loaded and claim.line and made["reach"] == "board":
            made["reach"] = "sessions"
        return self.put(Commitment(**made))

    def put(self, commitment: Commitment, **changes: Any) -> Commitment:
        commitment = commitment.model_copy(update=changes) if changes else commitment
        self.changed[commitment.id], self._keys[commitment.id] = commitment, index_keys(commitment)
        self._bytes += len(commitment.model_dump_json().encode())
        return commitment

    def stand_by(self, commitment: Commitment, **changes: Any) -> Commitment:
        """The human upholds it now, so no history from before now may change it."""
        current = self.get(commitment.id) or commitment
        return self.put(current, time=max(current.time, self.time), settled=self._settled or current.settled, **changes)

    def put_approval(self, approval: Approval, **changes: Any) -> None:
        self.approvals[approval.id] = approval.model_copy(update=changes)

    def put_pass(self, passing: Pass) -> None:
        self.ledger.put(passing)
        self._bytes += len(passing.model_dump_json())

    def rule(
        self,
        op: Op,
        commitment: Commitment | None,
        against: Iterable[Commitment] = (),
        *,
        reason: str = "",
        quote: str = "",
        approval_id: str | None = None,
        calls: tuple[int, ...] = (),
    ) -> None:
        self.rulings.append(
            Ruling(
                op=op,
                commitment_id=commitment and commitment.id,
                claim=commitment.claim if commitment else "",
                against=tuple(dict.fromkeys(each.id for each in against)),
                reason=reason,
                quote=quote,
                approval_id=approval_id,
                calls=calls,
            )
        )
        self._bytes += len(self.rulings[-1].model_dump_json().encode())

    def challengers(self, incumbent: Commitment) -> list[Commitment]:
        return self.find([f"against:{incumbent.id}"]) if incumbent.status == "conflicted" else []

    def end(self, commitment: Commitment, ending: Ending, successor: Commitment | None = None) -> None:
        """A conflict ends with either of its sides."""
        current = self.get(commitment.id) or commitment
        if not current.live:
            return
        challengers = self.challengers(current)
        self.put(
            current,
            status=ending.status,
            ended_by=ending.by,
            note=ending.note,
            superseded_by=successor and successor.id,
            settled=self._settled,
        )
        for challenger in self.each(challengers):
            self.end(challenger, ending._replace(status="superseded" if successor else "retracted"), successor)
        self.release(current.conflicts_with)

    def release(self, incumbent_ids: Iterable[str]) -> None:
        """Those that have no challenger left are in no conflict."""
        for incumbent in filter(None, map(self.get, incumbent_ids)):
            if incumbent.status == "conflicted" and not self.find([f"against:{incumbent.id}"], limit=1):
                self.put(incumbent, status="active")

    def remember(self, **changes: Any) -> None:
        if not changes.items() <= self.memory.__dict__.items():
            self.memory = Memory(**self.memory.__dict__ | changes)
