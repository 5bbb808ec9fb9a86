"""Erasing a board, and keeping one from being erased."""

from typing import Any

import orjson

from scorekeeper.events.errors import BadInput
from scorekeeper.events.inputs import Erase, Hold
from scorekeeper.events.stages import Receipt
from scorekeeper.services import door
from scorekeeper.services.app import erasing
from scorekeeper.services.app.operations.requests import Accepted, Operation, Request
from scorekeeper.services.app.operations.writes import Commanding
from scorekeeper.services.app.steps import Steps


def erase(request: Request) -> Steps[Any]:
    """Remove all that a board holds. Answers with the signed record of that, and with what could not be removed."""
    record = yield from _carry_out(request, Erase, "erase")
    if isinstance(record, Accepted):
        return record
    yield from erasing.finish(request.service, [record])
    remains = erasing.remains(request.service, record.board, request.grant.sees)
    return {"receipt": _shown(request, record), "remains": list(remains)}


def hold(request: Request) -> Steps[Any]:
    """Keep a board from being erased, by an operator or by the retention setting."""
    return _shown(request, (yield from _carry_out(request, Hold, "hold")))


def release(request: Request) -> Steps[Any]:
    """End a board's hold."""
    return _shown(request, (yield from _carry_out(request, Hold, "release")))


def _carry_out(request: Request, model: type[Erase | Hold], kind: str) -> Steps[Receipt | Accepted]:
    given, service = request.parsed(Commanding), request.service
    command = door.validate(model, {"type": kind, "reason": given.reason})
    entry = erasing.send(service, given, command, request.role, request.credential)
    if cause := (yield from service.wait_for([entry])):
        return Accepted({"receipt_id": entry.receipt_id}, cause)
    if (receipt := service.views.history.receipt(entry.receipt_id)).problem:
        raise BadInput(receipt.problem)
    return receipt


def _shown(request: Request, answer: Receipt | Accepted) -> orjson.Fragment | Accepted:
    if isinstance(answer, Accepted):
        return answer
    return orjson.Fragment(request.service.views.history.stored(answer.receipt_id) or b"null")


OPERATIONS = [Operation(each, "operator", Commanding) for each in (erase, hold, release)]
