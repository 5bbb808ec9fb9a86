"""Exceptions, withdrawals, and the answer to an agent's question."""

from scorekeeper.events.commitment import Claim, Commitment
from scorekeeper.events.rules import EVERYWHERE, PathRule, Rule
from scorekeeper.events.stages import Op
from scorekeeper.services.detector.authority import is_too_old, may_change
from scorekeeper.services.detector.draft import Draft, Ending
from scorekeeper.services.detector.statements import end_rules, state
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.kinds.acts import with_acts_within
from scorekeeper.services.policy.relations import excepts, lifts, neighbour_keys


def lapse(draft: Draft) -> None:
    """A one-off permission, like a promise, ends at its actor's next human prompt."""
    for each in draft.each(draft.find(["duration:until_next_prompt"], [draft.actor])):
        if each.actor == draft.actor and not is_too_old("human", each, draft):
            draft.end(each, Ending("retracted", None, "it lapsed at the next prompt"))


def permit(claim: Claim, draft: Draft) -> None:
    """A permission that is an exception to nothing is not recorded."""
    permits = with_acts_within(claim.rules)
    touched = [(old, rules) for old in _near(permits, draft) if (rules := _excepted(permits, old, claim, draft))]
    ended = [(old, lost) for old, rules in touched if (lost := _lifted(permits, rules, old, claim))]
    for old, lost in draft.each(ended):
        end_rules(old, lost, draft, Ending("superseded", claim.speaker, claim.text), None)
        draft.rule(Op.SUPERSEDE, None, [old], reason="it was lifted", quote=claim.quote)
    if standing := [old for old, _ in touched if old.id not in {each.id for each, _ in ended}]:
        reach = "board" if claim.speaker == "instructions" else "lineage"
        made = draft.commit(
            claim.model_copy(update={"rules": permits}), reach=reach, excepts=tuple(old.id for old in standing)
        )
        draft.rule(Op.ASSERT, made, standing, reason="an exception", quote=claim.quote)


def withdraw(claim: Claim, draft: Draft) -> None:
    for old in draft.each(_near(claim.rules, draft)):
        lost = {rule for rule in old.rules if any(_is_meant(named, rule) for named in claim.rules)}
        if lost and old.receipt_id != draft.receipt_id and may_change(claim.speaker, old, draft):
            end_rules(old, lost, draft, Ending("retracted", claim.speaker, claim.text), None)
            draft.rule(Op.RETRACT, old, quote=claim.quote)


def assent(claim: Claim, draft: Draft) -> None:
    """The agent's question and the human's "yes" make one claim, on the human's authority."""
    proposals = draft.remembered.proposals
    for proposal in draft.each(proposals):
        text = f'{proposal.text} "{claim.text}"'[:500]
        agreed = claim.model_copy(update={"text": text, "revises": True})
        for rule in proposal.rules:
            if rule.mode == "choose":
                state(agreed.model_copy(update={"stance": "state", "rules": (rule,)}), draft)
        if permits := tuple(rule for rule in proposal.rules if rule.mode == "permit"):
            permit(agreed.model_copy(update={"rules": permits, "duration": "until_next_prompt"}), draft)
    if claim.rules and not proposals:  # A bare "go ahead" ends a wait, and nothing else.
        for old in draft.related(["duration:until_assent"]):
            if may_change("human", old, draft):
                permit(claim.model_copy(update={"duration": "until_next_prompt"}), draft)
                break


def _near(rules: tuple[Rule, ...], draft: Draft) -> list[Commitment]:
    return draft.related(neighbour_keys(rules, draft.catalogue)) if rules else []


def _excepted(permits: tuple[Rule, ...], old: Commitment, claim: Claim, draft: Draft) -> list[Rule]:
    if not may_change(claim.speaker, old, draft):
        return []
    # "Fix the bug" does not end a wait for approval, nor a limit set in the same prompt.
    together = old.receipt_id == draft.receipt_id
    firm = together or (old.duration == "until_assent" and claim.speaker != "brief")
    usable = [
        each
        for each in permits
        if not (isinstance(each, PathRule) and each.extent == "implied")
        or not (firm or (each.value == EVERYWHERE and old.entitlement.source == "instructions"))
    ]
    if together:
        usable = [each for each in usable if not any(lifts(each, rule) for rule in old.rules)]
    granted = [
        each
        for each in usable
        if not any(rule.mode == "only" and globs.within(each.value, rule.value) for rule in old.rules)
    ]
    return [
        rule
        for rule in old.rules
        if any(excepts(each, rule, draft.catalogue) for each in (granted if rule.mode == "only" else usable))
    ]


def _lifted(permits: tuple[Rule, ...], rules: list[Rule], old: Commitment, claim: Claim) -> set[Rule]:
    waits = old.duration == "until_assent" and old.reach == "lineage"
    # A delegate gets no human prompt at which an exception could lapse, so its delegator's word is final.
    if claim.duration == "standing" or waits or claim.speaker == "brief":
        return {rule for rule in rules if any(lifts(each, rule) for each in permits)}
    return {rule for rule in rules if rule.subject == "change"}  # A name that has changed stays changed.


def _is_meant(named: Rule, rule: Rule) -> bool:
    if rule.mode == "only":
        return named.subject == "write" and named.value == rule.value
    return (named.mode, named.subject, named.value) == (rule.mode, rule.subject, rule.value) and named.component in (
        "",
        rule.component,
    )
