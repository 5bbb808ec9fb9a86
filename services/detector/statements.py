"""A claim that states a rule or a decision, checked against the live commitments."""

from collections.abc import Sequence

from scorekeeper.events.commitment import Actor, Claim, Commitment
from scorekeeper.events.rules import Rule
from scorekeeper.events.stages import REMOVED, Op
from scorekeeper.projections.board import claim_key
from scorekeeper.services.detector import standing
from scorekeeper.services.detector.authority import MAY_SUPERSEDE, may_change, was_edited
from scorekeeper.services.detector.draft import Draft, Ending
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.kinds.choices import are_rivals
from scorekeeper.services.policy.relations import clashing, neighbour_keys
from scorekeeper.services.policy.scope import spell

Displaced = list[tuple[Commitment, set[Rule]]]
"""Commitments, each with those of its rules that have to go."""


def state(claim: Claim, draft: Draft) -> None:
    if claim.kind == "assumption" or (claim.rules and claim.standing == "noted"):  # It displaces nothing.
        _add(claim, [], draft)
        return
    keys = neighbour_keys(claim.rules, draft.catalogue)
    near = draft.related(keys, {"", *(rule.component for rule in claim.rules)}) if keys else []
    if (
        claim.speaker in ("operator", "human") and claim.reach == "board"
    ):  # A choice that a brief made for some other lineage.
        choices = [key for key in keys if key.startswith("choose:")]
        near += [each for each in draft.find(choices, components=[""]) if each not in near]
    displaced = [(old, lost) for old in near if (lost := _displaced(claim, old, draft))]
    named = draft.get(claim.replaces) if claim.replaces else None
    # A challenger binds nobody, so to name one without the authority to end it is no conflict.
    if (
        named
        and named.live
        and not named.policy
        and (not named.conflicts_with or may_change(claim.speaker, named, draft))
    ):
        displaced = [(named, set(named.rules)), *(each for each in displaced if each[0].id != named.id)]
    if claim.evidence and displaced and all(may_change("evidence", old, draft) for old, _ in displaced):
        claim = claim.model_copy(update={"speaker": "evidence"})
    if barring := [old for old, _ in displaced if not may_change(claim.speaker, old, draft)]:
        _refuse(claim, barring, draft)
    elif displaced:
        _supersede(claim, displaced, draft)
    else:
        _add(claim, near, draft)


def conflict(claim: Claim, incumbents: Sequence[Commitment], draft: Draft, reason: str) -> None:
    """The incumbents go on binding. The same drift again is a new finding, but not a new challenger."""
    known = (
        each
        for each in draft.challengers(incumbents[0])
        if (each.rules, each.agent) == (claim.rules, draft.actor.agent)
        and {incumbent.id for incumbent in incumbents} <= set(each.conflicts_with)
    )
    challenger = next((each for each in known if each.rules or each.claim == claim.text), None)
    challenger = challenger or draft.commit(
        claim, status="conflicted", conflicts_with=tuple(each.id for each in incumbents)
    )
    for incumbent in draft.each(incumbents):
        if incumbent.status != "conflicted":
            draft.put(incumbent, status="conflicted")
    draft.rule(Op.BRANCH_CONFLICT, challenger, incumbents, reason=reason, quote=claim.quote)


def end_rules(old: Commitment, lost: set[Rule], draft: Draft, ending: Ending, successor: Commitment | None) -> None:
    """End a commitment. Its other rules carry on in a new one, with the same backing."""
    kept = tuple(rule for rule in old.rules if rule not in lost)
    draft.end(old, ending, successor)
    if any(rule.mode != "permit" for rule in kept):
        claim = f"Still standing ({', '.join(spell(kept))}) of: {old.claim}"[:500]
        draft.put(
            old, id=draft.next_id(), claim=claim, status="active", rules=kept, scope=spell(kept), supersedes=(old.id,)
        )


def _displaced(claim: Claim, old: Commitment, draft: Draft) -> set[Rule]:
    if claim.line and old.entitlement.document and claim.paths != old.paths:
        return set()  # Files for different parts of a project may differ.
    said_together = old.receipt_id == draft.receipt_id and old.entitlement.source == claim.speaker
    lost = clashing(claim.rules, old.rules, draft.catalogue)
    if (said_together or claim.partial) and not claim.revises:
        return set() if said_together else {rule for rule in lost if rule.mode == "forbid"}
    lost -= set(claim.rules)
    # An agent may not carve a part out of a choice for the whole either.
    if claim.speaker not in ("operator", "human", "instructions"):
        whole = (rule for rule in old.rules if not (rule.environment or rule.component))
        lost |= {rule for rule in whole if _holds_a_rival([rule], claim, draft)}
    grants = [rule.value for rule in claim.rules if rule.mode == "only"]
    # A new limit on an actor's task replaces the same speaker's previous limit.
    if (
        grants
        and not said_together
        and old.reach == claim.reach == "lineage"
        and old.actor == draft.actor
        and may_change(claim.speaker, old, draft)
        and old.entitlement.source == claim.speaker
    ):
        if set(old.rules) != set(claim.rules):
            lost |= {rule for rule in old.rules if rule.mode == "only"}
        lost |= {
            rule
            for rule in old.rules
            if (rule.mode, rule.subject) == ("forbid", "write")
            and any(globs.within(each, rule.value) for each in grants)
        }
    return lost


def _holds_a_rival(rules: Sequence[Rule], claim: Claim, draft: Draft) -> bool:
    choices = (rule for rule in rules if rule.mode == "choose")
    return any(are_rivals(new, rule, draft.catalogue) for rule in choices for new in claim.rules)


def _refuse(claim: Claim, barring: list[Commitment], draft: Draft) -> None:
    if claim.speaker in ("brief", "customer"):
        return  # To ask for a thing changes nothing. To do it is the conflict.
    if claim.speaker in ("human", "instructions") and all(map(draft.predates, barring)):
        late = draft.commit(
            claim, status="superseded", superseded_by=barring[0].id, note="it arrived after a later commitment"
        )
        draft.rule(Op.ASSERT, late, barring, reason="a later commitment already stands in its place", quote=claim.quote)
        return
    conflict(claim, barring, draft, f"{claim.speaker} may not supersede {barring[0].entitlement.source}")


def _supersede(claim: Claim, displaced: Displaced, draft: Draft) -> None:
    olds = [old for old, _ in displaced]
    grants = [rule.value for old in olds for rule in old.rules if rule.mode == "only"]
    narrows = bool(grants) and all(
        rule.mode == "only" and any(globs.within(rule.value, each) for each in grants) for rule in claim.rules
    )
    if claim.partial:  # The earlier choice stays good for everything else.
        rest = [
            rule
            for _, lost in displaced
            for rule in sorted(lost, key=lambda rule: (rule.subject, rule.value, rule.environment, rule.component))
            if rule.mode == "choose"
        ]
        claim = claim.model_copy(update={"rules": (*claim.rules, *rest)})
    made = draft.commit(claim, supersedes=tuple(old.id for old in olds))
    for old, lost in draft.each(displaced):
        end_rules(old, lost, draft, Ending("refined" if narrows else "superseded", claim.speaker, claim.text), made)
    draft.rule(Op.REFINE if narrows else Op.SUPERSEDE, made, olds, quote=claim.quote)


def _add(claim: Claim, near: list[Commitment], draft: Draft) -> None:
    candidates = (
        near
        if claim.rules and claim.kind != "assumption" and claim.standing != "noted"
        else draft.related([claim_key(claim.text)])
    )
    same = [old for old in candidates if set(claim.rules) <= set(old.rules) and _lasts_as_long(old, claim, draft)]
    # The same thing from a higher authority is a commitment of its own, which a lower one cannot then undo.
    outranked = [
        old
        for old in same
        if old.entitlement.source != claim.speaker and old.entitlement.source in MAY_SUPERSEDE[claim.speaker]
    ]
    if backed := [old for old in same if old not in outranked]:
        _support(claim, backed[0], draft)
        return
    weaker = [
        old
        for old in outranked
        if old.entitlement.source != "instructions"
        and old.rules == claim.rules
        and may_change(claim.speaker, old, draft)
    ]
    made = draft.commit(claim, supersedes=tuple(old.id for old in weaker))
    for old in draft.each(weaker):
        draft.end(old, Ending("refined", claim.speaker, claim.text), made)
    draft.rule(Op.REFINE if weaker else Op.ASSERT, made, weaker, quote=claim.quote)
    if others := [old for old in near if _holds_a_rival(old.rules, claim, draft)]:
        draft.rule(Op.COEXIST, made, others, reason="they are for different environments, components or purposes")


def _lasts_as_long(old: Commitment, claim: Claim, draft: Draft) -> bool:
    reaches = (
        old.reach == "board"
        or (claim.reach == "lineage" and not old.paths)
        or old.holder == Actor.of_file(draft.loaded)
    )
    # Two grants with paths in common are still two grants, and a line in a second file outlives the first file.
    same_grant = not any(rule.mode == "only" for rule in old.rules) or set(old.rules) == set(claim.rules)
    document = draft.reading.document
    same_file = (
        not (document and claim.line and old.entitlement.document)
        or old.entitlement.document == document.name
        or old.entitlement.line == claim.line
    )
    return (
        old.live
        and reaches
        and same_grant
        and same_file
        and old.duration in ("standing", claim.duration)
        and (old.kind != "assumption" or claim.kind == "assumption")
    )


def _follow_line(claim: Claim, old: Commitment, draft: Draft) -> Commitment:
    """Its line may have moved, or its file may now be for other paths. An agent's edit narrows nothing."""
    paths = old.paths if claim.paths and was_edited(REMOVED + old.entitlement.line, draft) else claim.paths
    if (old.line_number, old.paths) == (claim.line_number, paths) or old.entitlement.source != claim.speaker:
        return old
    return draft.put(draft.get(old.id) or old, line_number=claim.line_number, paths=paths)


def _support(claim: Claim, old: Commitment, draft: Draft) -> None:
    if old.receipt_id == draft.receipt_id:
        return
    settles = claim.speaker in ("operator", "human")
    old = standing.restate(claim, draft.stand_by(old) if settles else old, draft)
    # To say it again is how a human settles a conflict in its favour.
    losers = draft.challengers(old) if settles else []
    for challenger in draft.each(losers):
        draft.end(challenger, Ending("superseded", claim.speaker, claim.text), old)
    if claim.line and draft.reading.document and old.entitlement.document == draft.reading.document.name:
        old = _follow_line(claim, old, draft)
    if claim.line and old.entitlement.line not in ("", claim.line):  # The line was reworded.
        draft.put(
            draft.get(old.id) or old,
            claim=claim.text,
            entitlement=old.entitlement.model_copy(update={"line": claim.line, "quote": claim.quote}),
        )
    elif claim.line and old.entitlement.line:
        return  # The same file, read again.
    draft.rule(Op.SUPPORT, old, losers, quote=claim.quote)
