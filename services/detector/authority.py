"""Who may change what."""

from scorekeeper.events.commitment import Commitment, Speaker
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


def may_change(speaker: Speaker, old: Commitment, draft: Draft) -> bool:
    if old.entitlement.source not in MAY_SUPERSEDE[speaker] or old.time > draft.time:
        return False
    if speaker == "brief":  # Only its own limits, on its own delegate.
        return old.actor == draft.actor and draft.briefed_by(old.receipt_id) == draft.briefed_by(draft.receipt_id)
    return True


def is_overruled(line: str, draft: Draft) -> bool:
    """An instruction that the human ended does not come back when its file is read again."""
    return any(each.note.startswith(OVERRULED) for each in draft.find([f"line:{line}"]) if not each.live)


OVERRULED = "the human"
"""How the note of a commitment that the human ended begins."""


def ending_note(speaker: Speaker, words: str) -> str:
    return f"{OVERRULED if speaker == 'human' else speaker}: {words}"[:300]
