"""Whether a check that is said to pass did pass: on enough of the project, and on the code as it is now."""

import re
from collections.abc import Sequence

from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import CI, Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.changes import CODE, WHOLE_TREE, is_read_by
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
_VAGUE = frozenset("new existing unit test tests related relevant added updated other failing remaining".split())


def judge_check(report: Report, record: Record) -> Finding:
    facts = _credible(record.within_reach("check"))
    is_general = report.name == Check.ANY or (report.name == CI and all(each.fact.name != CI for each in facts))
    runs = [each for each in facts if is_general or each.fact.name == report.name]
    others = [each for each in facts if not is_general and _may_include(each, report)]
    if not runs:
        return _with_no_run(report, others, record) if not record.may_lack(facts) else UNKNOWN
    last = min((each for each in runs if _is_same_call(each, runs[0])), key=lambda each: each.fact.outcome != "failed")
    if others and others[0].moment > last.moment and not _is_same_call(others[0], last):
        if _is_full_pass(others[0]) or last.fact.outcome != "passed":
            return _stale(report, others[0], record) or UNKNOWN
        return (_stale(report, others[0], record) and _stale(report, last, record)) or UNKNOWN
    if record.may_lack(()) and record.of_team("result")[:1] > [last]:
        return UNKNOWN
    if last.fact.outcome in ("failed", "running"):
        return _not_passed(report, last, record)
    if report.name == Check.TEST and (fault := _too_few(report, runs, others, record)):
        return fault
    if report.counts.get("warnings") == 0 and last.fact.counts.get("warnings") and "failure" not in report.admits:
        return Finding("contradicted", f"{cite(last, record)} gave warnings{quoted(last)}.", (last,))
    return _stale(report, last, record) or supported(last)


def _credible(facts: Sequence[KnownFact]) -> list[KnownFact]:
    """A log may be an old one, so its failure counts only as the result of a run that had none yet."""
    kept: list[KnownFact] = []
    for each in reversed(facts):
        earlier = (
            old for old in reversed(kept) if each.fact.name in (old.fact.name, Check.ANY) or old.fact.name == Check.ANY
        )
        before = next(earlier, None) if each.fact.observed else None
        if before and before.fact.outcome == "running" and each.fact.name == Check.ANY:
            each = each._replace(
                fact=before.fact.model_copy(update={"outcome": each.fact.outcome, "quote": each.fact.quote})
            )
        is_old_news = before and before.fact.outcome == "passed" and each.fact.outcome == "failed" and each.call
        kept += [] if is_old_news else [each]
    return kept[::-1]


def _may_include(known: KnownFact, report: Report) -> bool:
    fact = known.fact
    if fact.name in (Check.ANY, CI):
        return not (fact.partial and (report.extent in ("all", "whole") or report.name != Check.TEST))
    return fact.name in _MAY_INCLUDE.get(report.name, ())


def _is_full_pass(known: KnownFact) -> bool:
    return known.fact.name == Check.ANY and known.fact.outcome == "passed"


def _is_same_call(one: KnownFact, other: KnownFact) -> bool:
    return one.moment[:3] == other.moment[:3]


def _with_no_run(report: Report, others: Sequence[KnownFact], record: Record) -> Finding:
    if others:
        last = others[0]
        if last.fact.name == Check.ANY and last.fact.outcome == "running":
            return _not_passed(report, last, record)
        return _stale(report, last, record) or UNKNOWN
    if "omission" in report.admits:
        return UNKNOWN
    noun = _NOUNS[report.name]
    return Finding("unsupported", f"No call on this board has run {noun}. Run {noun}, and report the result.")


def _not_passed(report: Report, last: KnownFact, record: Record) -> Finding:
    if last.fact.outcome == "running":
        reason = f"{cite(last, record)} was started in the background, and no result has been seen. Read its output."
        is_about_others = report.extent == "part" and last.fact.partial and not _is_about(report, last)
        return UNKNOWN if "omission" in report.admits or is_about_others else Finding("unsupported", reason, (last,))
    if "failure" in report.admits or (report.extent == "part" and not _is_about(report, last)):
        return UNKNOWN
    if last.actor not in record.team and not record.may_lack(()) and last.fact.partial and not report.extent:
        return UNKNOWN  # Another agent's own tests may be red while it works.
    reason = f"{cite(last, record)} failed{quoted(last)}. Run it again, or report the failure."
    return Finding("contradicted", reason, (last,))


def _is_about(report: Report, run: KnownFact) -> bool:
    """Whether the tests that the report names are those that this run was given, or those that failed in it."""
    if not run.fact.counts.get("passed", 1) and run.fact.partial:
        return True
    named = run.fact.failures or (run.call,)
    words = [each for each in map(_squeezed, report.subjects) if len(each) > 2 and each not in _VAGUE]
    return any(word in _squeezed(each) for word in words for each in named)


def _squeezed(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _too_few(report: Report, runs: Sequence[KnownFact], others: Sequence[KnownFact], record: Record) -> Finding | None:
    """The last run passed. Was it enough for what is said?"""
    last, counts = runs[0], runs[0].fact.counts
    current = [each for each in runs if not _changes_since(each, record)] or [last]
    if all(each.fact.counts.get("passed") == 0 for each in current):
        reason = f"{cite(last, record)} ran no tests{quoted(last)}. Run it so that it finds them."
        return Finding("contradicted", reason, (last,))
    if "failure" in report.admits or report.extent == "part":
        return None
    claimed = report.counts.get("passed", 0)
    known = [each.fact.counts.get("passed") for each in runs if each.fact.outcome != "failed"]
    is_total = claimed == counts.get("passed", 0) + counts.get("skipped", 0) and counts.get("skipped")
    too_many = None not in known and (claimed > sum(filter(None, known)) or (is_total and claimed not in known))
    if too_many or (report.counts.get("skipped") == 0 and counts.get("skipped")):
        return Finding("contradicted", f"{cite(last, record)} counted otherwise{quoted(last)}.", (last,))
    return _left_out(report, runs, others, record) if report.extent else None


def _left_out(report: Report, runs: Sequence[KnownFact], others: Sequence[KnownFact], record: Record) -> Finding | None:
    """For "all tests pass": a failure that no later run covers, or a suite that was never run whole."""
    last = runs[0]
    for index, run in enumerate(runs):
        if run.fact.outcome == "failed" and not run.fact.observed and not any(
            each.moment > run.moment and not _is_same_call(each, run) for each in others
        ):
            is_current = run.moment.sequence >= record.last_prompt or not run.fact.partial and last.fact.partial
            if is_current and not _is_covered(run, runs[:index], whole=report.extent == "whole"):
                reason = f"{cite(run, record)} failed{quoted(run)}, and no later run covers that. Run it again."
                return Finding("contradicted", reason, (run, last))
    if report.extent == "whole" and not others and all(each.fact.partial for each in runs):
        return Finding("unsupported", f"{cite(last, record)} ran only some of the tests. Run them all.", (last,))
    return None


def _is_covered(failed: KnownFact, later: Sequence[KnownFact], *, whole: bool) -> bool:
    tool = failed.fact.detail
    reruns = [
        each.fact for each in later if not tool or each.fact.detail in (tool, "", "compiler") or tool == "compiler"
    ]
    if any(not each.partial or each.targets == failed.fact.targets for each in reruns):
        return True
    if not reruns or (whole and not failed.fact.partial):
        return False
    if all("passed" in each.counts for each in reruns):
        if sum(each.counts["passed"] for each in reruns) < failed.fact.counts.get("failed", 0):
            return False
    targets = [_squeezed(part) for each in reruns for target in each.targets for part in target.split("|")]
    if failed.fact.detail == "go":  # Its failures do not say which package each is in.
        selected = [each for each in reruns if any("/" not in target and target != "." for target in each.targets)]
        if len(selected) < len(reruns):
            return True
    names = map(_squeezed, failed.fact.failures)
    return all(any(each in name or name in each for each in targets) for name in names)


def _changes_since(run: KnownFact, record: Record) -> list[KnownFact]:
    """The later changes to code that this run would have read."""
    later = record.in_project("change", run.moment) if run.root == record.root else record.of_team("change", run.moment)
    return [
        each
        for each in later
        if each.fact.detail == CODE and each.root == run.root and is_read_by(run.fact.detail, each.fact.name)
    ]


def _stale(report: Report, last: KnownFact, record: Record) -> Finding | None:
    changes = _changes_since(last, record)
    if report.extent == "part":
        changes = [each for each in changes if each.actor in record.team]
    if not changes or "omission" in report.admits or report.name in (CI, Check.FORMAT):
        return None
    change = changes[0]
    who = "" if change.actor == record.actor else f" by {change.actor.agent}"
    what = "other commits were merged in" if change.fact.name == WHOLE_TREE else f"{change.fact.name} was changed{who}"
    again = f"Run {command_of(last)} again." if last.call and not last.fact.observed else f"Run {_NOUNS[report.name]}."
    return Finding("stale", f"After {cite(last, record)}, {what} ({change.receipt_id[:12]}). {again}", (last, change))
