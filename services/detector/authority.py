"""Who may change what."""

from typing import get_args

from scorekeeper.events.commitment import Commitment, Speaker
from scorekeeper.events.stages import ALL_LINES, in_file
from scorekeeper.events.times import seconds_between
from scorekeeper.services.detector.draft import Draft

_ANYONE: frozenset[Speaker] = frozenset(get_args(Speaker))
MAY_SUPERSEDE: dict[Speaker, frozenset[Speaker]] = {
    "operator": _ANYONE,
    "human": _ANYONE - {"operator"},
    "instructions": frozenset({"instructions", "evidence", "brief", "agent"}),
    "customer": frozenset({"customer"}),
    "evidence": frozenset({"evidence", "agent"}),
    "brief": frozenset({"brief"}),
    "agent": frozenset(),
    "document": frozenset(),
    "automatic": frozenset(),
}


CLOCK_TOLERANCE_SECONDS = 86_400
"""A slow clock, a wrong time zone or a spooled prompt must not put an agent's word above a person's."""


def may_change(speaker: Speaker, old: Commitment, draft: Draft) -> bool:
    if old.policy or old.entitlement.source not in MAY_SUPERSEDE[speaker] or is_too_old(speaker, old, draft):
        return False
    if old.inherited_from:  # Authority only narrows down a chain.
        return speaker in ("operator", "human")
    if speaker == "brief":  # Only its own limits, on its own delegate.
        return old.actor == draft.actor and draft.briefed_by(old.receipt_id) == draft.briefed_by(draft.receipt_id)
    return speaker != "customer" or old.session == draft.actor.session


def is_too_old(speaker: Speaker, old: Commitment, draft: Draft) -> bool:
    """An old history never changes a later commitment."""
    is_a_person = speaker in ("operator", "human", "instructions") and draft.reading.type != "model"
    outranks = is_a_person and speaker not in MAY_SUPERSEDE[old.entitlement.source]
    return draft.predates(old) and not (outranks and seconds_between(draft.time, old.time) < CLOCK_TOLERANCE_SECONDS)


def was_edited(mark: str, draft: Draft) -> bool:
    """Whether an agent left that line or mark in the instruction file that is being read."""
    name = draft.reading.document.name if draft.reading.document else ""
    return draft.board.agent_edited(mark) or draft.board.agent_edited(in_file(name, mark))


def is_agents_line(line: str, draft: Draft) -> bool:
    """A line that already binds stays the file's, even if an agent has since written it out again."""
    is_marked = was_edited(line, draft) or was_edited(ALL_LINES, draft)
    return is_marked and not any(
        each.live and each.entitlement.source == "instructions" for each in draft.find([f"line:{line}"])
    )


def is_overruled(line: str, draft: Draft) -> bool:
    """An instruction stays ended when its file is read again, if the human ended it or another file still does."""
    return any(each.ended_by == "human" or _yields_to_a_file(each, draft) for each in draft.find([f"line:{line}"]))


def _yields_to_a_file(old: Commitment, draft: Draft) -> bool:
    successor = draft.get(old.superseded_by) if old.superseded_by and old.ended_by == "instructions" else None
    return bool(successor and successor.live and successor.entitlement.document != old.entitlement.document)
