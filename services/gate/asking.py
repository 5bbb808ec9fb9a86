"""Which approval a call that is asked about falls under."""

from typing import Any

from scorekeeper.events import ids
from scorekeeper.events.actions import call_key, summary_of
from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor
from scorekeeper.events.json_values import dumped
from scorekeeper.events.times import later_by
from scorekeeper.events.turn import GateRequest
from scorekeeper.projections.board import Board

APPROVAL_SECONDS = 86_400
_MAX_ARGUMENTS = 50
_ARGUMENT_CHARACTERS = 2000


def approval_for(
    request: GateRequest, root: str, commitment_ids: tuple[str, ...], reason: str, board: Board, now: str
) -> Approval:
    """The one that is already open for this call, or else a new one that is not on the board yet."""
    key = call_key(actor := Actor(request.agent, request.session), request.tool)
    latest = board.latest_approval(key)
    if (
        latest
        and latest.expires_at > now
        and set(commitment_ids) <= set(latest.commitment_ids)
        and _holds(latest, board)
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
        arguments=_shortened(request.tool.input),
        reason=reason,
        commitment_ids=commitment_ids,
        asked_at=now,
        expires_at=later_by(now, APPROVAL_SECONDS),
    )


def _holds(approval: Approval, board: Board) -> bool:
    """A "no" holds until the human next speaks to the actor, who may have changed their mind."""
    if approval.status == "declined":
        return (board.last_prompt(approval.actor) or (0, ""))[0] < approval.answered_in
    return approval.status in ("waiting", "approved")


def _shortened(arguments: dict[str, Any]) -> dict[str, Any]:
    shown = {name: _shortened_value(value) for name, value in list(arguments.items())[:_MAX_ARGUMENTS]}
    return shown | ({"[cut]": f"{len(arguments) - len(shown)} more arguments"} if len(arguments) > len(shown) else {})


def _shortened_value(value: Any) -> Any:
    text = value if isinstance(value, str) else dumped(value)
    cut = len(text) - _ARGUMENT_CHARACTERS
    return f"{text[:_ARGUMENT_CHARACTERS]} [cut: {cut} characters]" if cut > 0 else value
