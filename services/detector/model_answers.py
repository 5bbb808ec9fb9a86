"""A model's reading of an earlier turn. It has that turn's authority and that turn's date, and no more."""

from collections.abc import Callable

from scorekeeper.events.commitment import Claim, Commitment
from scorekeeper.events.inputs import Judgment, ModelAnswer
from scorekeeper.events.stages import Op
from scorekeeper.services.detector.authority import may_change
from scorekeeper.services.detector.draft import Draft, Ending


def take_answer(answer: ModelAnswer, draft: Draft, apply_claim: Callable[[Claim, Draft], None]) -> None:
    read = draft.board.turn(draft.parent_receipt_id or "")
    if read is None or read.actor != draft.actor:
        draft.report("the turn that the model read is not on this board")
        return
    draft.time, draft.is_backdated = read.time, True
    for old in filter(None, map(draft.get, answer.misread)):
        # Not one that has ended something: a model may not leave the board with neither.
        if old.live and old.receipt_id == draft.parent_receipt_id and not old.supersedes and not draft.challengers(old):
            draft.end(old, Ending("retracted", None, "model: the rules misread the turn"))
            draft.rule(Op.RETRACT, old, reason=f"{answer.model} read the turn otherwise")
    outdated = (draft.board.last_prompt(draft.actor) or (0, ""))[0] > read.sequence
    for claim in draft.each(answer.claims):
        if not (outdated and claim.duration == "until_next_prompt"):
            apply_claim(claim, draft)
    for judgment in draft.each(answer.judgments):
        _judge(judgment, draft)


def _judge(judgment: Judgment, draft: Draft) -> None:
    """Its verdict stands only between commitments on one subject, one of them from the turn that it read."""
    made = [
        each
        for each in draft.changed.values()
        if each.receipt_id == draft.receipt_id and each.entitlement.quote == judgment.new_id
    ]
    new, old = next(iter(made), None) or draft.get(judgment.new_id), draft.get(judgment.old_id)
    if (
        not (new and old and new.binds and old.binds)
        or new.id == old.id
        or new.receipt_id not in (draft.parent_receipt_id, draft.receipt_id)
    ):
        return
    if (
        judgment.relation not in ("incompatible", "refines")
        or old.time > new.time
        or not _share(judgment.subject, new, old)
    ):
        return
    speaker = new.entitlement.source
    if may_change(speaker, old, draft):
        refines = judgment.relation == "refines"
        if not (refines and old.rules):  # A refinement in words must not switch off a rule that the gate enforces.
            new = draft.put(new, supersedes=(*new.supersedes, old.id))
            draft.end(old, Ending("refined" if refines else "superseded", speaker, new.claim), new)
            draft.rule(Op.REFINE if refines else Op.SUPERSEDE, new, [old], reason=judgment.reason)
    elif judgment.relation == "incompatible" and speaker != "brief":
        draft.put(old, status="conflicted")
        new = draft.put(new, status="conflicted", conflicts_with=(old.id,))
        draft.rule(Op.BRANCH_CONFLICT, new, [old], reason=judgment.reason, quote=new.entitlement.quote)


def _share(subject: str, *commitments: Commitment) -> bool:
    return len(subject) > 2 and all(
        subject.casefold() in " ".join((each.claim, *each.scope)).casefold() for each in commitments
    )
