"""The calls that wait for a person, and the answers to them."""

import time
from typing import Any, Literal

from pydantic import StrictBool

from scorekeeper.events.approvals import Approval
from scorekeeper.events.errors import BadInput, NotFound, NotPermitted
from scorekeeper.events.inputs import AnswerAsk
from scorekeeper.events.turn import Caller, Lenient, Name
from scorekeeper.projections.scoreboard import doubt_of, source_of
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Operation, Request
from scorekeeper.services.app.operations.writes import carry_out
from scorekeeper.services.app.service import OPERATOR
from scorekeeper.services.app.steps import Steps

MAX_WAIT_SECONDS = 120
_POLL_SECONDS = 0.2


class Answering(Lenient):
    approve: StrictBool
    rule: Literal["keep", "drop"] | None = None
    ran: StrictBool = False
    """The harness asked the person itself and has run the call, so the approval covers no further try."""
    reason: str = ""
    agent: Name = OPERATOR
    """Who answers, where the token does not say."""


def approvals(request: Request) -> dict[str, Any]:
    """The calls that wait for a person's answer, on one `board` or on all."""
    waiting = request.service.waiting_approvals(request.parameters.get("board"))
    return {"approvals": [_shown(request, each) for each in waiting if request.grant.sees(each.board)]}


def approval(request: Request) -> Steps[Any]:
    """One ask, waiting or answered. With `wait`, it first waits up to that many seconds for the answer."""
    deadline = time.monotonic() + request.number("wait", 0, MAX_WAIT_SECONDS)
    while _status(_named(request)) == "waiting" and (left := deadline - time.monotonic()) > 0:
        yield min(left, _POLL_SECONDS)
    return _shown(request, _named(request))


def answer_ask(request: Request) -> Steps[Any]:
    """Let that call run once, or decline it. `rule` also keeps (confirms) or drops the rules that asked."""
    given, asked = door.validate(Answering, request.body), _named(request)
    request.grant.require(agent=asked.agent)
    if (status := _status(asked)) != "waiting":
        raise BadInput(f"{asked.id} is already {status}")
    if asked.approver == "operator" and request.role not in ("operator", "approver"):
        raise NotPermitted(
            f"{asked.id} is a policy's ask, which only an operator's or an approver's credential answers"
        )
    rules = filter(None, map(request.service.views.board(asked.board).get, asked.commitment_ids))
    if given.rule and {bool(each.policy) for each in rules} == {True}:
        raise BadInput("field 'rule': a policy's rule is neither kept nor dropped; apply a new version to change it")
    command = door.validate(AnswerAsk, {"approval_id": asked.id, **given.model_dump(exclude={"agent"})})
    # As a correction, so that the answer follows the ask in the chain, and its author is nobody's delegate.
    caller = Caller(
        board=asked.board, agent=request.author(given.agent), parent_receipt_id=asked.receipt_id, link="correction"
    )
    return carry_out(request, caller, command)


def _named(request: Request) -> Approval:
    known = request.service.views.approvals.get(request.parameters["id"])
    request.service.catch_up(known.board if known else None)
    found = request.service.views.approvals.get(request.parameters["id"])
    if found is None or not request.grant.sees(found.board):
        raise NotFound(f"there is no approval {request.parameters['id']!r}")
    return found


def _status(asked: Approval) -> str:
    return "expired" if asked.status in ("waiting", "approved") and asked.expires_at <= door.now() else asked.status


def _shown(request: Request, asked: Approval) -> dict[str, Any]:
    rules = [
        {
            "id": each.id,
            "claim": each.claim,
            "quote": each.entitlement.quote,
            "scope": each.scope,
            "source": source_of(each),
            "doubt": doubt_of(each),
            "asks": each.asks,
        }
        for each in map(request.service.views.board(asked.board).get, asked.commitment_ids)
        if each
    ]
    return asked.model_dump() | {"approval_id": asked.id, "status": _status(asked), "rules": rules}


OPERATIONS = [
    Operation(approvals, "reader", query=("board",)),
    Operation(approval, "reader", query=("wait",)),
    Operation(answer_ask, "approver", Answering),
]
