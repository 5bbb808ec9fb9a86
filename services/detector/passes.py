"""Grants, in log order: of two gates that want one approval, one yes or the last of a budget, the first gets it."""

from scorekeeper.events.actions import Action
from scorekeeper.events.passes import Pass
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import Op, Ruling
from scorekeeper.events.turn import PEOPLE
from scorekeeper.services.detector import asks
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.operator_policy import consent


def grant(passing: Pass, draft: Draft) -> None:
    """All that it asks of this board, or nothing. The receipt's `problem` says why not."""
    if draft.ledger.get(passing.id):
        draft.report("the gate has already given up on this call")
    elif draft.board.name == BUDGET_BOARD:
        for charge in passing.charges:
            if charge.checked and (excess := draft.ledger.excess(charge, passing.time)):
                draft.report(f"the call {excess}")
    elif passing.yes and passing.yes != unused_yes(draft):
        draft.report("that yes is used up, or is no longer the person's last word")
    elif passing.approval_id:
        asks.use(passing.approval_id, draft)
    if not draft.problem:
        draft.put_pass(passing)


def settle(passing: Pass, draft: Draft) -> None:
    """Take a share back, or count a call that ran without one."""
    known = draft.ledger.get(passing.id)
    if passing.status == "ungated" and known is None:
        for charge in passing.charges:
            if charge.checked and (excess := draft.ledger.excess(charge, passing.time, has_run=True)):
                reason, against = f"counting every board, the call {excess}", (charge.commitment_id,)
                draft.rulings.append(Ruling(op=Op.BRANCH_CONFLICT, against=against, reason=reason))
        draft.put_pass(passing)
    elif passing.status == "returned" and (known is None or known.status == "granted"):
        draft.put_pass(passing if known else passing.but(yes=""))


def close(call: Action, draft: Draft) -> Pass | None:
    """The grant under which a recorded call ran. An agent's own word that it failed gives nothing back."""
    still_open = (
        each for each in draft.board.passes_for(call.call_key, "granted") if each.id not in draft.ledger.changed
    )
    granted = next(still_open, None)
    if granted and not (call.failed and draft.reading.role == "agent"):
        draft.put_pass(granted := granted.but(status="returned" if call.failed else "ran"))
    if granted and granted.approval_id:
        asks.note_run(call, granted.approval_id, draft)
    return granted


def was_stopped(call: Action, draft: Draft) -> bool:
    return bool(draft.board.passes_for(call.call_key, "stopped"))


def hear(draft: Draft) -> None:
    """A yes answers a reply, and "okay" only a question. A second yes with no reply between is still the first."""
    said, memory = draft.reading.agreement, draft.memory
    if memory.spoke == "question" or (memory.spoke == "reply" and said == "yes"):
        draft.remember(spoke=None, yes=draft.receipt_id if said else "")
    else:
        draft.remember(spoke=None, yes=memory.yes if said and not memory.spoke else "")


def note_reply(draft: Draft) -> None:
    draft.remember(spoke="question" if draft.reading.asks or draft.memory.spoke == "question" else "reply")


def unused_yes(draft: Draft) -> str:
    if draft.reading.prompt_from in PEOPLE:
        yes = "" if draft.board.is_yes_used(draft.memory.yes) else draft.memory.yes
    else:
        yes = consent.unused_yes(draft.board, draft.actor, draft.delegator)
    return "" if any(each.yes == yes for each in draft.ledger.changed.values()) else yes
