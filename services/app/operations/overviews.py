"""The fleet and its boards at a glance, a page at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from scorekeeper.events.commitment import STANDINGS, Commitment
from scorekeeper.events.errors import NotFound
from scorekeeper.events.policies import OWN_BOARDS, POLICY_BOARD
from scorekeeper.projections.budgets import budgets
from scorekeeper.projections.explanations import explain_item, explain_rule
from scorekeeper.projections.policies import coming_changes
from scorekeeper.projections.storage.inbox import Filter
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Operation, Request

ROWS_IN_PAGE = 25
ITEMS_IN_SUMMARY = 3
DAYS = 30
_PARTS = ("rules", "claims", "ended")


def fleet(request: Request) -> dict[str, Any]:
    """Findings for each of 30 days, a page of agents' records over all boards, and the use of each budget."""
    views, grant = request.views, request.grant
    return {
        "days": views.tallies.findings_by_day(request.granted_boards, DAYS),
        "budgets": list(budgets(views, door.now())) if grant.sees(POLICY_BOARD) else [],
        **_paged(request, "agents", views.scores.of_fleet(request.granted_boards)),
    }


def fleet_boards(request: Request) -> dict[str, Any]:
    """A page of the boards whose name holds `q`: the halted first, then those with the most open items."""
    views, part = request.views, request.parameters.get("q", "").casefold()
    heads, halts, hidden = views.heads(), views.halts(), {*OWN_BOARDS, *views.erasures.unused()}
    opened = Counter(views.inbox.open_by_board(Filter(door.now(), boards=request.granted_boards)))
    names = [each for each in heads if request.grant.sees(each) and each not in hidden and part in each.casefold()]
    page = _paged(request, "boards", sorted(names, key=lambda each: (each not in halts, -opened[each], each)))
    rows = [
        {"board": each, "sequence": heads[each].sequence, "halted": halts.get(each), "open": opened[each]}
        | {"findings": views.tallies.findings(each)}
        for each in page["boards"]
    ]
    return page | {"boards": rows}


def summary(request: Request) -> dict[str, Any]:
    """A board's counts, latest open items and a page of agents: now, or `at` a receipt, a sequence or a time."""
    views, name, sequence = request.views, request.board, _sequence(request)
    last, then = (
        views.history.at(name, sequence) if sequence else None,
        sequence if "at" in request.parameters else None,
    )
    now = last.recorded_at if last and then else door.now()
    wanted = Filter(now, boards=(name,), sequence=then)
    in_force = [explain_rule(each) for each in _commitments(request, sequence) if _part_of(each) == "rules"]
    items = views.inbox.items(wanted, ITEMS_IN_SUMMARY)
    return {
        "board": name,
        "sequence": sequence,
        "head": views.head(name).sequence,
        "time": last and last.effective_time,
        "halted": views.halts().get(name),
        "in_force": len(in_force),
        "enforced": sum(each.enforcement not in ("none", "observe") for each in in_force),
        "findings": views.tallies.findings(name, sequence),
        "open": sum(views.inbox.totals(wanted).values()),
        "items": [explain_item(views, each, now, then).model_dump() for each in items],
        **_paged(request, "agents", views.scores.at(name, sequence)),
    }


def rules(request: Request) -> dict[str, Any]:
    """A page of a board's commitments, the firmest first, with how often each fired. `part`: rules, claims or ended."""
    views, sequence = request.views, _sequence(request)
    part, text = request.choice("part", _PARTS) or "rules", request.parameters.get("q", "").casefold()
    found = [
        each
        for each in reversed(_commitments(request, sequence))
        if text in " ".join((each.id, each.claim, each.agent, *each.scope)).casefold()
    ]
    listed = [each for each in found if _part_of(each) == part]
    page = _paged(request, "rules", sorted(listed, key=lambda each: -STANDINGS.index(each.standing)))
    shown = [
        explain_rule(each).model_dump() | {"fired": views.tallies.firings(each.id, request.board, sequence)}
        for each in page["rules"]
    ]
    return page | {"rules": shown, "parts": dict.fromkeys(_PARTS, 0) | Counter(map(_part_of, found))}


def _part_of(commitment: Commitment) -> str:
    return (
        "ended" if not commitment.live else "claims" if commitment.conflicts_with or commitment.challenged else "rules"
    )


def _sequence(request: Request) -> int:
    views = request.service.views
    if not (head := views.head(request.board).sequence) and request.board not in views.halts():
        raise NotFound(f"there is no board {request.board!r}")
    point = request.parameters.get("at")
    return head if point is None else min(views.timeline(request.board).sequence_at(point), head)


def _commitments(request: Request, sequence: int) -> list[Commitment]:
    views = request.service.views
    if "at" in request.parameters:
        return views.timeline(request.board).at(sequence)
    board = views.board(request.board)
    return list(({each.id: each for each in board.commitments()} | coming_changes(board)).values())


def _paged(request: Request, name: str, rows: Sequence[Any]) -> dict[str, Any]:
    end = (request.page + 1) * ROWS_IN_PAGE
    return {name: rows[end - ROWS_IN_PAGE : end], "total": len(rows), "more": len(rows) > end}


OPERATIONS = [
    Operation(fleet, "reader", query=("page",)),
    Operation(fleet_boards, "reader", query=("q", "page")),
    Operation(summary, "reader", query=("at", "page")),
    Operation(rules, "reader", query=("at", "part", "q", "page")),
]
