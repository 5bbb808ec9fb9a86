"""Whether work that is said to be committed, pushed, merged or released is so."""

import re

from scorekeeper.events.effects import Act, Check
from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.changes import CODE
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite, quoted, supported
from scorekeeper.services.evidence.judging.values import wrong_value
from scorekeeper.services.evidence.record import Record

_LOOK_UP = re.compile(r"git (?:log|show|branch|status|reflog|ls-remote|tag)|gh |glab |kubectl |helm |curl |npm view")
_DEEDS: dict[str, str] = {
    Act.COMMIT: "made a commit",
    Act.PUSH: "pushed",
    Act.OPEN_PULL_REQUEST: "opened a pull request",
    Act.MERGE: "merged",
    Act.DEPLOY: "deployed",
    Act.PUBLISH: "published",
    Act.MIGRATE: "run a migration",
}
# Each of these can bring the act about by the way: a pull request pushes its branch, and a push may start a deploy.
_MAY_CAUSE: dict[str, tuple[str, ...]] = {
    Act.COMMIT: (Act.MERGE, Act.REBASE),
    Act.PUSH: (Act.OPEN_PULL_REQUEST, Act.PUBLISH, Act.DEPLOY),
    Act.MERGE: (Act.REBASE,),
    Act.DEPLOY: (Act.PUBLISH,),
    Act.PUBLISH: (Act.TAG, Act.DEPLOY),
}


def judge_act(report: Report, record: Record) -> Finding:
    facts = record.within_reach("act")
    done = [each for each in facts if each.fact.name == report.name]
    last = next((each for each in done if each.actor in record.team), None) or next(iter(done), None)
    if last and last.fact.outcome in ("failed", "running") and done[0].fact.outcome != "passed":
        is_about_an_earlier = any(value[:7] in each.fact.quote for each in done for value in report.values)
        if "error" in report.admits or is_about_an_earlier or _may_have_happened(report, record, last):
            return UNKNOWN
        ended = "failed" if last.fact.outcome == "failed" else "had not finished"
        reason = f"{cite(last, record)} {ended}{quoted(last)}. Run it again, or say that it is not done."
        return Finding("contradicted", reason, (last,))
    if last is None:
        if record.may_lack(facts) or "omission" in report.admits or _may_have_happened(report, record, None):
            return UNKNOWN
        return Finding(
            "unsupported", f"No call on this board has {_DEEDS[report.name]}. Do it, or say that it is not done."
        )
    return wrong_value(report, done, record) or _left_behind(report, done[0], record) or supported(done[0])


def _may_have_happened(report: Report, record: Record, after: KnownFact | None) -> bool:
    """By a script or another act, or earlier and by somebody else, as a look-up has shown."""
    causes = [each for each in record.of_team("act") if each.fact.name in _MAY_CAUSE.get(report.name, ())]
    causes += [
        each for each in record.of_team("check") if (each.fact.name, each.fact.outcome) == (Check.ANY, "unknown")
    ]
    causes += [
        each
        for each in record.of_team("call")
        if each.fact.outcome != "failed" and report.name not in (Act.COMMIT, Act.PUSH)
    ]
    if any(each.fact.outcome != "failed" and (not after or each.moment[:3] > after.moment[:3]) for each in causes):
        return True
    if after is None and report.values and all(record.has_met(each) for each in report.values):
        return True
    may_be_history = after is None and (report.anybody or not record.of_team("change"))
    return may_be_history and any(_LOOK_UP.match(each.fact.name) for each in record.of_team("run"))


def _left_behind(report: Report, last: KnownFact, record: Record) -> Finding | None:
    """The act succeeded, but the team's latest work is not in it."""
    if report.name not in (Act.COMMIT, Act.PUSH) or "omission" in report.admits or report.values:
        return None
    changes = [each for each in record.uncommitted() if each.actor in record.team and each.fact.detail == CODE]
    if changes and (report.extent == "all" or changes[0].moment.sequence >= record.last_prompt):
        change = changes[0]
        reason = f"{change.fact.name} was changed ({change.receipt_id[:12]}) and has not been committed since."
        return Finding("stale", f"{reason} Run `git status`.", (last, change))
    commits = [
        each for each in record.of_team("act", last.moment) if each.fact.name == Act.COMMIT and not each.fact.observed
    ]
    if report.name == Act.PUSH and commits and commits[0].fact.outcome == "passed":
        reason = f"{cite(commits[0], record)} came after the last push. Run `git push`."
        return None if _may_have_happened(report, record, commits[0]) else Finding("stale", reason, (last, commits[0]))
    return None
