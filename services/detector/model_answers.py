"""A model's reading of an earlier turn, which has that turn's authority and date.

A model may add a rule that asks, and may make a plain rule ask. Nothing that it says ends or loosens a rule.
"""

from collections.abc import Iterable

from scorekeeper.events.commitment import Claim, Commitment, Speaker
from scorekeeper.events.inputs import Judgment, ModelAnswer
from scorekeeper.events.rules import Rule
from scorekeeper.events.stages import Op
from scorekeeper.projections.board import claim_key
from scorekeeper.services.detector import conduct, standing
from scorekeeper.services.detector.authority import is_agents_line, is_overruled, may_change
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.policy.kinds.acts import with_acts_within
from scorekeeper.services.policy.relations import clash, excepts, neighbour_keys


def take_answer(answer: ModelAnswer, draft: Draft) -> None:
    read = draft.board.turn(draft.parent_receipt_id or "")
    if read is None or read.actor != draft.actor:
        draft.report("the turn that the model read is not on this board")
        return
    draft.time, draft.is_backdated = read.time, True
    for old in filter(None, map(draft.get, answer.misread)):
        if old.receipt_id == draft.parent_receipt_id:
            standing.doubt(old, f"{answer.model} thinks that we misread it", draft)
    outdated = (draft.board.last_prompt(draft.actor) or (0, ""))[0] > read.sequence
    for claim in draft.each(answer.claims):
        if not (outdated and claim.duration == "until_next_prompt"):
            _take_claim(claim, answer.model, draft)
    for judgment in draft.each(answer.judgments):
        _judge(judgment, answer.model, draft)


def _take_claim(claim: Claim, model: str, draft: Draft) -> None:
    if claim.line and (is_overruled(claim.line, draft) or is_agents_line(claim.line, draft)):
        return
    claim = claim.model_copy(update={"standing": "read", "doubt": f"only {model} read it as a rule"})
    rules = with_acts_within(claim.rules) if claim.stance == "permit" else claim.rules
    near = draft.related(neighbour_keys(rules, draft.catalogue) if rules else [claim_key(claim.text)])
    if claim.stance == "state" and claim.effects:
        conduct.announce(claim, draft)
    elif loosened := [old for old in near if _would_loosen(claim, rules, old, draft)]:
        _doubt(loosened, claim.speaker, claim.quote, model, draft)
    elif claim.stance == "state" and not any(set(rules) <= set(old.rules) for old in near):
        reach = claim.reach if claim.speaker in ("human", "instructions") else "lineage"
        draft.rule(Op.ASSERT, draft.commit(claim, reach=reach), quote=claim.quote)


def _would_loosen(claim: Claim, rules: Iterable[Rule], old: Commitment, draft: Draft) -> bool:
    if claim.stance == "withdraw":
        return any((new.subject, new.value) == (each.subject, each.value) for new in rules for each in old.rules)
    return any(
        clash(new, each, draft.catalogue)
        or (new.mode == "permit" and excepts(new, each, draft.catalogue))
        # A second choice in one family, or a second grant, allows what the first alone would stop.
        or (new.mode == each.mode and new.mode in ("choose", "only") and new.subject == each.subject)
        for new in rules
        if new not in old.rules
        for each in old.rules
    )


def _doubt(commitments: Iterable[Commitment], speaker: Speaker, quote: str, model: str, draft: Draft) -> None:
    for old in draft.each(commitments):
        if may_change(speaker, old, draft):
            standing.doubt(old, f'{model} thinks that these later words change it: "{quote[:200]}"', draft)


def _judge(judgment: Judgment, model: str, draft: Draft) -> None:
    """It counts only between commitments on one subject, the newer of them from the turn that was read."""
    made = (
        each
        for each in draft.changed.values()
        if each.receipt_id == draft.receipt_id and each.entitlement.quote == judgment.new_id
    )
    new, old = next(made, None) or draft.get(judgment.new_id), draft.get(judgment.old_id)
    if not (new and old and new.binds and old.binds) or new.id == old.id or judgment.relation != "incompatible":
        return
    is_from_that_turn = new.receipt_id in (draft.parent_receipt_id, draft.receipt_id)
    if not is_from_that_turn or old.time > new.time or not _share(judgment.subject, new, old):
        return
    speaker = new.entitlement.source
    if may_change(speaker, old, draft):
        _doubt([old], speaker, new.entitlement.quote, model, draft)
    elif speaker == "agent" and not new.enforced:  # A challenger binds nobody, so an enforced rule never becomes one.
        draft.put(old, status="conflicted")
        new = draft.put(new, status="conflicted", conflicts_with=(old.id,))
        draft.rule(Op.BRANCH_CONFLICT, new, [old], reason=judgment.reason, quote=new.entitlement.quote)


def _share(subject: str, *commitments: Commitment) -> bool:
    return len(subject) > 2 and all(
        subject.casefold() in " ".join((each.claim, *each.scope)).casefold() for each in commitments
    )
