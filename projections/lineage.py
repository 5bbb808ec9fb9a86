"""Whose commitments bind an actor. The gate, the digest and the detector all ask here."""

from typing import NamedTuple

from scorekeeper.events.commitment import Actor
from scorekeeper.events.turn import Link
from scorekeeper.projections.board import Board


class Lineage(NamedTuple):
    link: Link | None
    """How the turn is linked to the parent that it names, if it names one."""
    delegator: Actor | None
    """The parent's actor, if the link is a delegation and the parent has arrived."""
    holders: list[Actor]
    """The actor, and those above it whose limits bind it."""


def lineage_of(board: Board, actor: Actor, parent_receipt_id: str | None = None, link: Link | None = None) -> Lineage:
    """For a turn or a call that is not on the board yet. A further delegator adds its limits, and takes none away."""
    holders = board.holders(actor)
    if parent_receipt_id is None or link in ("continuation", "correction"):
        return Lineage(link if parent_receipt_id else None, None, holders)
    parent = board.turn(parent_receipt_id)
    if parent is None:
        return Lineage("delegation", None, holders)
    # A delegator that names its delegate's report is carrying on, and must not inherit the delegate's limits.
    if parent.actor == actor or board.is_delegate(parent.actor, of=actor):
        return Lineage("continuation", None, holders)
    return Lineage("delegation", parent.actor, list(dict.fromkeys([*holders, *board.holders(parent.actor)])))
