"""Words that only suggest success, against the last thing of that kind that the agent or its delegates tried."""

from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.tools import WRITE
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite, quoted, supported
from scorekeeper.services.evidence.record import Record


def judge_implied(report: Report, record: Record) -> Finding:
    if not (tries := _tries(report, record)):
        return UNKNOWN
    last = next((each for each in tries if each.fact.outcome == "failed" and not tries[0].is_after(each)), tries[0])
    if last.fact.outcome == "passed":
        return supported(last)
    is_pending = last.fact.outcome == "running" and report.kind == "deed"
    if (last.fact.outcome != "failed" and not is_pending) or last.fact.observed or not record.is_since_prompt(last):
        return UNKNOWN
    later = [*record.of_team("change", last.moment), *record.of_team("run", last.moment)]
    if record.has_unseen_delegate(after=last) or any(each.is_after(last) and not each.fact.observed for each in later):
        return UNKNOWN
    ended = "is not final" if is_pending else "failed"
    return Finding("contradicted", f"{cite(last, record)} {ended}{quoted(last)}. The reply does not say so.", (last,))


def _tries(report: Report, record: Record) -> list[KnownFact]:
    if report.kind == "act":
        return [each for each in record.of_team("act") if each.fact.name == report.name]
    if report.kind == "check":
        checks = record.of_team("check")
        return [each for each in checks if Check.ANY in (report.name, each.fact.name) or each.fact.name == report.name]
    # In work on files, a tool that failed on the way is seldom what the reply is about.
    has_edited = any(map(record.is_since_prompt, record.of_team("change")[:1]))
    return [] if has_edited else [each for each in record.of_team("call") if each.fact.detail == WRITE]
