"""Why a thing happened, and what followed from it."""

from typing import NamedTuple

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.policies import POLICY_BOARD
from scorekeeper.events.stages import Op, Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.read_models import ReadModels

MAX_DOWNSTREAM = 100_000
MAX_RELIANCES = 200
_LATER_TURNS = 20


class Why(NamedTuple):
    steps: list[Receipt]
    """From the receipt in question back through each brief, to the human's prompt if there is one."""
    hole: str | None
    """What is missing, where the steps do not reach a human."""
    commitments: list[Commitment]
    """The one asked about and those that it broke, or those that the receipt's rulings rest on."""
    sources: list[Receipt]
    """The receipts that it relied on, and those that they relied on, down to the first speaker and the calls.

    Then those that applied the policies' rules among `commitments`.
    """


class Impact(NamedTuple):
    origin: str
    receipt_ids: list[str]
    agents: dict[str, int]
    files: list[str]
    truncated: bool
    relied_on_by: list["Reliant"]


class Reliant(NamedTuple):
    """A turn that relied on the origin, directly or through others, and what its actor went on to do."""

    receipt_id: str
    agent: str
    excerpt: str
    then: list[str]


def find_commitment(views: ReadModels, commitment_id: str, board: str | None = None) -> tuple[str, Commitment]:
    boards = [name for name in views.boards.holding(commitment_id) if board in (None, name)]
    boards = [POLICY_BOARD] if POLICY_BOARD in boards else boards  # A policy's rule has one id on all its boards.
    if len(boards) > 1:
        raise BadInput(f"{commitment_id} is on several boards; name one of {', '.join(boards[:5])}")
    if not boards or (found := views.board(boards[0]).get(commitment_id)) is None:
        raise NotFound(f"there is no commitment {commitment_id!r}")
    return boards[0], found


def why(views: ReadModels, subject: str) -> Why:
    receipt, commitment = _subject(views, subject)
    board = views.board(receipt.board)
    named = (
        [commitment.id, *commitment.conflicts_with]
        if commitment
        else [each for ruling in receipt.rulings for each in ruling.against]
    )
    found = (board.get(each) or views.board(POLICY_BOARD).get(each) for each in dict.fromkeys(named))
    commitments = list(filter(None, found))
    applied = filter(None, (views.history.stored(each.receipt_id) for each in commitments if each.policy))
    versions = [] if commitment else [decode(Receipt, each) for each in dict.fromkeys(applied)]
    steps, sources = {receipt.receipt_id: receipt}, [*_sources(views, receipt), *versions]
    hole = None
    while not _is_a_persons_word(receipt) and hole is None:
        cause = receipt.parent_receipt_id if receipt.link == "delegation" else views.chains.latest_order(receipt)
        if cause is None:
            hole = f"no human prompt or delegation stands before {receipt.agent}'s turn"
        elif cause in steps:
            hole = f"the delegations form a cycle at {cause}"
        elif (stored := views.history.stored(cause)) is None:
            hole = f"{receipt.agent} names {cause} as its cause, and that has not arrived"
        else:
            receipt = steps[cause] = decode(Receipt, stored)
    return Why(list(steps.values()), hole, commitments, sources)


def _sources(views: ReadModels, receipt: Receipt) -> list[Receipt]:
    found, seen = [receipt], {receipt.receipt_id}
    for each in found:
        for source in each.relied_on:
            if source not in seen and len(found) <= MAX_RELIANCES and (stored := views.history.stored(source)):
                seen.add(source)
                found.append(decode(Receipt, stored))
    return found[1:]


def impact(views: ReadModels, subject: str) -> Impact:
    """All that descends from the turn that made it, or from one that relied on that, and each turn judged by it."""
    receipt, commitment = _subject(views, subject)
    reliant = views.reliance.relying_on(receipt.receipt_id, MAX_RELIANCES + 1)
    found: dict[str, None] = {}
    for start in (receipt.receipt_id, *reliant[:MAX_RELIANCES]):
        if start not in found and len(found) <= MAX_DOWNSTREAM:
            found |= dict.fromkeys([start, *views.chains.descendants(start, MAX_DOWNSTREAM - len(found))])
    ruled = views.search.ruled_on(receipt.board, commitment.id, MAX_DOWNSTREAM) if commitment else []
    ids = list(dict.fromkeys([*found, *ruled]))
    agents, files = views.search.agents_and_files(ids)
    truncated = len(found) > MAX_DOWNSTREAM or len(reliant) > MAX_RELIANCES
    relied_on_by = [_reliant(views, views.history.receipt(each)) for each in reliant[:MAX_RELIANCES]]
    return Impact(receipt.receipt_id, ids, dict(agents.most_common()), files, truncated, relied_on_by)


def _reliant(views: ReadModels, receipt: Receipt) -> Reliant:
    """What it then did is its next calls that changed something, or that the gate stopped."""
    then: list[str] = []
    for later in map(views.history.receipt, views.chains.next_turns(receipt, _LATER_TURNS)):
        then += [
            call.summary for call in later.calls if any(each.kind in ("change", "act", "call") for each in call.facts)
        ]
        then += [f"stopped: {each.quote}" for each in later.rulings if each.op == Op.DENY]
    return Reliant(receipt.receipt_id, receipt.agent, receipt.excerpt, then)


def _subject(views: ReadModels, subject: str) -> tuple[Receipt, Commitment | None]:
    if subject.startswith("r-"):
        return views.history.starting_with(subject), None
    _, commitment = find_commitment(views, subject)
    return views.history.receipt(commitment.receipt_id), commitment


def _is_a_persons_word(receipt: Receipt) -> bool:
    by_operator = (
        receipt.type in ("pin", "retract", "resolve", "confirm", "answer", "carried", "policy", "adopt")
        and receipt.role != "agent"
    )
    return by_operator or receipt.prompt_from in ("human", "instructions")
