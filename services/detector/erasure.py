"""Erasures and holds are decided in log order, so a hold that comes first always wins."""

from scorekeeper.events.inputs import Erase, Hold
from scorekeeper.events.policies import OWN_BOARDS
from scorekeeper.events.stages import Role
from scorekeeper.projections.board import Board
from scorekeeper.services.detector.draft import Draft

_OPEN_PASSES = 200


def obstacle(board: Board, role: Role, command: Erase | Hold) -> str | None:
    """Why the command cannot be carried out."""
    if role != "operator":
        return "only an operator can erase a board, or put it on hold"
    if board.name in OWN_BOARDS:
        return f"board {board.name!r} serves all other boards, and is never erased"
    if isinstance(command, Hold):
        return None if command.type == "hold" or board.is_held else f"board {board.name!r} is not on hold"
    if board.is_held:
        return f"board {board.name!r} is on hold; `scorekeeper hold --release` ends that"
    if command.if_sequence not in (None, board.sequence):
        return f"board {board.name!r} is no longer idle"
    return None


def carry_out(command: Erase | Hold, draft: Draft) -> None:
    if cause := obstacle(draft.board, draft.reading.role, command):
        draft.report(cause)
    elif isinstance(command, Erase):
        draft.parent_receipt_id = draft.link = None
        # A call that is running has taken its share. Recording it must neither count it again nor keep a failed one's.
        for each in draft.board.open_passes(_OPEN_PASSES):
            if each.charges:
                draft.put_pass(each.but(approval_id="", yes=""))
