"""What the client takes and returns. Receipts and commitments are the stored JSON; these are its main fields."""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

Speaker = Literal["human", "customer", "instructions", "agent", "automatic"]


class ToolUse(TypedDict):
    name: str
    input: dict[str, Any]
    output: NotRequired[str]
    failed: NotRequired[bool]


class Ruling(TypedDict):
    op: str
    commitment_id: str | None
    claim: str
    against: list[str]
    reason: str
    quote: str


class Commitment(TypedDict):
    id: str
    claim: str
    kind: str
    status: str
    standing: str
    scope: list[str]
    agent: str
    entitlement: dict[str, str]


class Receipt(TypedDict):
    receipt_id: str
    parent_receipt_id: str | None
    board: str
    agent: str
    sequence: int
    rulings: list[Ruling]
    commitments: list[Commitment]
    relied_on: list[str]
    problem: str


class Approval(TypedDict):
    id: str
    status: str
    board: str
    agent: str
    session: str
    tool: str
    summary: str
    arguments: dict[str, Any]
    reason: str
    commitment_ids: list[str]
    approver: str
    expires_at: str


class _DecisionTuple(NamedTuple):
    decision: Literal["allow", "warn", "deny"]
    reason: str
    commitment_ids: list[str]


class Decision(_DecisionTuple):
    """It unpacks to three values, as in release 0.1.0, so `approval_id` is a plain attribute."""

    decision: Literal["allow", "warn", "deny"]
    reason: str
    commitment_ids: list[str]
    approval_id: str | None = None
    """Set if the denial is an ask. Once a person has approved it, the same call passes the gate, once."""

    @property
    def allowed(self) -> bool:
        return self.decision != "deny"
