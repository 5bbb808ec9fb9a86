"""Who may change what."""

from scorekeeper.events.commitment import Commitment, Speaker
from scorekeeper.events.times import seconds_between
from scorekeeper.services.detector.draft import Draft

MAY_SUPERSEDE: dict[Speaker, frozenset[Speaker]] = {
    "human": frozenset({"human", "instructions", "evidence", "brief", "agent", "document", "automatic"}),
    "instructions": frozenset({"instructions", "evidence", "brief", "agent"}),
    "evidence": frozenset({"evidence", "agent"}),
    "brief": frozenset({"brief"}),
    "agent": frozenset(),
    "document": frozenset(),
    "automatic": frozenset(),
}


CLOCK_TOLERANCE_SECONDS = 86_400
"""A slow clock, a wrong time zone or a spooled prompt must not put an agent's word above a person's."""


def may_change(speaker: Speaker, old: Commitment, draft: Draft) -> bool:
    if old.entitlement.source not in MAY_SUPERSEDE[speaker] or is_too_old(speaker, old, draft):
        return False
    if speaker == "brief":  # Only its own limits, on its own delegate.
        return old.actor == draft.actor and draft.briefed_by(old.receipt_id) == draft.briefed_by(draft.receipt_id)
    return True


def is_too_old(speaker: Speaker, old: Commitment, draft: Draft) -> bool:
    """An old history never changes a later commitment."""
    is_a_person = speaker in ("human", "instructions") and draft.reading.type != "model"
    outranks = is_a_person and speaker not in MAY_SUPERSEDE[old.entitlement.source]
    return draft.predates(old) and not (outranks and seconds_between(draft.time, old.time) < CLOCK_TOLERANCE_SECONDS)


def is_overruled(line: str, draft: Draft) -> bool:
    """An instruction that the human ended does not come back when its file is read again."""
    return any(each.ended_by == "human" for each in draft.find([f"line:{line}"]))
