"""Inputs that need no reading. The door has checked that the caller's role may send each."""

from scorekeeper.events.commitment import Commitment, Entitlement
from scorekeeper.events.inputs import CarriedOver, Challenge, Confirm, Inherit, Resolve, Retract
from scorekeeper.events.stages import Op
from scorekeeper.services.detector import standing
from scorekeeper.services.detector.draft import Draft, Ending
from scorekeeper.services.detector.statements import end_rules
from scorekeeper.services.policy.relations import clashing


def retract(command: Retract, draft: Draft) -> None:
    if not (old := _live(command.commitment_id, draft)):
        return
    by_agent = draft.reading.role == "agent"
    if by_agent and not old.is_own_word(*draft.actor):
        draft.report(f"only the human can retract {old.id}")
        return
    if _is_locked([old], draft):
        return
    draft.end(old, Ending("retracted", "agent" if by_agent else "human", command.reason or "retracted"))
    draft.rule(Op.RETRACT, old, reason=command.reason)


def resolve(command: Resolve, draft: Draft) -> None:
    """To keep an act accepts that act alone. Only `retract` ends a rule that it broke."""
    if not (kept := _live(command.keep, draft)):
        return
    ending = Ending("superseded", "human", command.reason or f"kept {kept.id}")
    if kept.status != "conflicted":
        draft.report(f"{kept.id} is in no conflict")
    elif not kept.conflicts_with:
        losers = draft.challengers(kept)
        for challenger in draft.each(losers):
            draft.end(challenger, ending, kept)
        kept = draft.stand_by(kept, standing="confirmed" if kept.rules else "noted", doubt="")
        draft.rule(Op.SUPPORT, kept, losers, reason=command.reason)
    else:
        incumbents = [each for each in map(draft.get, kept.conflicts_with) if each and each.live]
        if _is_locked(incumbents, draft):
            return
        origin = draft.board.turn(kept.receipt_id)
        is_pin = origin is not None and origin.type == "pin"
        if command.once or not (kept.rules or is_pin):
            draft.end(kept, Ending("retracted", "human", command.reason or "accepted once"))
            draft.rule(Op.APPROVE, kept, incumbents, reason=command.reason or "this act only; the rules still bind")
        else:
            _adopt(kept, incumbents, ending, command.reason, draft, is_pin=is_pin)


def _adopt(
    kept: Commitment, incumbents: list[Commitment], ending: Ending, reason: str, draft: Draft, *, is_pin: bool
) -> None:
    """A rival choice ends only the rules that it contradicts. A pin that contradicts none was sent to replace them."""
    lost = {old.id: clashing(kept.rules, old.rules, draft.catalogue) for old in incumbents}
    losers = [old for old in incumbents if lost[old.id] or is_pin]
    winner = draft.stand_by(
        kept,
        status="active",
        conflicts_with=(),
        standing="confirmed" if kept.rules else "noted",
        entitlement=Entitlement(source="human", quote=kept.entitlement.quote, receipt_id=draft.receipt_id),
        adopted_from=kept.entitlement.source,
        supersedes=tuple(old.id for old in losers),
    )
    for old in draft.each(losers):
        end_rules(old, lost[old.id] or set(old.rules), draft, ending, winner)
    draft.release(kept.conflicts_with)
    draft.rule(Op.SUPERSEDE if losers else Op.ASSERT, winner, losers, reason=reason)


def confirm(command: Confirm, draft: Draft) -> None:
    if old := _live(command.commitment_id, draft):
        standing.confirm(old, command.reason, draft)


def challenge(command: Challenge, draft: Draft) -> None:
    """A challenged commitment is not enforced, so a challenge to a rule is noted and changes nothing."""
    if old := _live(command.commitment_id, draft):
        if (
            old.kind in ("assertion", "assumption")
            and not old.rules
            and old.entitlement.source not in ("operator", "human")
        ):
            draft.put(old, challenged=True, note=command.reason)
        draft.rule(Op.CHALLENGE, old, reason=command.reason)


def carry_over(command: CarriedOver, draft: Draft) -> None:
    for commitment in draft.each(command.commitments):
        if draft.get(commitment.id) is None:
            draft.rule(
                Op.ASSERT,
                draft.put(commitment, time=min(commitment.time, draft.reading.recorded_at)),
                reason="carried over",
            )


def inherit(command: Inherit, draft: Draft) -> None:
    for copy in draft.each(each for each in command.commitments if draft.get(each.id) is None):
        draft.rule(Op.ASSERT, draft.put(copy), reason=f"it binds {copy.agent}'s delegator on {copy.inherited_from}")
    for copy in draft.each(each for each in map(draft.get, command.ended) if each and each.live):
        draft.end(copy, ending := Ending("retracted", None, f"it has ended or changed on {copy.inherited_from}"))
        draft.rule(Op.RETRACT, copy, reason=ending.reason)


def _is_locked(commitments: list[Commitment], draft: Draft) -> bool:
    locked = [
        each for each in commitments if each.entitlement.source == "operator" and draft.reading.role != "operator"
    ]
    for each in locked:
        draft.report(f"{each.id} is locked: only an operator can end it")
    return bool(locked)


def _live(commitment_id: str, draft: Draft) -> Commitment | None:
    found = draft.get(commitment_id)
    if found is None or not found.live:
        draft.report(
            f"{commitment_id} is already {found.status}" if found else f"there is no commitment {commitment_id!r}"
        )
        return None
    if found.policy:
        draft.report(f"{commitment_id} is a rule of policy {found.policy.name}, and only a new version changes it")
        return None
    return found
