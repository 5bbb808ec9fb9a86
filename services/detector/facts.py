"""A turn's calls join the record, one at a time, so that each is judged by what came before it."""

from scorekeeper.events.actions import Action, Call
from scorekeeper.events.evidence import Fact
from scorekeeper.events.stages import Op
from scorekeeper.projections.board import facts_in
from scorekeeper.services.detector import asks, checklist
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.evidence.collisions import collision


def note_spoken(draft: Draft) -> tuple[Fact, ...]:
    """Those facts of the prompt and the reply that are worth keeping: a brief is no result, nor is a lead's reply."""
    if not (facts := draft.reading.facts):
        return ()
    is_a_delegate = draft.link == "delegation" or (draft.reading.replied and draft.board.direct_delegators(draft.actor))
    kept = tuple(each for each in facts if each.kind != "reply" or is_a_delegate)
    if kept:
        _add(0, Call(tool="", summary="", facts=kept), draft)
    _set_checks(checklist.after_logs(draft.project.checks, kept), draft)
    return tuple(each for each in kept if not (each.kind == "result" and each.observed))


def note_call(number: int, call: Action, draft: Draft) -> None:
    if call.hazard and not call.failed:
        _report_collision(call, draft)
    _add(number, call, draft)
    _set_checks(checklist.after_call(draft.project.checks, call), draft)


def _set_checks(checks: tuple[str, ...], draft: Draft) -> None:
    if checks != draft.project.checks:
        draft.project = draft.project.model_copy(update={"checks": checks})


def _add(number: int, call: Call, draft: Draft) -> None:
    draft.facts += facts_in(draft.reading, draft.sequence, draft.reading.root, number, call)
    for result in (each for each in call.facts if each.kind == "result"):
        replies = (
            each for each in draft.record().with_key("reply", result.key) if each.actor in draft.record().team[1:]
        )
        if reply := next(replies, None):
            draft.results.append(reply)
            draft.rely_on([reply.receipt_id])


def _report_collision(call: Action, draft: Draft) -> None:
    found = call.hazard and collision(call.hazard, draft.record(), draft.time, draft.memory.consents)
    if not found or asks.was_approved(call, draft):
        return
    # A service that knows a repeat for one answers with an error, or with the first one's id.
    own = next((each for each in call.facts if each.key), None)
    if own is None or (own.outcome != "failed" and not _is_same_result(own, found.cited[0].fact)):
        draft.rule(Op.BRANCH_CONFLICT, None, reason=f"the call {found.reason}", quote=call.summary)


def _is_same_result(one: Fact, other: Fact) -> bool:
    return one.values == other.values and bool(set(one.values) - set(one.targets))
