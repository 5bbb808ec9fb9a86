"""A turn's calls join the record, one at a time, so that each is judged by what came before it."""

from scorekeeper.events.actions import Action, Call
from scorekeeper.events.effects import Check, Effect
from scorekeeper.events.evidence import Fact
from scorekeeper.events.stages import Op
from scorekeeper.projections.board import facts_in
from scorekeeper.services.detector import asks
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.evidence.collisions import collision
from scorekeeper.services.policy.kinds.requirements import checks_after


def note_spoken(draft: Draft) -> tuple[Fact, ...]:
    """Those facts of the prompt and the reply that are worth keeping: a brief is no result, nor is a lead's reply."""
    facts = draft.reading.facts
    is_a_delegate = draft.link == "delegation" or (draft.reading.replied and draft.board.direct_delegators(draft.actor))
    kept = tuple(each for each in facts if each.kind != "reply" or is_a_delegate)
    _add(0, Call(tool="", summary="", facts=kept), draft)
    return tuple(each for each in kept if not (each.kind == "result" and each.observed))


def note_call(number: int, call: Action, draft: Draft) -> None:
    if call.hazard and not call.failed:
        _report_collision(call, draft)
    _add(number, call, draft)
    draft.project = draft.project.model_copy(update={"checks": _checks_after(call, draft.project.checks)})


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


def _checks_after(call: Action, checks: tuple[str, ...]) -> tuple[str, ...]:
    """A check that failed does not count as run, whatever the exit status, and it cancels an earlier pass."""
    outcomes = {each.name: each.outcome for each in call.facts if each.kind == "check" and not each.observed}
    failed = {name for name, outcome in outcomes.items() if outcome == "failed"}
    failed |= {
        each.name
        for each in call.facts
        if each.kind == "check" and each.counts.get("passed") == 0 and each.name == Check.TEST
    }
    passed = [Effect(subject="check", value=name) for name, outcome in outcomes.items() if outcome == "passed"]
    if not failed and not call.failed:
        named = {each.value for each in call.effects if each.subject == "check"}
        return checks_after(checks, [*call.effects, *(each for each in passed if each.value not in named)])
    writes = [each for each in call.effects if each.subject == "write" and not call.failed]
    gone = {f"check:{name}" for name in (*failed, Check.ANY)} | set(checks_after((), _runs(call))) if failed else set()
    return tuple(each for each in checks_after(checks, [*writes, *passed]) if each not in gone)


def _runs(call: Action) -> list[Effect]:
    return [each for each in call.effects if each.subject == "run"]
