"""A board adopts a policy's version just ahead of its own next input, so its log alone says what bound each turn."""

from collections.abc import Sequence

from scorekeeper.events.credentials import INTERNAL
from scorekeeper.events.inputs import AdoptPolicy
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller
from scorekeeper.projections.policies import unadopted
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services import door

AGENT = "operator"
_NOT_JUDGED = ("erase", "hold", "release", "rotation")
"""An adoption ahead of these would make an idle or an erased board look used."""


def adoptions_before(entries: Sequence[Entry], views: ReadModels) -> list[Entry]:
    """An entry that was stamped before a version was applied, as in `replay --into`, does not bring it in."""
    stamped: dict[str, str] = {}
    for entry in (each for each in entries if each.type not in _NOT_JUDGED):
        stamped[entry.board] = max(stamped.get(entry.board, ""), entry.recorded_at)
    return [
        adoption(version, board)
        for board, latest in stamped.items()
        for version in unadopted(views.board(board))
        if version.applied_at <= latest
    ]


def adoption(version: PolicyVersion, board: str) -> Entry:
    """Whoever sends it a second time sends a repeat."""
    caller = Caller(board=board, agent=AGENT, parent_receipt_id=version.receipt_id, link="continuation")
    return door.admit_command(
        caller,
        AdoptPolicy(version=version),
        "operator",
        turn_id=f"policy:{version.receipt_id}",
        credential=f"{INTERNAL}policies",
    )
