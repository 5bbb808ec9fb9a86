"""What ends when an instruction file is read again."""

from functools import partial

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.rules import Rule
from scorekeeper.events.stages import ACCOUNTED_FOR, ALL_LINES, EDITED, REMOVED, Document, Op, in_file
from scorekeeper.services.detector.authority import was_edited
from scorekeeper.services.detector.draft import Draft, Ending
from scorekeeper.services.policy.kinds.acts import with_acts_within


def drop_removed_lines(document: Document, draft: Draft) -> None:
    """A line that an agent took out goes on binding until the human retracts it."""
    present, edited = set(document.lines), partial(was_edited, draft=draft)
    if edited(ALL_LINES):  # From now on by line, so that what the human adds later is the human's.
        draft.edited_lines += tuple(in_file(document.name, each) for each in (*document.lines, ACCOUNTED_FOR))
    gone = [old for old in _read_from(document, draft) if old.entitlement.line not in present]
    gone = [old for old in gone if not edited(REMOVED + old.entitlement.line)]
    if gone and edited(EDITED):
        draft.edited_lines += (*(REMOVED + old.entitlement.line for old in gone), ACCOUNTED_FOR)
        draft.edited_lines += (in_file(document.name, ACCOUNTED_FOR),)
    else:
        _end(gone, "its line was removed from the file", draft)


def drop_misread_rules(document: Document, draft: Draft) -> None:
    """End each rule that its unchanged line no longer yields, as when an earlier release misread it."""
    yielded: dict[str, set[Rule]] = {line: set() for line in document.lines}
    for claim in draft.reading.claims:
        if claim.line in yielded and claim.standing != "noted":
            yielded[claim.line].update(with_acts_within(claim.rules))
    misread = [
        old
        for old in _read_from(document, draft)
        if old.standing == "read" and not yielded.get(old.entitlement.line, set(old.rules)).issuperset(old.rules)
    ]
    misread = [old for old in misread if not _was_read_by_a_model(old, draft)]
    # An agent could otherwise end a rule by rewording the heading above it.
    marks = (EDITED, ALL_LINES, *document.lines)
    if misread and not draft.reading.problem and not any(was_edited(each, draft) for each in marks):
        _end(misread, "its line is no longer read as this rule", draft)


def _read_from(document: Document, draft: Draft) -> list[Commitment]:
    """Nothing, if this version is cut short or is the older one."""
    found = draft.find([f"document:{document.name}"]) if document.whole else []
    return [old for old in found if not draft.predates(old)]


def _was_read_by_a_model(commitment: Commitment, draft: Draft) -> bool:
    turn = draft.board.turn(commitment.receipt_id)
    return turn is not None and turn.type == "model"


def _end(commitments: list[Commitment], reason: str, draft: Draft) -> None:
    for old in draft.each(commitments):
        draft.end(old, Ending("retracted", None, reason))
        draft.rule(Op.RETRACT, old, reason=reason)
