"""What the detector, the gate and the renderings may ask of a board, and the keys that its commitments are indexed by.

`storage/boards.py` implements it. Every question is answered by index, so none costs more as a board grows.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self

from scorekeeper.events.actions import Call
from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor, Commitment
from scorekeeper.events.evidence import Fact, FactKind, Report
from scorekeeper.events.json_values import dumped
from scorekeeper.events.passes import Pass, PassStatus
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.stages import Header, Memory, Project

_AUTHORITY = {"operator": 0, "human": 0, "instructions": 1, "brief": 2, "customer": 2}
INHERITED = "inherited"
"""The key of the copies from other boards."""
_LEAST_AUTHORITY = 3
RANKS = range(3 * _LEAST_AUTHORITY + 3)


class KnownTurn(NamedTuple):
    actor: Actor
    sequence: int
    type: str
    time: str
    """Its effective time."""
    input_hash: str
    parent_receipt_id: str | None


class OutsideLink(NamedTuple):
    """A delegation from a turn on another board."""

    parent_receipt_id: str
    credential: str
    """The one that named that parent."""
    recorded_at: str


class OutsideLinks(Protocol):
    def exist(self) -> bool: ...

    def of(self, actor: Actor) -> list[OutsideLink]: ...

    def board_of(self, receipt_id: str) -> str | None: ...


class Moment(NamedTuple):
    """Orders facts. Time comes first, because an imported history may join the log after later turns."""

    time: str
    sequence: int
    call: int = 0
    """The call's place in its turn, from 1. The facts of a prompt or a reply have 0."""
    ordinal: int = 0


class KnownFact(NamedTuple):
    moment: Moment
    actor: Actor
    root: str
    receipt_id: str
    call: str
    """The summary of the call that showed it."""
    fact: Fact

    def is_after(self, other: "KnownFact") -> bool:
        """Whether it comes from a later call."""
        return self.moment[:3] > other.moment[:3]


def facts_in(header: Header, sequence: int, root: str, number: int, call: Call) -> list[KnownFact]:
    """Those of a turn's call with that number."""
    actor, time = header.actor, header.effective_time
    return [
        KnownFact(Moment(time, sequence, number, ordinal), actor, root, header.receipt_id, call.summary, fact)
        for ordinal, fact in enumerate(call.facts)
    ]


class FactQuery(NamedTuple):
    """Facts of one kind: those with `key` if it is set, or else `actor`'s if it is set, or else those in `root`."""

    kind: FactKind
    root: str = ""
    actor: Actor | None = None
    key: str = ""
    after: Moment = Moment("", 0)
    until: str = "9999"
    limit: int = 100


class PastCall(NamedTuple):
    """A recorded call, for policies' conditions."""

    tool: str
    json: str
    """All of it but its result."""
    result: str | None

    @classmethod
    def of(cls, call: Call, agent: str) -> Self:
        fields = {"tool": call.tool, "args": call.arguments, "failed": call.failed, "agent": agent}
        return cls(call.tool, dumped(fields), call.result)


def rule_keys(commitment: Commitment) -> Iterator[tuple[str, str]]:
    # The human's board-wide grants add up, so they are looked up by path. Any other grant must hold by itself.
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
    if entitlement.line and commitment.rules and (commitment.standing == "confirmed" or commitment.ended_by == "human"):
        names.append(answer_key(entitlement.quote))
    if not commitment.live:
        return {(name, "") for name in names}
    if commitment.policy:  # Nothing that is said on the board is to meet it.
        return {(f"rank:{rank(commitment)}", ""), (f"policy:{commitment.policy.name}", "")}
    names += [claim_key(commitment.claim), *(tag for tag in commitment.scope if tag.startswith("topic:"))]
    if not commitment.conflicts_with:
        names.append(f"rank:{rank(commitment)}")
    if commitment.status == "conflicted" and not commitment.conflicts_with:
        names.append("contested")
    names += [f"against:{incumbent}" for incumbent in commitment.conflicts_with]
    if commitment.inherited_from or entitlement.document:  # A copy does not follow a file on this board.
        names.append(INHERITED if commitment.inherited_from else f"document:{entitlement.document}")
    if commitment.duration != "standing":
        names.append(f"duration:{commitment.duration}")
    if commitment.challenged:
        names.append("challenged")
    if commitment.report:
        names.append(f"report:{commitment.report.kind}:{commitment.report.root}")
    keys = {(name, "") for name in names}
    if commitment.enforced:
        keys.add((f"standing:{commitment.standing}", ""))
        keys.update(rule_keys(commitment))
    if commitment.enforced and commitment.standing == "plain":
        keys.update((f"plain:{topic}", "") for rule in commitment.rules for topic in rule.topics)
    return keys


def rank(commitment: Commitment) -> int:
    """One of RANKS, most pressing first: by authority, and within that choices, then other rules, then the rest."""
    authority = _AUTHORITY.get(commitment.entitlement.source, _LEAST_AUTHORITY)
    if any(rule.mode == "choose" and not rule.component for rule in commitment.rules):
        return 3 * authority
    return 3 * authority + (1 if commitment.rules or commitment.challenged else 2)


def claim_key(claim: str) -> str:
    return "claim:" + " ".join(claim.casefold().split()).rstrip(".!")


def answer_key(quote: str) -> str:
    """Finds the instructions in these words that a person has kept or dropped, whatever their markup."""
    return "answered:" + " ".join(re.findall(r"[^\W_]+", quote.casefold()))


class RuleIndex(Protocol):
    """Finds commitments by their `index_keys`, oldest first.

    `holders` narrows a search to the commitments that reach the whole board or are held by one of those actors.
    """

    def find(
        self,
        keys: Iterable[str],
        holders: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]:
        """`components` narrows it to those indexed under one of them, where "" stands for the whole project."""

    def find_under(self, prefix: str, holders: Iterable[Actor]) -> list[Commitment]:
        """Like `find`, for every key that starts with `prefix`: the rules inside a folder, say."""

    def keys_in_use(self, keys: Iterable[str], holders: Iterable[Actor]) -> set[str]:
        """Those of `keys` under which `find` would find something."""


class Board(RuleIndex, Protocol):
    name: str

    @property
    def sequence(self) -> int:
        """The sequence of the last verdict folded, or 0."""

    def turn(self, receipt_id: str) -> KnownTurn | None: ...

    def last_receipt_id(self, actor: Actor) -> str | None:
        """The actor's latest input. Model answers are left out, since they trail behind the conversation."""

    def last_prompt(self, actor: Actor) -> tuple[int, str] | None:
        """The sequence and receipt id of the human's latest prompt to the actor."""

    def memory(self, actor: Actor) -> Memory: ...

    def project(self, root: str) -> Project: ...

    def facts(self, query: FactQuery) -> list[KnownFact]:
        """Newest first."""

    def last_report(self, actor: Actor, topic: str) -> tuple[int, str, Report] | None:
        """The sequence and receipt id of the actor's latest report on a topic, and the report."""

    def names(self, actor: Actor) -> bytes:
        """The set of names that its tool calls have held. See `events/names.py`."""

    def delegates(self, actor: Actor, limit: int) -> list[Actor]:
        """The actors below this one, nearest first."""

    def approval(self, approval_id: str) -> Approval | None: ...

    def latest_approval(self, call_key: str) -> Approval | None: ...

    def policies(self) -> list[PolicyVersion]:
        """The last version of each policy in this board's log, by name. See `projections/policies.py`."""

    def past_calls(self, tools: Collection[str] | None, limit: int) -> list[PastCall]:
        """The latest calls of those tools or of any, oldest first."""

    def get_pass(self, pass_id: str) -> Pass | None: ...

    def passes_for(self, call_key: str, status: PassStatus) -> list[Pass]:
        """Oldest first."""

    def open_passes(self, limit: int) -> list[Pass]:
        """The latest grants whose calls have not been recorded, oldest first."""

    @property
    def is_held(self) -> bool:
        """Whether a hold keeps it from being erased."""

    def is_yes_used(self, receipt_id: str) -> bool: ...

    def spent(self, count: str, period: tuple[str, str] | None) -> int:
        """The sum of a count's charges: ever, or after one time and up to another."""

    @property
    def outside_links(self) -> OutsideLinks:
        """Like `neighbour`, this is not for the detector."""

    def neighbour(self, name: str) -> "Board":
        """Another board. It is not for the detector, whose verdicts must not depend on another board's timing."""

    def agent_edited(self, line: str) -> bool:
        """Whether an agent put this line into an instruction file, or took it out."""

    def delegators(self, actor: Actor) -> Iterator[Actor]:
        """Every actor above this one by delegation links, nearest first."""

    def direct_delegators(self, actor: Actor) -> list[Actor]: ...

    def is_delegate(self, actor: Actor, of: Actor) -> bool:
        """Whether the actor is below the other, at any depth."""

    def holders(self, actor: Actor) -> list[Actor]:
        """The actor, and each actor or file above it that has held a commitment. See `Commitment.holder`."""

    def get(self, commitment_id: str) -> Commitment | None: ...

    def commitments(self, *, live_only: bool = False) -> Iterator[Commitment]:
        """Oldest first."""

    def count(self, *, live: bool) -> int: ...

    def ended(self, limit: int) -> list[Commitment]:
        """The commitments that no longer stand, newest first."""


def ranked(board: Board, limit: int, holders: Sequence[Actor] | None = None) -> list[Commitment]:
    """Live commitments by priority, without challengers. Within a rank, oldest first: later work rests on them."""
    found: list[Commitment] = []
    for each in RANKS:
        found += board.find([f"rank:{each}"], holders, limit=limit - len(found))
    return found
