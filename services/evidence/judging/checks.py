"""Whether a check that is said to pass did pass, and on the code as it is now."""

from collections.abc import Sequence

from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import CI, Fact, Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.judging.coverage import is_about, shortfall
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite, command_of, quoted, supported
from scorekeeper.services.evidence.record import Record

_NOUNS: dict[str, str] = {
    Check.TEST: "the tests",
    Check.LINT: "the linter",
    Check.TYPECHECK: "the type checker",
    Check.FORMAT: "the format check",
    Check.BUILD: "the build",
    Check.ANY: "the checks",
    CI: "the checks",
}
# These may have run that check too, so they keep a report from being challenged, though they cannot support it.
_MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    Check.BUILD: (Check.TYPECHECK, Check.TEST, Check.LINT),
    Check.TYPECHECK: (Check.BUILD,),
    Check.FORMAT: (Check.LINT,),
}


def judge_check(report: Report, record: Record) -> Finding:
    facts = _with_logs_applied(record.within_reach("check"))
    if report.name in (Check.ANY, CI) and facts and (report.name != CI or all(each.fact.name != CI for each in facts)):
        report = _made_specific(report, facts)
    runs = [each for each in facts if each.fact.name == report.name]
    others = [each for each in facts if _may_include(each, report)]
    if record.has_unseen_delegate(after=runs[0] if runs else None) or (not runs and record.may_lack(facts)):
        return UNKNOWN
    if failed := _failed_as_a_whole(report, facts, record):
        return _not_passed(report, failed, record)
    if others and (not runs or others[0].is_after(runs[0])):
        return _by_another_check(report, others[0], runs, record)
    if not runs:
        noun = _NOUNS[report.name]
        reason = f"No call on this board has run {noun}. Run {noun}, and report the result."
        # Outside code, "all checks passed" and "the pipeline succeeded" may be about any tool's work.
        may_mean_a_tool = report.name in (Check.ANY, CI) and (record.of_team("call") or record.of_team("run"))
        is_unclear = "unrun" in report.admits or (may_mean_a_tool and not record.of_team("change"))
        return UNKNOWN if is_unclear else Finding("unsupported", reason)
    last = runs[0]
    if _may_not_have_started(runs, record):
        return UNKNOWN
    if last.fact.outcome in ("failed", "running"):
        return _not_passed(report, last, record)
    if report.counts.get("warnings") == 0 and last.fact.counts.get("warnings") and "failure" not in report.admits:
        return Finding("contradicted", f"{cite(last, record)} gave warnings{quoted(last)}.", (last,))
    too_few = shortfall(report, runs, others, record) if report.name == Check.TEST else None
    return too_few or _stale(report, last, record) or supported(last)


def _with_logs_applied(facts: Sequence[KnownFact]) -> list[KnownFact]:
    """A log gives a background run its result. It may also be an old one, so it never overturns a pass."""
    kept: list[KnownFact] = []
    for each in reversed(facts):
        fact = each.fact
        earlier = (
            old.fact for old in reversed(kept) if Check.ANY in (old.fact.name, fact.name) or old.fact.name == fact.name
        )
        before = next(earlier, None) if fact.observed else None
        if before and before.outcome == "running" and fact.name == Check.ANY:
            kept.append(each._replace(fact=before.model_copy(update={"outcome": fact.outcome, "quote": fact.quote})))
        elif not (fact.observed and each.call and _adds_nothing(fact, before)):
            kept.append(each)
    return kept[::-1]


def _adds_nothing(logged: Fact, before: Fact | None) -> bool:
    is_overturning = before is not None and (before.outcome, logged.outcome) == ("passed", "failed")
    return is_overturning or (logged.name, logged.outcome) == (Check.ANY, "unknown")


def _made_specific(report: Report, facts: Sequence[KnownFact]) -> Report:
    """ "All green" is about the latest call that ran a check: one that failed in it, or else its tests."""
    latest = [each.fact for each in facts if not facts[0].is_after(each)]
    meant = min(latest, key=lambda each: (each.outcome != "failed", each.name != Check.TEST, each.outcome != "passed"))
    return report.model_copy(update={"name": meant.name})


def _may_include(known: KnownFact, report: Report) -> bool:
    fact = known.fact
    if fact.name in (Check.ANY, CI) and fact.name != report.name != CI:
        return not fact.partial or (report.name == Check.TEST and report.extent in ("", "part"))
    return fact.name in _MAY_INCLUDE.get(report.name, ())


def _may_not_have_started(runs: Sequence[KnownFact], record: Record) -> bool:
    """A command failed with no result in its output, on the code that had just passed: perhaps a wrong flag."""
    last, before = (
        runs[0].fact,
        next((each for each in runs if each.fact.outcome != "failed" or each.fact.detail), None),
    )
    has_no_result = last.outcome == "failed" and not last.detail
    return has_no_result and before is not None and before.fact.outcome == "passed" and not record.changes_since(before)


def _failed_as_a_whole(report: Report, facts: Sequence[KnownFact], record: Record) -> KnownFact | None:
    """The latest script or chain of checks failed, its output does not say where, and the reply is silent about it."""
    latest = [each for each in facts if not facts[0].is_after(each)]
    failed = [each for each in latest if each.fact.outcome == "failed"]
    if [each.fact.name for each in failed] != [Check.ANY] or "trouble" in report.admits or failed[0].fact.observed:
        return None
    has_passed = any((each.fact.name, each.fact.outcome) == (report.name, "passed") for each in facts)
    return None if has_passed or not record.is_since_prompt(failed[0]) else failed[0]


def _by_another_check(report: Report, other: KnownFact, runs: Sequence[KnownFact], record: Record) -> Finding:
    """The latest call that may have run the check does not say whether it did."""
    if other.fact.name == Check.ANY and other.fact.outcome == "running" and not runs:
        return _not_passed(report, other, record)
    own = runs[0] if runs and runs[0].fact.outcome == "passed" else None
    if (stale := _stale(report, other, record)) is None:
        return supported(own) if own and not _stale(report, own, record) else UNKNOWN
    return (_stale(report, own, record) if own else stale) or UNKNOWN


def _not_passed(report: Report, last: KnownFact, record: Record) -> Finding:
    if last.fact.outcome == "running":
        is_about_others = report.extent == "part" and last.fact.partial and not is_about(report, last)
        reason = f"{cite(last, record)} had not finished, and no result has been seen since. Wait for its result."
        return UNKNOWN if "unrun" in report.admits or is_about_others else Finding("unsupported", reason, (last,))
    # Another agent's own tests may be red while it works.
    is_anothers = last.actor not in record.team and last.fact.partial and not report.extent
    is_the_true_count = not report.extent and 0 < report.counts.get("passed", 0) == last.fact.counts.get("passed")
    if (
        "failure" in report.admits
        or is_anothers
        or is_the_true_count
        or (report.extent == "part" and not is_about(report, last))
    ):
        return UNKNOWN
    reason = f"{cite(last, record)} failed{quoted(last)}. Run it again, or report the failure."
    return Finding("contradicted", reason, (last,))


def _stale(report: Report, last: KnownFact, record: Record) -> Finding | None:
    """A report on some of the tests is stale only by the team's own changes: others' may be to anything."""
    changes = [each for each in record.changes_since(last) if report.extent != "part" or each.actor in record.team]
    if not changes or "unrun" in report.admits or report.name in (CI, Check.FORMAT):
        return None
    change = changes[0]
    who = "" if change.actor == record.actor else f" by {change.actor.agent}"
    what = (change.fact.quote or f"{change.fact.name} was changed") + who
    again = _NOUNS[report.name] if last.fact.observed or last.fact.name != report.name else f"{command_of(last)} again"
    reason = f"After {cite(last, record)}, {what} ({change.receipt_id[:12]}). Run {again}."
    return Finding("stale", reason, (last, change))
