"""How a rule's standing rises and falls after it is made."""

from collections.abc import Iterable

from scorekeeper.events.commitment import STANDINGS, Claim, Commitment
from scorekeeper.events.stages import Op
from scorekeeper.services.detector.draft import Draft

MAX_REFUSALS = 3
"""After this many in a row a plain rule asks, so that no misreading can stall a session."""


def confirm(commitment: Commitment, reason: str, draft: Draft) -> None:
    if not commitment.rules:
        draft.report(f"{commitment.id} has no rule that the gate could check; pin it with a --scope")
        return
    draft.rule(Op.SUPPORT, draft.stand_by(commitment, standing="confirmed", doubt=""), reason=reason or "confirmed")


def restate(claim: Claim, old: Commitment, draft: Draft) -> Commitment:
    """To say a rule again more plainly raises its standing."""
    is_surer = bool(claim.rules) and STANDINGS.index(claim.standing) > STANDINGS.index(old.standing)
    return draft.put(old, standing=claim.standing, doubt=claim.doubt) if is_surer else old


def doubt(commitment: Commitment, reason: str, draft: Draft) -> None:
    """A plain rule becomes a read one, which asks. What a person has confirmed stays."""
    if commitment.live and commitment.standing == "plain":
        draft.put(commitment, standing="read", doubt=reason)


def count_refusal(commitment_ids: Iterable[str], draft: Draft) -> None:
    for each in filter(None, map(draft.get, commitment_ids)):
        if each.standing == "plain":
            draft.remember(refusals=draft.memory.refusals | {each.id: draft.memory.refusals.get(each.id, 0) + 1})
            if draft.memory.refusals[each.id] >= MAX_REFUSALS:
                doubt(each, f"it has refused {MAX_REFUSALS} calls in a row, so we may have misread it", draft)
