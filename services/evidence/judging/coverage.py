"""The latest run of the tests passed. Whether it ran as many of them as the report says."""

import re
from collections.abc import Sequence
from itertools import takewhile

from scorekeeper.events.evidence import Fact, Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.formats import formats
from scorekeeper.services.evidence.judging.finding import Finding, cite, quoted
from scorekeeper.services.evidence.record import Record

_VAGUE = frozenset("new existing unit test tests related relevant added updated other failing remaining".split())
_UNKNOWN_TARGETS = frozenset({"…", "--lf", "--last-failed", "--onlyChanged", "--changed"})
_MAIN_SUITE = frozenset({"unit", "existing"})
_ANOTHER_SUITE = re.compile(r"(?i)e2e|integration|playwright|cypress|system|smoke")


def shortfall(report: Report, runs: Sequence[KnownFact], others: Sequence[KnownFact], record: Record) -> Finding | None:
    """`others` are the calls that may have run the tests without saying so."""
    last = runs[0]
    current = takewhile(lambda each: each is last or not record.changes_since(each), runs)
    if all(each.fact.counts.get("passed") == 0 for each in current):
        reason = f"{cite(last, record)} ran no tests{quoted(last)}. Run it so that it finds them."
        return Finding("contradicted", reason, (last,))
    if "failure" in report.admits or report.extent == "part":
        return None
    if _miscounts(report, [each.fact for each in runs if each.fact.outcome != "failed"]):
        return Finding("contradicted", f"{cite(last, record)} counted otherwise{quoted(last)}.", (last,))
    if "unrun" in report.admits:
        return None
    if (report.extent or "trouble" not in report.admits) and (
        failed := _standing_failure(report, runs, others, record)
    ):
        reason = f"{cite(failed, record)} failed{quoted(failed)}, and no later run covers that. Run it again."
        return Finding("contradicted", reason, (failed, last))
    if report.extent == "whole" and not others and all(each.fact.partial for each in runs):
        return Finding("unsupported", f"{cite(last, record)} ran only some of the tests. Run them all.", (last,))
    return None


def is_about(report: Report, run: KnownFact) -> bool:
    """Whether the tests that the report names are those that this run was given, or those that failed in it."""
    if run.fact.partial and run.fact.counts.get("failed") and not run.fact.counts.get("passed"):
        return True
    if _MAIN_SUITE.issuperset(report.subjects) and report.subjects:
        return not run.fact.partial and not _ANOTHER_SUITE.search(" ".join((run.call, *run.fact.failures)))
    words = [each for each in map(_alphanumeric, report.subjects) if len(each) > 2 and each not in _VAGUE]
    return any(word in _alphanumeric(each) for word in words for each in run.fact.failures or (run.call,))


def _miscounts(report: Report, runs: Sequence[Fact]) -> bool:
    """A number below the count may mean the new tests, and one above it may be a sum over several runs."""
    claimed, skipped = report.counts.get("passed", 0), runs[0].counts.get("skipped", 0)
    if skipped and report.counts.get("skipped") == 0:
        return True
    if not claimed or any("passed" not in each.counts for each in runs):
        return False
    passed = [each.counts["passed"] for each in runs]
    if report.extent == "whole" and len(runs) == 1 and not runs[0].partial and claimed != passed[0]:
        return not formats()[runs[0].detail].get("repeats")
    counts_the_skipped = claimed == passed[0] + skipped and claimed not in passed
    return counts_the_skipped or claimed > sum(
        {(each.targets, each.detail, each.counts["passed"]): each.counts["passed"] for each in runs}.values()
    )


def _standing_failure(
    report: Report, runs: Sequence[KnownFact], others: Sequence[KnownFact], record: Record
) -> KnownFact | None:
    for index, run in enumerate(runs):
        if others and others[0].is_after(run):
            break
        is_current = record.is_since_prompt(run) or (runs[0].fact.partial and not run.fact.partial)
        if run.fact.outcome == "failed" and is_current and not run.fact.observed:
            later = [each.fact for each in runs[:index]]
            if not _is_covered(run.fact, later, needs_a_full_run=report.extent == "whole"):
                return run
    return None


def _is_covered(failed: Fact, later: Sequence[Fact], *, needs_a_full_run: bool) -> bool:
    reruns = [each for each in later if failed.detail in (each.detail, "", "compiler") or not each.detail]
    if any(not each.partial or each.targets == failed.targets for each in reruns):
        return True
    if not reruns or (needs_a_full_run and not failed.partial):
        return False
    counted = [each.counts.get("passed") for each in reruns]
    if None not in counted and sum(filter(None, counted)) < failed.counts.get("failed", 0):
        return False
    return all(any(_may_select(each.targets, name) for each in reruns) for name in failed.failures)


def _may_select(targets: Sequence[str], failure: str) -> bool:
    """A run that was given only folders or packages may hold any test whose name has no path in it."""
    if not _UNKNOWN_TARGETS.isdisjoint(targets) or ("/" not in failure and all("/" in each for each in targets)):
        return True
    name, selectors = _alphanumeric(failure), (_alphanumeric(part) for each in targets for part in each.split("|"))
    return any(each and (each in name or name in each) for each in selectors)


def _alphanumeric(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
