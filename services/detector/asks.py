"""The gate's findings, a person's answers to its asks, and the one use of an approval."""

from scorekeeper.events import ids
from scorekeeper.events.actions import Action, shown_call
from scorekeeper.events.approvals import Approval
from scorekeeper.events.inputs import AnswerAsk, GateFinding
from scorekeeper.events.json_values import decoded
from scorekeeper.events.passes import Pass
from scorekeeper.events.stages import Op, Ruling
from scorekeeper.services.detector import standing
from scorekeeper.services.detector.draft import Draft, Ending


def note_finding(finding: GateFinding, draft: Draft) -> None:
    approval, named = finding.approval, next((each.path or each.value for each in finding.effects), "")
    draft.rulings.append(
        Ruling(
            op=Op.DENY if finding.decision == "deny" else Op.WARN,
            against=finding.commitment_ids,
            reason=finding.reason,
            quote=shown_call(finding.tool, decoded(finding.arguments))
            if finding.arguments
            else f"{finding.tool} {named}".strip(),
            approval_id=approval and approval.id,
        )
    )
    if finding.decision == "deny":
        standing.count_stop(finding.commitment_ids, draft)
    if approval and draft.board.approval(approval.id) is None:
        draft.put_approval(approval, receipt_id=draft.receipt_id)
    if finding.call_key:
        stop_id = ids.pass_id("stopped", finding.call_key)
        draft.put_pass(Pass(id=stop_id, status="stopped", call_key=finding.call_key, time=draft.time))


def answer(command: AnswerAsk, draft: Draft) -> None:
    if (approval := _in_status(command.approval_id, "waiting", draft)) is None:
        return
    if approval.approver == "operator" and draft.reading.role not in ("operator", "approver"):
        draft.report(f"only an operator or an approver can answer {approval.id}")
        return
    who = draft.reading.by
    status = "declined" if not command.approve else "used" if command.ran else "approved"
    draft.put_approval(approval, status=status, answered_by=who, answered_in=draft.board.sequence + 1)
    rules = [each for each in map(draft.get, approval.commitment_ids) if each and each.live]
    op = Op.APPROVE if command.approve else Op.DECLINE
    draft.rule(op, None, rules, reason=command.reason, quote=approval.summary, approval_id=approval.id)
    for each in draft.each(each for each in rules if not each.policy):
        if command.rule == "keep":
            standing.confirm(each, command.reason, draft)
        elif command.rule == "drop":
            draft.end(each, Ending("retracted", "human", command.reason or "dropped when asked"))
            draft.rule(Op.RETRACT, each, reason=command.reason)


def use(approval_id: str, draft: Draft) -> None:
    if approval := _in_status(approval_id, "approved", draft):
        draft.put_approval(approval, status="used")


def note_run(action: Action, approval_id: str, draft: Draft) -> None:
    """The gate let the call pass on that approval, though the same call may have been asked about again since."""
    if approval := draft.board.approval(approval_id):
        draft.excused_by[id(action)] = approval
        draft.put_approval(approval, status="done")


def excused(action: Action, draft: Draft) -> tuple[str, ...]:
    """The commitments that a person let this call break."""
    approval = _use_up(action, draft)
    return approval.commitment_ids if approval else ()


def was_approved(action: Action, draft: Draft) -> bool:
    """For a call that collides with another agent's."""
    return _use_up(action, draft) is not None


def _use_up(action: Action, draft: Draft) -> Approval | None:
    if id(action) not in draft.excused_by:
        stored = draft.board.latest_approval(action.call_key)
        approval = stored and draft.approvals.get(stored.id, stored)
        if approval and (
            approval.status == "used" or (approval.status == "approved" and approval.expires_at > draft.time)
        ):
            note_run(action, approval.id, draft)
    return draft.excused_by.get(id(action))


def _in_status(approval_id: str, status: str, draft: Draft) -> Approval | None:
    approval = draft.board.approval(approval_id)
    if approval is None:
        draft.report(f"there is no approval {approval_id!r}")
    elif approval.status != status:
        draft.report(f"{approval_id} is already {approval.status}")
    elif approval.expires_at <= draft.time:
        draft.report(f"{approval_id} has expired")
    else:
        return approval
    return None
