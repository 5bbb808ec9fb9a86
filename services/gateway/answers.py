"""The shape of each operation's answer, for the OpenAPI document. The tests hold real answers to these."""

from typing import Any, Literal

from pydantic import BaseModel

from scorekeeper.events.approvals import Approval, ApprovalStatus
from scorekeeper.events.commitment import Commitment
from scorekeeper.events.credentials import AccessRole
from scorekeeper.events.policies import Policy, PolicyVersion
from scorekeeper.events.stages import Op, Receipt, Ruling
from scorekeeper.projections.explanations import ExplainedItem, ExplainedRule
from scorekeeper.projections.storage.inbox import Kind
from scorekeeper.services.app.operations.tokens import ListedToken
from scorekeeper.services.gate import Answer


class Error(BaseModel):
    error: str


class Stored(BaseModel):
    receipt_id: str


class Pending(BaseModel):
    """`receipts` for turns, and `receipt_id` for anything else."""

    cause: str
    receipts: list[Stored] = []
    receipt_id: str = ""


class StoredTurns(BaseModel):
    """Whole receipts with `wait=true`."""

    receipts: list[Receipt | Stored]


class AskedRule(BaseModel):
    id: str
    claim: str
    quote: str
    scope: list[str]
    source: str
    doubt: str
    asks: bool


class Ask(Approval):
    approval_id: str
    status: ApprovalStatus | Literal["expired"]  # type: ignore[assignment]
    rules: list[AskedRule]


class Asks(BaseModel):
    approvals: list[Ask]


class BoardSummary(BaseModel):
    board: str
    sequence: int
    commitments: int
    conflicts: int
    halted: str | None
    held: bool = False


class Boards(BaseModel):
    boards: list[BoardSummary]
    role: AccessRole


class Board(BaseModel):
    board: str
    sequence: int
    halted: str | None
    commitments: list[Commitment]


class Score(BaseModel):
    agent: str
    turns: int
    commitments: int
    conflicts: int
    unbacked: int
    denials: int
    reports: int
    supported: int
    contradicted: int


class Scores(BaseModel):
    agents: list[Score]


class Digest(BaseModel):
    digest: str


class Findings(BaseModel):
    receipts: list[Receipt]
    sequence: int


class Rehearsal(BaseModel):
    rulings: list[Ruling]
    problem: str


class Receipts(BaseModel):
    receipts: list[Receipt]
    next: int | None


class Chain(BaseModel):
    ancestors: list[Receipt]
    descendants: list[Receipt]
    missing_parent: str | None
    cycle: bool
    next_page: int | None


class Why(BaseModel):
    steps: list[Receipt]
    hole: str | None
    commitments: list[Commitment]
    sources: list[Receipt]


class Policies(BaseModel):
    policies: list[PolicyVersion]


class Page(BaseModel):
    more: bool
    """Whether the next `page` has any."""


class CountedPage(Page):
    total: int


class Status(BaseModel):
    name: str
    role: AccessRole
    revision: int
    open: int
    halted: int


class InboxGroup(Page):
    kind: Kind
    subject: str
    size: int
    items: list[ExplainedItem]


class Inbox(Page):
    groups: list[InboxGroup]
    totals: dict[str, int]


class InboxItems(Page):
    items: list[ExplainedItem]
    unindexed: int


class Found(Page):
    receipts: list[Receipt]
    unindexed: int


class DayOfFindings(BaseModel):
    day: str
    op: Op
    findings: int


class BudgetUse(BaseModel):
    policy: str
    rule: str
    claim: str
    limit: float
    per: str | None
    by: str | None
    used: float


class Fleet(CountedPage, Scores):
    days: list[DayOfFindings]
    budgets: list[BudgetUse]


class BoardCounts(BaseModel):
    board: str
    sequence: int
    halted: str | None
    open: int
    findings: int


class FleetBoards(CountedPage):
    boards: list[BoardCounts]


class Summary(BoardCounts, CountedPage, Scores):
    head: int
    time: str | None
    in_force: int
    enforced: int
    items: list[ExplainedItem]


class Rules(CountedPage):
    rules: list[ExplainedRule]
    parts: dict[str, int]


class Conversation(BaseModel):
    receipts: list[Receipt]
    earlier: str | None
    later: str | None
    items: list[ExplainedItem]


class AffectedAgent(BaseModel):
    agent: str
    turns: int


class Reliant(BaseModel):
    receipt_id: str
    agent: str
    excerpt: str
    then: list[str]


class Impact(BaseModel):
    agents: list[AffectedAgent]
    files: list[str]
    relied_on_by: list[Reliant]
    truncated: bool


class Verification(BaseModel):
    reached: int
    """The last sequence that verified."""
    head: int
    fault: str | None
    halted: str | None


class VersionSummary(BaseModel):
    number: int
    applied_by: str
    applied_at: str
    receipt_id: str
    mode: str
    rules: int


class PolicyVersions(BaseModel):
    versions: list[VersionSummary]
    number: int
    text: str
    rules: list[ExplainedRule]


class PolicyRehearsal(BaseModel):
    """`rules` and `changes` are as `scorekeeper policy rehearse --json` prints them."""

    calls: int
    changed: int
    rules: list[dict[str, Any]]
    changes: list[dict[str, Any]]


class MadeToken(BaseModel):
    name: str
    token: str
    receipt_id: str
    pending: str | None


class Tokens(BaseModel):
    tokens: list[ListedToken]


class Erasure(BaseModel):
    receipt: Receipt
    remains: list[str]


ANSWERS: dict[str, type[BaseModel]] = {
    **dict.fromkeys(
        ["pin", "challenge", "withdraw", "retract", "confirm", "resolve", "answer_ask", "receipt"], Receipt
    ),
    **dict.fromkeys(["apply_policy", "remove_policy", "revoke_token", "hold", "release"], Receipt),
    "erase": Erasure,
    "create_token": MadeToken,
    "tokens": Tokens,
    "policies": Policies,
    "policy": PolicyVersion,
    "post_turns": StoredTurns,
    "gate": Answer,
    "post_finding": Stored,
    "approvals": Asks,
    "approval": Ask,
    "rehearse": Rehearsal,
    "boards": Boards,
    "board": Board,
    "agents": Scores,
    "digest": Digest,
    "findings": Findings,
    "receipts": Receipts,
    "chain": Chain,
    "why": Why,
    "conversation": Conversation,
    "impact": Impact,
    "verification": Verification,
    "summary": Summary,
    "rules": Rules,
    "status": Status,
    "inbox": Inbox,
    "inbox_items": InboxItems,
    "search": Found,
    "fleet": Fleet,
    "fleet_boards": FleetBoards,
    "policy_versions": PolicyVersions,
    "check_policy": Policy,
    "rehearse_policy": PolicyRehearsal,
}

ALWAYS_PRESENT = {
    "Answer": "reason commitment_ids",
    "Ask": "arguments",
    "Receipt": "version parent_receipt_id link prompt_from excerpt rulings commitments files unknown problem",
    "Ruling": "commitment_id claim against reason quote",
    "Commitment": "kind status scope rules challenged note",
}
"""Fields that have a default, but that every release has written. Later ones are missing from older receipts."""
