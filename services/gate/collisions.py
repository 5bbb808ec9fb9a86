"""Whether a call that is about to run would collide with another agent's work."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Effect
from scorekeeper.events.turn import GateRequest
from scorekeeper.projections.board import Board, KnownFact
from scorekeeper.services.actions import Place
from scorekeeper.services.evidence.collisions import collision, hazard_of
from scorekeeper.services.evidence.record import Record


def find_collision(
    request: GateRequest, effects: Sequence[Effect], place: Place, root: str, board: Board, now: str
) -> str | None:
    if (hazard := hazard_of(request.tool, effects)) is None:
        return None
    record = Record(board, actor := Actor(request.agent, request.session), root)
    found = collision(hazard, record, now, board.memory(actor).consents)
    if found and not hazard.key and place.on_disk and _was_committed_by_hand(found.cited[0], record):
        return None
    return found.reason if found else None


def _was_committed_by_hand(change: KnownFact, record: Record) -> bool:
    """Git has moved HEAD since the change, and no call on the board did it."""
    try:
        moved = Path(record.root, ".git/logs/HEAD").stat().st_mtime
    except OSError:
        return False
    acts = record.in_project("act", change.moment)
    return moved > datetime.fromisoformat((acts[0] if acts else change).moment.time).timestamp()
