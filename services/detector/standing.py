"""How a rule's standing rises and falls after it is made."""

from collections.abc import Iterable

from scorekeeper.events.commitment import STANDINGS, Claim, Commitment, Speaker
from scorekeeper.events.rules import ANY_TOPIC
from scorekeeper.events.stages import Op
from scorekeeper.projections.board import answer_key
from scorekeeper.services.detector.authority import may_change
from scorekeeper.services.detector.draft import Draft

MAX_REFUSALS = 3
"""After this many in a row a plain rule asks, so that no misreading can stall a session."""


def confirm(commitment: Commitment, reason: str, draft: Draft) -> None:
    if not commitment.rules:
        draft.report(f"{commitment.id} has no rule that the gate could check; pin it with a --scope")
        return
    draft.rule(Op.SUPPORT, draft.stand_by(commitment, standing="confirmed", doubt=""), reason=reason or "confirmed")


def as_answered(claim: Claim, draft: Draft) -> Claim | None:
    """A file's rule as a person has settled it: confirmed if they kept it, and None if they dropped it.

    The answer outlasts a change of markup, a move to another file, and a stay on a branch that lacks the line.
    """
    same = [old for old in draft.find([answer_key(claim.quote)]) if set(old.rules) == set(claim.rules)]
    if any(old.ended_by == "human" for old in same):
        return None
    is_kept = claim.speaker == "instructions" and any(old.paths == claim.paths for old in same)
    return claim.model_copy(update={"standing": "confirmed", "doubt": ""}) if is_kept else claim


def restate(claim: Claim, old: Commitment, draft: Draft) -> Commitment:
    """To say a rule again more plainly raises its standing."""
    is_surer = bool(claim.rules) and STANDINGS.index(claim.standing) > STANDINGS.index(old.standing)
    may_raise = claim.speaker != "customer" or may_change("customer", old, draft)
    return draft.put(old, standing=claim.standing, doubt=claim.doubt) if is_surer and may_raise else old


def doubt(commitment: Commitment, reason: str, draft: Draft) -> None:
    """A plain rule becomes a read one, which asks. What a person has confirmed stays."""
    if commitment.live and commitment.standing == "plain":
        draft.put(commitment, standing="read", doubt=reason)


def doubt_mentioned(speaker: Speaker, draft: Draft) -> None:
    """A prompt that touches on a plain rule may have lifted it in words that we did not understand."""
    mentions = draft.reading.mentions
    if not draft.keys_in_use(["standing:plain"], draft.holders):
        return
    asked = (topic for each in draft.remembered.proposals for topic in each.topics if speaker != "brief")
    bearing = {
        "it has been mentioned since, in words that may have changed it": [f"plain:{each}" for each in mentions or ()],
        "an answer since then may have changed it": [f"plain:{each}" for each in asked],
        "a later prompt may have ended it": [f"plain:{ANY_TOPIC}", "duration:until_assent"],
        "it was followed by words that we could not read": ["standing:plain"] if mentions is None else [],
    }
    for reason, keys in bearing.items():
        for each in draft.each(draft.related(keys) if keys else ()):
            if may_change(speaker, each, draft):
                doubt(each, reason, draft)
    if any(claim.stance == "assent" for claim in draft.reading.claims) and not draft.remembered.proposals:
        for each in draft.each(draft.related(["standing:plain"])):
            if each.reach == "lineage" and each.rules[0].subject == "act" and may_change(speaker, each, draft):
                doubt(each, "the human has approved of the work since, which may have ended it", draft)


def count_stop(commitment_ids: Iterable[str], draft: Draft) -> None:
    for each in filter(None, map(draft.get, commitment_ids)):
        draft.remember(refusals=draft.memory.refusals | {each.id: draft.memory.refusals.get(each.id, 0) + 1})
        if draft.memory.refusals[each.id] >= MAX_REFUSALS:
            doubt(each, f"it has refused {MAX_REFUSALS} calls in a row, so we may have misread it", draft)
