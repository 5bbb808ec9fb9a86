"""The shape of each operation's answer, for the OpenAPI document. The tests hold real answers to these."""

from typing import Literal

from pydantic import BaseModel

from scorekeeper.events.approvals import Approval, ApprovalStatus
from scorekeeper.events.commitment import Commitment
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.stages import Receipt, Ruling
from scorekeeper.services.config.tokens import AccessRole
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


ANSWERS: dict[str, type[BaseModel]] = {
    **dict.fromkeys(
        ["pin", "challenge", "withdraw", "retract", "confirm", "resolve", "answer_ask", "receipt"], Receipt
    ),
    **dict.fromkeys(["apply_policy", "remove_policy"], Receipt),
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
}

ALWAYS_PRESENT = {
    "Answer": "reason commitment_ids",
    "Ask": "arguments",
    "Receipt": "version parent_receipt_id link prompt_from excerpt rulings commitments files unknown problem",
    "Ruling": "commitment_id claim against reason quote",
    "Commitment": "kind status scope rules challenged note",
}
"""Fields that have a default, but that every release has written. Later ones are missing from older receipts."""
