"""The person's yes that a `confirm` rule waits for."""

from scorekeeper.events.commitment import Actor
from scorekeeper.projections.board import Board


def unused_yes(board: Board, actor: Actor, delegator: Actor | None) -> str:
    """The receipt of the person's last word to the actor or to one above it, if that is a yes that no call has used.

    `delegator` is one that the board does not know of yet.
    """
    hearers = [each for first in filter(None, (actor, delegator)) for each in (first, *board.delegators(first))]
    yes = board.memory(max(hearers, key=lambda each: board.last_prompt(each) or (0, ""))).yes
    return yes if yes and not board.is_yes_used(yes) else ""
