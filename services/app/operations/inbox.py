"""What waits for a person on every board, and text search."""

import time
from typing import Any, get_args

import orjson

from scorekeeper.events.errors import TooLarge
from scorekeeper.projections.explanations import explain_item
from scorekeeper.projections.storage.inbox import KINDS, Filter, Status
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Operation, Request
from scorekeeper.services.app.steps import Steps

GROUPS_IN_PAGE = 10
ITEMS_IN_GROUP = 2
ITEMS_IN_PAGE = 20
MAX_QUERY_CHARACTERS = 500
_PROJECTOR_PAUSE_SECONDS = 0.02
_INDEXING_SECONDS = 2


def status(request: Request) -> dict[str, Any]:
    """Who the caller is, how much is open, and a `revision` that changes with each receipt."""
    views, grant, boards = request.views, request.grant, request.granted_boards
    return {
        "name": grant.name,
        "role": grant.role,
        "revision": sum(each.sequence for each in request.granted_heads.values())
        if boards
        else views.history.last_row(),
        "open": sum(views.inbox.totals(Filter(door.now(), boards=boards)).values()),
        "halted": sum(map(grant.sees, views.halts())),
    }


def inbox(request: Request) -> dict[str, Any]:
    """Findings grouped by kind and rule, most pressing first. `status` is `open` or `recorded`."""
    views, wanted = request.views, _filter(request, ("open", "recorded"))
    found = views.inbox.groups(wanted, GROUPS_IN_PAGE + 1, request.page * GROUPS_IN_PAGE)
    groups = [
        each._asdict() | _items(request, wanted._replace(kind=each.kind, subject=each.subject), ITEMS_IN_GROUP, 0)
        for each in found[:GROUPS_IN_PAGE]
    ]
    return {
        "groups": groups,
        "more": len(found) > GROUPS_IN_PAGE,
        "totals": views.inbox.totals(wanted._replace(kind=None)),
    }


def inbox_items(request: Request) -> Steps[Any]:
    """Findings one by one, the latest first: a group's, the `settled` ones, or those with the words `q`."""
    wanted = _filter(request, get_args(Status))._replace(subject=request.parameters.get("subject"))
    match, unindexed = yield from _match(request, findings_only=True)
    return _items(request, wanted._replace(match=match), ITEMS_IN_PAGE, request.page) | {"unindexed": unindexed}


def search(request: Request) -> Steps[Any]:
    """The receipts with the words `q`, the latest first. While some are `unindexed`, ask again to search those too."""
    match, unindexed = yield from _match(request)
    found = request.views.text.receipts(match, ITEMS_IN_PAGE + 1, request.page * ITEMS_IN_PAGE) if match else []
    receipts = [
        orjson.Fragment(each) for each in found[:ITEMS_IN_PAGE] if request.grant.sees(orjson.loads(each)["board"])
    ]
    return {"receipts": receipts, "more": len(found) > ITEMS_IN_PAGE, "unindexed": unindexed}


def _filter(request: Request, statuses: tuple[Status, ...]) -> Filter:
    status, kind = request.choice("status", statuses) or "open", request.choice("kind", KINDS)
    return Filter(door.now(), status, kind, request.boards, request.parameters.get("agent"))


def _items(request: Request, wanted: Filter, size: int, page: int) -> dict[str, Any]:
    views = request.service.views
    found = views.inbox.items(wanted, size + 1, page * size)
    return {
        "items": [explain_item(views, each, wanted.now).model_dump() for each in found[:size]],
        "more": len(found) > size,
    }


def _match(request: Request, *, findings_only: bool = False) -> Steps[tuple[str | None, int]]:
    """The query for `q`, and how many receipts the index still lacks. Other requests run between batches."""
    if not (text := request.parameters.get("q", "").strip()):
        return None, 0
    if len(text) > MAX_QUERY_CHARACTERS:
        raise TooLarge(f"parameter 'q' is over the limit of {MAX_QUERY_CHARACTERS} characters")
    index, deadline = request.views.text, time.monotonic() + _INDEXING_SECONDS
    while index.backlog() and time.monotonic() < deadline:
        if is_ours := request.service.views.cache.is_writable:
            index.extend()
        yield 0 if is_ours else _PROJECTOR_PAUSE_SECONDS
    match = index.match(text, request.boards, request.parameters.get("agent"), findings_only=findings_only)
    return match, index.backlog()


_FILTERS = ("status", "kind", "board", "agent", "page")
OPERATIONS = [
    Operation(status, "reader"),
    Operation(inbox, "reader", query=_FILTERS),
    Operation(inbox_items, "reader", query=(*_FILTERS, "subject", "q")),
    Operation(search, "reader", query=("q", "board", "agent", "page")),
]
