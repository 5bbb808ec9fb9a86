"""Tells the board of budgets of the shares that came back, and of the calls that ran without one.

A board's receipt says what is due. Any process that follows the log may send it on, so no crash loses it.
"""

from typing import Any

from scorekeeper.events import ids
from scorekeeper.events.credentials import INTERNAL
from scorekeeper.events.inputs import SettlePass
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services import door

_BATCH = 500


def on_budgets(agent: str, session: str) -> dict[str, Any]:
    """An actor as that board knows it. It is never erased, and a session may be named after a customer."""
    return {"agent": agent, "session": session and ids.derive(session, length=16)}


def due_settlements(views: ReadModels) -> list[Entry]:
    return [
        door.admit_command(
            Caller(board=BUDGET_BOARD, **on_budgets(*actor), parent_receipt_id=receipt_id, link="continuation"),
            SettlePass(passing=passing),
            "harness",
            turn_id=passing.settlement_id,
            credential=f"{INTERNAL}budgets",
        )
        for receipt_id, actor, passing in views.settlements.due(_BATCH)
    ]
