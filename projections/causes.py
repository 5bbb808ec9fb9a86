"""Why a thing happened, and what followed from it."""

from collections import Counter
from typing import NamedTuple

import orjson

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.read_models import ReadModels

MAX_DOWNSTREAM = 100_000


class Why(NamedTuple):
    steps: list[Receipt]
    """From the receipt in question back through each brief, to the human's prompt if there is one."""
    hole: str | None
    """What is missing, where the steps do not reach a human."""
    commitments: list[Commitment]
    """The one asked about and those that it broke, or those that the receipt's rulings rest on."""


class Impact(NamedTuple):
    origin: str
    receipt_ids: list[str]
    agents: dict[str, int]
    files: list[str]
    truncated: bool


def find_commitment(views: ReadModels, commitment_id: str, board: str | None = None) -> tuple[str, Commitment]:
    boards = [name for name in views.boards_holding(commitment_id) if board in (None, name)]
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
    commitments = [each for each in map(board.get, dict.fromkeys(named)) if each]
    steps = {receipt.receipt_id: receipt}
    hole = None
    while not _is_a_persons_word(receipt) and hole is None:
        cause = receipt.parent_receipt_id if receipt.link == "delegation" else _latest_order(views, receipt)
        if cause is None:
            hole = f"no human prompt or delegation stands before {receipt.agent}'s turn"
        elif cause in steps:
            hole = f"the delegations form a cycle at {cause}"
        elif (stored := views.history.stored(cause)) is None:
            hole = f"{receipt.agent} names {cause} as its cause, and that has not arrived"
        else:
            receipt = steps[cause] = decode(Receipt, stored)
    return Why(list(steps.values()), hole, commitments)


def impact(views: ReadModels, subject: str) -> Impact:
    """All that descends from the turn that made it, and every turn ruled on in its light."""
    receipt, commitment = _subject(views, subject)
    found = [receipt.receipt_id, *views.chains.descendants(receipt.receipt_id, MAX_DOWNSTREAM)]
    ruled = views.db.execute(
        "SELECT receipt_id FROM turn_rulings JOIN turns ON id = turn WHERE about = ? AND board = ? ORDER BY id LIMIT ?",
        (commitment.id if commitment else "-", receipt.board, MAX_DOWNSTREAM),
    )
    ids = list(dict.fromkeys([*found, *(each for (each,) in ruled)]))
    query = "SELECT turns.id, agent, turns.type FROM json_each(?) CROSS JOIN turns ON receipt_id = value"
    turns = views.db.execute(query, (orjson.dumps(ids).decode(),)).fetchall()
    agents = Counter(agent for _, agent, _ in turns)
    ran = orjson.dumps([row for row, _, kind in turns if kind == "turn"]).decode()  # A denied call wrote nothing.
    query = "SELECT DISTINCT turn_files.path FROM json_each(?) CROSS JOIN turn_files ON turn = value ORDER BY 1"
    files = [path for (path,) in views.db.execute(query, (ran,))]
    return Impact(receipt.receipt_id, ids, dict(agents.most_common()), files, len(found) > MAX_DOWNSTREAM)


def _subject(views: ReadModels, subject: str) -> tuple[Receipt, Commitment | None]:
    if subject.startswith("r-"):
        return views.history.starting_with(subject), None
    _, commitment = find_commitment(views, subject)
    return views.history.receipt(commitment.receipt_id), commitment


def _is_a_persons_word(receipt: Receipt) -> bool:
    by_operator = receipt.type in ("pin", "retract", "resolve", "carried") and receipt.role != "agent"
    return by_operator or receipt.prompt_from in ("human", "instructions")


def _latest_order(views: ReadModels, receipt: Receipt) -> str | None:
    """The actor's last human prompt or brief. Both are indexed, so the turns in between cost nothing."""
    latest = (
        "SELECT * FROM (SELECT sequence, receipt_id FROM turns INDEXED BY {} WHERE board = ?1 AND agent = ?2 "
        "AND session = ?3 AND {} AND sequence < ?4 ORDER BY sequence DESC LIMIT 1)"
    )
    prompts, briefs = (
        latest.format("human_prompts", "prompt_from = 'human'"),
        latest.format("delegations", "link = 'delegation'"),
    )
    rows = views.db.execute(f"{prompts} UNION ALL {briefs}", (receipt.board, *receipt.actor, receipt.sequence))
    return str(found[1]) if (found := max(rows, default=None)) else None
