"""Exceptions, withdrawals, and the answer to an agent's question."""

from typing import Any

from scorekeeper.events.commitment import Claim, Commitment, Duration, Speaker
from scorekeeper.events.rules import EVERYWHERE, Choice, PackageRule, PathRule, Requirement, Rule, Target
from scorekeeper.events.stages import Op
from scorekeeper.services.detector.authority import is_too_old, may_change
from scorekeeper.services.detector.draft import Draft, Ending
from scorekeeper.services.detector.statements import end_rules, state
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.kinds.acts import with_acts_within
from scorekeeper.services.policy.relations import clash, excepts, lifts, neighbour_keys


def lapse(draft: Draft) -> None:
    """A one-off permission, like a promise, ends at its actor's next human prompt. A customer's ends only their own."""
    by_customer = draft.reading.prompt_from == "customer"
    for each in draft.each(draft.find(["duration:until_next_prompt"], [draft.actor])):
        if by_customer and each.entitlement.source not in ("customer", "agent"):
            continue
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
    waits = _waits("until_assent", draft)
    is_about_edits = bool(_on_edits(waits + _waits("until_request", draft)))
    proposals = _answered_by(claim, draft)
    for proposal in draft.each(proposals):
        agreed = _answered(proposal, claim, revises=True)
        for rule in proposal.rules:
            if rule.mode == "choose" and claim.speaker == "human":
                state(agreed.model_copy(update={"stance": "state", "rules": (rule,)}), draft)
        if permits := tuple(rule for rule in proposal.rules if rule.mode == "permit"):
            permit(
                agreed.model_copy(update={"rules": permits, "duration": "until_next_prompt", "revises": False}), draft
            )
    if claim.rules and not any(rule.subject == "act" for each in proposals for rule in each.rules):
        # A go-ahead is for the edits, if they were waiting, and then a wait to push goes on.
        _go_ahead(claim, _on_edits(_waits("until_assent", draft)) if is_about_edits or proposals else waits, draft)


def refuse(claim: Claim, draft: Draft) -> None:
    """A "no" forbids what the agent asked leave for, but for what the rest of the prompt then asks for."""
    wanted = [rule for each in draft.reading.claims if each.stance == "permit" for rule in each.rules]
    for proposal in draft.each(_answered_by(claim, draft)):
        asked = (PackageRule(value=rule.value) if type(rule) is Choice else rule for rule in proposal.rules)
        bans = [rule.but(mode="forbid") for rule in asked if isinstance(rule, Target)]
        bans = [ban for ban in bans if not any(excepts(each, ban, draft.catalogue) for each in wanted)]
        if any(each.stance == "request" for each in draft.reading.claims):
            bans = [ban for ban in bans if ban.value != EVERYWHERE]
        for ban in bans:
            duration = "until_request" if ban.value == EVERYWHERE else "until_assent"
            fields = {"stance": "state", "rules": (ban,), "reach": "lineage", "duration": duration}
            if not any(clash(ban, rule, draft.catalogue) for old in _near((ban,), draft) for rule in old.rules):
                state(_answered(proposal, claim, **fields), draft)


def request(claim: Claim, draft: Draft) -> None:
    """A request for changes ends a limit on one question. One that is a go-ahead also ends a wait to edit."""
    for old in draft.each(_waits("until_request", draft)):
        draft.end(old, Ending("retracted", None, "it lapsed at the next request for changes"))
    is_an_answer = draft.remembered.proposals and any(each.stance == "assent" for each in draft.reading.claims)
    if claim.rules and not is_an_answer:
        _go_ahead(claim, _on_edits(_waits("until_assent", draft)), draft)


def _go_ahead(claim: Claim, waits: list[Commitment], draft: Draft) -> None:
    """It ends a wait for this task. One from an instruction file holds again after the next prompt."""
    if leave := tuple(rule.but(mode="permit") for old in waits for rule in old.rules if rule.mode == "forbid"):
        permit(claim.model_copy(update={"rules": leave, "duration": "until_next_prompt"}), draft)


def _waits(duration: Duration, draft: Draft) -> list[Commitment]:
    speaker: Speaker = "customer" if draft.reading.prompt_from == "customer" else "human"
    found = (each for each in draft.related([f"duration:{duration}"]) if each.receipt_id != draft.receipt_id)
    return [each for each in found if may_change(speaker, each, draft)]


def _on_edits(commitments: list[Commitment]) -> list[Commitment]:
    return [each for each in commitments if any(rule.value == EVERYWHERE for rule in each.rules)]


def _answered_by(answer: Claim, draft: Draft) -> list[Claim]:
    """The option that it picks, or else the questions that offered no options."""
    proposals = draft.remembered.proposals
    picked = [each for each in proposals if answer.option and each.option == answer.option]
    return picked or [each for each in proposals if not each.option]


def _answered(proposal: Claim, answer: Claim, **fields: Any) -> Claim:
    return answer.model_copy(update={"text": f'{proposal.text} "{answer.text}"'[:500], **fields})


def _near(rules: tuple[Rule, ...], draft: Draft) -> list[Commitment]:
    return draft.related(neighbour_keys(rules, draft.catalogue)) if rules else []


def _excepted(permits: tuple[Rule, ...], old: Commitment, claim: Claim, draft: Draft) -> list[Rule]:
    if not may_change(claim.speaker, old, draft):
        return []
    # "Commit this" takes the checks for granted, unless they are waived or have just stopped the commit.
    if isinstance(old.rules[0], Requirement) and not (claim.revises or old.id in draft.remembered.refusals):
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
    waits = old.duration in ("until_assent", "until_request") and old.reach == "lineage"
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
