"""What the agent announced and did, checked against the board."""

from collections.abc import Sequence

from scorekeeper.events.actions import Action
from scorekeeper.events.commitment import Claim
from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import make_rule
from scorekeeper.events.stages import Op
from scorekeeper.services.detector import asks
from scorekeeper.services.detector.authority import may_change
from scorekeeper.services.detector.draft import Draft, Ending
from scorekeeper.services.detector.statements import conflict, state
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.choices import Choices
from scorekeeper.services.policy.wording import describe


def announce(claim: Claim, draft: Draft) -> None:
    breaches, in_force = _breaches(claim.effects, draft), InForce(draft, draft.holders, draft.catalogue)
    answered = claim.evidence and all(
        each.rule.mode == "choose" and may_change("evidence", each.commitment, draft) for each in breaches
    )
    if breaches and not answered:
        _report(claim, breaches, draft)
    elif claim.rules and (breaches or not any(Choices().breaches(claim.effects, in_force))):
        # It needed no permission, so any rival choice that it meets is one that it may stand beside.
        state(claim.model_copy(update={"partial": not breaches, "revises": bool(breaches)}), draft)


def perform(call: Action, draft: Draft) -> None:
    if call.failed:
        return
    breaches = _breaches(call.effects, draft, draft.project.checks)
    excused = asks.excused(call, draft) if breaches else ()
    if breaches := [each for each in breaches if each.commitment.id not in excused]:
        effect = breaches[0].effect
        # If the human sides with the act, this is the choice that they adopt.
        chosen = tuple(
            make_rule("choose", each.effect.subject, each.effect.value)
            for each in breaches[:1]
            if each.rule.mode == "choose"
        )
        text = f"A {call.tool} call {describe(effect, draft.catalogue)}"
        _report(Claim(speaker="agent", text=text, quote=call.summary, rules=chosen), breaches, draft)
        _cite_call(call, {each.commitment.id for each in breaches}, draft)


def take_back(claim: Claim, draft: Draft) -> None:
    """ "I was wrong" with no subject means the actor's latest unbacked claim."""
    keys = [f"topic:{topic}" for topic in claim.topics] or ["challenged"]
    own = [
        each
        for each in draft.related(keys)
        if each.kind == "assertion" and each.actor == draft.actor and each.receipt_id != draft.receipt_id
    ]
    for old in draft.each(own if claim.topics else own[-1:]):
        if old.entitlement.source in ("agent", "evidence"):
            draft.end(old, Ending("retracted", "agent", claim.text))
            draft.rule(Op.RETRACT, old, quote=claim.quote)


def _breaches(effects: Sequence[Effect], draft: Draft, checks: Sequence[str] | None = None) -> list[Breach]:
    found = judge.breaches(effects, InForce(draft, draft.holders, draft.catalogue, checks))
    return [each for each in found if not draft.predates(each.commitment)]


def _report(claim: Claim, breaches: Sequence[Breach], draft: Draft) -> None:
    """Announcing a thing and doing it in one turn is one conflict."""
    reported = {each for ruling in draft.rulings if ruling.op == Op.BRANCH_CONFLICT for each in ruling.against}
    incumbents = {each.commitment.id: each.commitment for each in breaches if each.commitment.id not in reported}
    if incumbents:
        conflict(
            claim,
            list(incumbents.values()),
            draft,
            f"the agent {describe(breaches[0].effect, draft.catalogue)}, which nobody authorised",
        )


def _cite_call(call: Action, broken: set[str], draft: Draft) -> None:
    index = next(index for index, each in enumerate(draft.reading.calls) if each is call)
    for position, ruling in enumerate(draft.rulings):
        if ruling.op == Op.BRANCH_CONFLICT and not broken.isdisjoint(ruling.against):
            draft.rulings[position] = ruling.model_copy(update={"calls": (*ruling.calls, index)})
