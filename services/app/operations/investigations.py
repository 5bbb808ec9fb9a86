"""What surrounds a receipt, what followed from it, and whether it verifies."""

from collections import Counter
from itertools import islice
from typing import Any

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.proof.chain import Head
from scorekeeper.events.proof.signing import PublicKey
from scorekeeper.events.proof.verification import Verifier
from scorekeeper.projections import causes
from scorekeeper.projections.explanations import explain_item
from scorekeeper.services import door
from scorekeeper.services.app.operations.reads import named_receipt, visible_receipts
from scorekeeper.services.app.operations.requests import Operation, Request
from scorekeeper.services.config.keyring import Keyring

TURNS_EACH_WAY = 5
MAX_VERIFIED = 500


def conversation(request: Request) -> dict[str, Any]:
    """A receipt among its actor's turns, with its findings. `earlier` and `later` are the next receipts beyond."""
    receipt, views = named_receipt(request), request.service.views
    before = views.chains.previous_turns(receipt, TURNS_EACH_WAY + 1)
    after = views.chains.next_turns(receipt, TURNS_EACH_WAY + 1)
    shown = [*reversed(before[:TURNS_EACH_WAY]), receipt.receipt_id, *after[:TURNS_EACH_WAY]]
    return {
        "receipts": visible_receipts(request, shown),
        "earlier": next(iter(before[TURNS_EACH_WAY:]), None),
        "later": next(iter(after[TURNS_EACH_WAY:]), None),
        "items": [
            explain_item(views, each, door.now()).model_dump() for each in views.inbox.of_receipt(receipt.receipt_id)
        ],
    }


def impact(request: Request) -> dict[str, Any]:
    """The agents and files downstream of a receipt, and the turns that relied on it."""
    origin, views = named_receipt(request).receipt_id, request.service.views
    found = causes.impact(views, origin)
    later = views.search.on_boards([each for each in found.receipt_ids if each != origin], request.granted_boards)
    agents, files = views.search.agents_and_files(later) if later else (Counter[str](), [])
    seen = set(later)
    return {
        "agents": [{"agent": name, "turns": turns} for name, turns in agents.most_common()],
        "files": files,
        "relied_on_by": [each._asdict() for each in found.relied_on_by if each.receipt_id in seen],
        "truncated": found.truncated,
    }


def verification(request: Request) -> dict[str, Any]:
    """Check the signatures and hash chain of up to 500 receipts `after` a sequence, as this gateway serves them."""
    views, board, after = request.views, request.board, request.number("after", 0)
    if not (trust := Keyring(request.service.settings).trust()).keys:
        raise BadConfig("this gateway has no public key to check receipts with")
    for key in views.progress.vouched_keys():
        trust.add(PublicKey.parse(key))
    verifier, reached, fault = Verifier(trust), after, None
    if before := views.history.stored_at(board, after):
        verifier.heads[board] = Head.after(views.history.at(board, after).seal, before)
    for sequence, stored in islice(
        views.history.stream(board, after), request.number("limit", MAX_VERIFIED, MAX_VERIFIED)
    ):
        if fault := verifier.check(stored):
            break
        reached = sequence
    head = views.head(board).sequence
    return {"reached": reached, "head": head, "fault": fault and fault.reason, "halted": views.halts().get(board)}


OPERATIONS = [
    Operation(conversation, "reader"),
    Operation(impact, "reader"),
    Operation(verification, "reader", query=("after", "limit")),
]
