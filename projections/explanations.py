"""Rules and inbox items with all that a person needs to judge them."""

from typing import Literal

from pydantic import BaseModel

from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Commitment
from scorekeeper.events.policies import POLICY_BOARD, Then
from scorekeeper.events.stages import Op, Receipt
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.scoreboard import doubt_of, source_of
from scorekeeper.projections.storage.inbox import Item, Kind

Enforcement = Then | Literal["permit", "observe", "none"]
Outcome = Literal["approved", "declined", "expired", "accepted", "adopted", "rule kept", "supported", "ended"]


class ExplainedRule(BaseModel):
    commitment: Commitment
    source: str
    enforcement: Enforcement
    """What the gate does with a call that breaks it."""
    doubt: str
    fired: dict[str, int] = {}
    """By ruling. Given only in lists of rules."""


class Closing(BaseModel):
    outcome: Outcome
    at: str
    by: str = ""
    reason: str = ""
    receipt_id: str | None = None


class ExplainedItem(BaseModel):
    id: int
    kind: Kind
    board: str
    agent: str
    receipt_id: str
    time: str
    count: int
    quote: str
    reason: str
    said: Commitment | None
    """The challenger, or the claim with nothing behind it."""
    rules: list[ExplainedRule]
    approval: Approval | None
    closing: Closing | None


def explain_rule(commitment: Commitment) -> ExplainedRule:
    doubt = doubt_of(commitment) if commitment.asks else ""
    return ExplainedRule(
        commitment=commitment, source=source_of(commitment), enforcement=_enforcement(commitment), doubt=doubt
    )


def _enforcement(commitment: Commitment) -> Enforcement:
    if commitment.policy and commitment.live:
        return commitment.policy.then if commitment.enforced else "observe"
    if not (commitment.enforced and commitment.rules):
        return "none"
    return "permit" if all(each.mode == "permit" for each in commitment.rules) else "ask" if commitment.asks else "deny"


def explain_item(views: ReadModels, item: Item, now: str, sequence: int | None = None) -> ExplainedItem:
    """With `sequence`, as it stood after that receipt of its board."""
    board, ruling = views.board(item.board), item.ruling

    def find(commitment_id: str) -> Commitment | None:
        then = None if sequence is None else views.timeline(item.board).version_at(commitment_id, sequence)
        return then or board.get(commitment_id) or views.board(POLICY_BOARD).get(commitment_id)

    said = find(ruling.commitment_id) if ruling.commitment_id else None
    if sequence is not None:
        item = item._replace(count=sum(views.tallies.firings(said.id, item.board, sequence).values()) if said else 1)
    against = said.conflicts_with if said and said.conflicts_with else ruling.against
    return ExplainedItem(
        **{name: value for name, value in item._asdict().items() if name in ExplainedItem.model_fields},
        quote=ruling.quote or ruling.claim,
        reason=ruling.reason,
        said=said,
        rules=[explain_rule(each) for each in map(find, against) if each],
        approval=views.approvals.get(ruling.approval_id) if ruling.approval_id else None,
        closing=_closing(views, item) if sequence is None and item.closed_at <= now else None,
    )


def _closing(views: ReadModels, item: Item) -> Closing:
    if item.closed_in is None:
        return Closing(outcome="expired", at=item.closed_at)
    receipt = views.history.receipt(item.closed_in)
    is_turn = receipt.type == "turn"
    speaker = f"the {receipt.prompt_from}" if receipt.prompt_from in ("human", "customer") else receipt.agent
    return Closing(
        outcome=_outcome(item, receipt),
        at=item.closed_at,
        by=speaker if is_turn else receipt.by,
        reason=receipt.excerpt if is_turn else next((each.reason for each in receipt.rulings), ""),
        receipt_id=receipt.receipt_id,
    )


def _outcome(item: Item, receipt: Receipt) -> Outcome:
    for ruling in receipt.rulings:
        if item.kind == "ask" and ruling.approval_id == item.ruling.approval_id:
            return "approved" if ruling.op == Op.APPROVE else "declined"
        if ruling.op == Op.APPROVE and item.kind == "conflict" and ruling.commitment_id == item.ruling.commitment_id:
            return "accepted"
        if ruling.op == Op.SUPPORT and (
            item.ruling.commitment_id in ruling.against or ruling.commitment_id in item.ruling.against
        ):
            return "rule kept"
    if any(each.id == item.ruling.commitment_id and each.live for each in receipt.commitments):
        return "adopted" if item.kind == "conflict" else "supported"
    return "ended"
