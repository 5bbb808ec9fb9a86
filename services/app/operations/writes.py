"""The operations that put something on a board."""

from typing import Any

import orjson

from scorekeeper.events.commitment import Kind
from scorekeeper.events.errors import BadInput, NotPermitted, TooLarge
from scorekeeper.events.inputs import Challenge, Command, Confirm, GateFinding, Pin, PinReach, Resolve, Retract
from scorekeeper.events.stages import Entry, Role
from scorekeeper.events.turn import Caller, GateRequest, Instant, Name, Turn
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Accepted, Operation, Request
from scorekeeper.services.app.service import OPERATOR, WAIT_SECONDS
from scorekeeper.services.app.steps import Steps

MAX_TURNS_IN_A_REQUEST = 10_000
_TURNS_IN_A_STEP = 32
"""Other boards' requests run between steps."""


class Commanding(Caller):
    agent: Name = OPERATOR
    reason: str = ""


class Pinning(Commanding):
    claim: str
    kind: Kind = "decision"
    scope: tuple[str, ...] = ()
    reach: PinReach = "board"
    replaces: str | None = None
    locked: bool = False


class Resolving(Commanding):
    keep: str
    once: bool = False


class LateFinding(Caller):
    turn_id: Name
    time: Instant
    finding: GateFinding


def post_turns(request: Request) -> Steps[Any]:
    """Store a turn or an array of turns: all of them or none. With `wait=true`, answer with whole receipts."""
    given = request.body if isinstance(request.body, list) else [request.body]
    if len(given) > MAX_TURNS_IN_A_REQUEST:
        raise TooLarge(f"a request may hold at most {MAX_TURNS_IN_A_REQUEST} turns")
    entries = []
    for index, each in enumerate(given, 1):
        if index % _TURNS_IN_A_STEP == 0:
            yield 0
        entries.append(_admitted(each, f"turn {index}: " if isinstance(request.body, list) else "", request))
    yield from request.service.backlog.wait_for_room({entry.board for entry in entries})
    request.service.submit(entries, all_or_none=True)
    named = {"receipts": [{"receipt_id": entry.receipt_id} for entry in entries]}
    if request.parameters.get("wait", "false").lower() not in ("true", "1", "yes"):
        return named
    if cause := (yield from request.service.wait_for(entries, request.number("timeout", int(WAIT_SECONDS), 120))):
        return Accepted(named, cause)
    return {"receipts": [_receipt(request, entry) for entry in entries]}


def pin(request: Request) -> Steps[Any]:
    """Record a commitment: the human's, the operator's if it is locked, or an agent's own if sent by its token."""
    given = request.parsed(Pinning)
    command = door.validate(Pin, given.model_dump(include=set(Pin.model_fields)))
    return carry_out(request, given, command)


def retract(request: Request) -> Steps[Any]:
    """End a commitment. A harness may drop a rule that asks; any other commitment needs an operator."""
    named = request.service.board(request.board).get(request.parameters["id"])
    if not (named and named.asks):
        request.grant.require("operator")
    return _about(request, Retract, request.role)


def confirm(request: Request) -> Steps[Any]:
    """Vouch for a rule that was read from words, so that it refuses and no longer asks."""
    return _about(request, Confirm, request.role)


def withdraw(request: Request) -> Steps[Any]:
    """As an agent, take back a claim of its own that binds nobody."""
    return _about(request, Retract, "agent")


def challenge(request: Request) -> Steps[Any]:
    """Ask what backs a commitment."""
    return _about(request, Challenge, request.role)


def resolve(request: Request) -> Steps[Any]:
    """Settle a conflict in favour of one side. To keep an act, or a choice `once`, ends no rule."""
    given = request.parsed(Resolving)
    return carry_out(request, given, door.validate(Resolve, given.model_dump(include={"keep", "reason", "once"})))


def gate(request: Request) -> Steps[Any]:
    """Judge a tool call that is about to run."""
    asked = request.parsed(GateRequest)
    door.require_ordinary(asked.board)
    answer = yield from request.service.gatekeeper.answer(asked, request.role, request.credential, request.arrived_at)
    return answer.model_dump()


def post_finding(request: Request) -> dict[str, str]:
    """Record a denial or a warning that a hook gave while it could not reach the gateway."""
    given = request.parsed(LateFinding)
    finding = given.finding.model_copy(update={"approval": None})  # Only our own gate says what a person is asked.
    entry = door.admit_command(
        given,
        finding,
        request.role,
        turn_id=given.turn_id,
        time=given.time,
        credential=request.credential,
        redaction=request.service.settings.redaction,
    )
    request.service.submit([entry], all_or_none=True)
    return {"receipt_id": entry.receipt_id}


def _admitted(given: object, place: str, request: Request) -> Entry:
    try:
        turn = door.validate(Turn, given)
        request.grant.require(board=turn.board, agent=turn.agent)
        return door.admit(
            turn, request.role, credential=request.credential, redaction=request.service.settings.redaction
        )
    except (BadInput, NotPermitted) as error:
        raise type(error)(f"{place}{error}") from None


def _about(request: Request, kind: type[Retract | Challenge | Confirm], role: Role) -> Steps[Any]:
    given = request.parsed(Commanding)
    return carry_out(
        request, given, door.validate(kind, {"commitment_id": request.parameters["id"], "reason": given.reason}), role
    )


def carry_out(request: Request, caller: Caller, command: Pin | Command, role: Role | None = None) -> Steps[Any]:
    entry = request.service.send(caller, command, role or request.role, request.credential)
    if cause := (yield from request.service.wait_for([entry])):
        return Accepted({"receipt_id": entry.receipt_id}, cause)
    return _receipt(request, entry)


def _receipt(request: Request, entry: Entry) -> orjson.Fragment:
    return orjson.Fragment(request.service.views.history.stored(entry.receipt_id) or b"null")


OPERATIONS = [
    Operation(post_turns, "agent", Turn, ("wait", "timeout")),
    Operation(gate, "agent", GateRequest),
    Operation(post_finding, "agent", LateFinding),
    Operation(pin, "agent", Pinning),
    Operation(challenge, "agent", Commanding),
    Operation(withdraw, "agent", Commanding),
    Operation(confirm, "harness", Commanding),
    Operation(retract, "harness", Commanding),
    Operation(resolve, "operator", Resolving),
]
