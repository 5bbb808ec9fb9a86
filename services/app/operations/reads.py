"""The operations that change nothing."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import orjson

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import NotFound
from scorekeeper.events.inputs import Pin
from scorekeeper.events.stages import Receipt
from scorekeeper.events.turn import Caller
from scorekeeper.projections import causes
from scorekeeper.projections.digest import digest as whole_digest
from scorekeeper.projections.policies import coming_changes
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Operation, Request
from scorekeeper.services.app.operations.writes import Pinning

PAGE = 1000


def boards(request: Request) -> dict[str, Any]:
    """Every board that the token may see."""
    views = request.views
    halts, holds, erased = views.halts(), views.erasures.holds(), views.erasures.unused()
    heads = [(name, head) for name, head in views.heads().items() if request.grant.sees(name) and name not in erased]
    rows = [
        {
            "board": name,
            "sequence": head.sequence,
            "commitments": views.board(name).count(live=True),
            "conflicts": views.boards.open_conflicts([name]),
            "halted": halts.get(name),
            "held": name in holds,
        }
        for name, head in heads
    ]
    return {"boards": rows, "role": request.grant.role}


def board(request: Request) -> dict[str, Any]:
    """A board's commitments: now, or `at` a receipt, a sequence or a time."""
    views = request.views
    timeline, sequence = views.timeline(request.board), views.head(request.board).sequence
    if "at" in request.parameters:
        sequence = min(timeline.sequence_at(request.parameters["at"]), sequence)
    stored = timeline.stored_at(sequence)
    if "at" not in request.parameters and (coming := coming_changes(views.board(request.board))):
        latest = {orjson.loads(each)["id"]: each for each in stored}
        stored = list((latest | {name: each.model_dump_json() for name, each in coming.items()}).values())
    commitments = [orjson.Fragment(each) for each in stored]
    return {
        "board": request.board,
        "sequence": sequence,
        "halted": views.halts().get(request.board),
        "commitments": commitments,
    }


def agents(request: Request) -> dict[str, Any]:
    """A score for each agent."""
    return {"agents": request.views.scores.of_board(request.board)}


def digest(request: Request) -> dict[str, Any]:
    """What binds an `agent` in a `session`, or with no agent, the whole board."""
    if "agent" in request.parameters:
        return {"digest": request.service.digest(door.validate(Caller, {**request.parameters, "board": request.board}))}
    return {"digest": whole_digest(request.service.board(request.board))}


def findings(request: Request) -> dict[str, Any]:
    """The latest receipts that count against an `agent` in a `session`, `after` a sequence."""
    views, actor = request.views, Actor(request.parameters.get("agent", ""), request.parameters.get("session", ""))
    found = views.history.findings(request.board, actor, request.number("after", 0))
    return {"receipts": [orjson.Fragment(each) for each in found], "sequence": views.head(request.board).sequence}


def rehearse(request: Request) -> dict[str, Any]:
    """The rulings that a commitment would get as an agent's word. Nothing is recorded."""
    from scorekeeper.services.runtime.pipeline import Pipeline  # Other reads should not pay for loading the rules.

    given, catalogue = request.parsed(Pinning), request.service.catalogue
    pin = door.validate(Pin, given.model_dump(include={"claim", "kind", "scope"}))
    entry = door.admit_command(given, pin, "agent", redaction=request.service.settings.redaction)
    verdict = Pipeline(catalogue).judge(request.service.board(request.board), entry)
    return {"rulings": [each.model_dump() for each in verdict.rulings], "problem": verdict.problem}


def receipts(request: Request) -> dict[str, Any]:
    """A board's receipts as signed, `after` a sequence."""
    page = list(
        islice(
            request.views.history.stream(request.board, request.number("after", 0)),
            request.number("limit", PAGE, PAGE),
        )
    )
    return {"receipts": [orjson.Fragment(stored) for _, stored in page], "next": page[-1][0] if page else None}


def receipt(request: Request) -> orjson.Fragment:
    """One receipt as signed."""
    return visible_receipts(request, [named_receipt(request).receipt_id])[0]


def chain(request: Request) -> dict[str, Any]:
    """What caused a receipt, root first, and what it caused. Each `page` has up to 1,000 more of both."""
    receipt_id, page = named_receipt(request).receipt_id, request.page
    ancestry = request.service.views.chains.ancestors(receipt_id, (page + 1) * PAGE + 1)
    below = request.service.views.chains.descendants(receipt_id, PAGE + 1, page * PAGE)
    above = ancestry.receipt_ids[::-1][page * PAGE :]
    more = len(above) > PAGE or len(below) > PAGE
    return {
        "ancestors": visible_receipts(request, above[:PAGE][::-1]),
        "descendants": visible_receipts(request, below[:PAGE]),
        "missing_parent": ancestry.missing_parent,
        "cycle": ancestry.cycle,
        "next_page": page + 1 if more else None,
    }


def why(request: Request) -> dict[str, Any]:
    """From a receipt back through delegations to the human's words, or to the hole where they should be."""
    found = causes.why(request.service.views, named_receipt(request).receipt_id)
    steps = visible_receipts(request, [each.receipt_id for each in found.steps[:PAGE]])
    return {
        "steps": steps,
        "hole": found.hole
        if request.grant.sees(found.steps[-1].board)
        else "it goes on to a board that the token is not for",
        "commitments": [each.model_dump() for each in found.commitments],
        "sources": visible_receipts(request, [each.receipt_id for each in found.sources]),
    }


def named_receipt(request: Request) -> Receipt:
    found = request.views.history.receipt(request.parameters["id"])
    if not request.grant.sees(found.board):
        raise NotFound(f"no receipt has the id {request.parameters['id']!r}")
    return found


def visible_receipts(request: Request, receipt_ids: Iterable[str]) -> list[orjson.Fragment]:
    """A chain may cross into boards that the token is not for."""
    stored = filter(None, map(request.service.views.history.stored, receipt_ids))
    return [
        orjson.Fragment(each)
        for each in stored
        if request.grant.manages_tokens or request.grant.sees(orjson.loads(each)["board"])
    ]


OPERATIONS = [
    Operation(boards, "reader"),
    Operation(board, "reader", query=("at",)),
    Operation(agents, "reader"),
    Operation(digest, "reader", query=("agent", "session", "parent_receipt_id", "link")),
    Operation(findings, "reader", query=("agent", "session", "after")),
    Operation(receipts, "reader", query=("after", "limit")),
    Operation(rehearse, "reader", Pinning),
    Operation(receipt, "reader"),
    Operation(chain, "reader", query=("page",)),
    Operation(why, "reader"),
]
