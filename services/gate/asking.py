"""Which approval a call that is asked about falls under."""

from collections.abc import Sequence

from scorekeeper.events import ids
from scorekeeper.events.actions import call_key, shortened, summary_of
from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor
from scorekeeper.events.policies import PolicyRule
from scorekeeper.events.times import later_by
from scorekeeper.events.turn import GateRequest
from scorekeeper.projections.board import Board

APPROVAL_SECONDS = 86_400


def approval_for(
    request: GateRequest,
    root: str,
    commitment_ids: tuple[str, ...],
    reason: str,
    board: Board,
    now: str,
    rules: Sequence[PolicyRule],
) -> Approval:
    """The one that is already open for this call, or else a new one that is not on the board yet.

    `rules` are the policies' rules that ask. The strictest says who may answer, and for how long.
    """
    key = call_key(actor := Actor(request.agent, request.session), request.tool)
    latest = board.latest_approval(key)
    if (
        latest
        and latest.expires_at > now
        and set(commitment_ids) <= set(latest.commitment_ids)
        and _still_applies(latest, board)
    ):
        return latest
    return Approval(
        id=ids.approval_id(board.name, key, latest.id if latest else ""),
        board=board.name,
        agent=actor.agent,
        session=actor.session,
        call_key=key,
        tool=request.tool.name,
        summary=summary_of(request.tool, root),
        arguments=shortened(request.tool.input),
        reason=reason,
        commitment_ids=commitment_ids,
        approver="operator" if any(each.approver == "operator" for each in rules) else "user",
        asked_at=now,
        expires_at=later_by(now, min((each.expires_after for each in rules), default=APPROVAL_SECONDS)),
    )


def _still_applies(approval: Approval, board: Board) -> bool:
    """A "no" holds until the human next speaks to the actor, who may have changed their mind."""
    if approval.status == "declined":
        return (board.last_prompt(approval.actor) or (0, ""))[0] < approval.answered_in
    return approval.status in ("waiting", "approved")
