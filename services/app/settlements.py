"""Tells the board of budgets of the shares that came back, and of the calls that ran without one.

A board's receipt says what is due. Any process that follows the log may send it on, so no crash loses it.
"""

from scorekeeper.events.credentials import INTERNAL
from scorekeeper.events.inputs import SettlePass
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services import door

_BATCH = 500


def due_settlements(views: ReadModels) -> list[Entry]:
    return [
        door.admit_command(
            Caller(board=BUDGET_BOARD, **actor._asdict(), parent_receipt_id=receipt_id, link="continuation"),
            SettlePass(passing=passing),
            "harness",
            turn_id=passing.settlement_id,
            credential=f"{INTERNAL}budgets",
        )
        for receipt_id, actor, passing in views.settlements.due(_BATCH)
    ]
