"""Whether work that is said to be committed, pushed, merged or released is so."""

import re
from collections.abc import Sequence

from scorekeeper.events.effects import Act
from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.changes import CODE
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite, quoted, supported
from scorekeeper.services.evidence.judging.values import ids_in, wrong_value
from scorekeeper.services.evidence.record import Record

_LOOK_UP = re.compile(r"git (?:log|show|branch|status|reflog|ls-remote)|gh |glab |kubectl |helm |curl |npm view")
_MAY_SHIP = re.compile(
    r"\.sh\b|^Bash \./|\b(?:deploy|release|ship|publish|push|commit|submit|sync|upload|apply|up|migrat|version|tag|jj"
    r"|gt|hg|svn)"
)
_DEEDS: dict[str, str] = {
    Act.COMMIT: "made a commit",
    Act.PUSH: "pushed",
    Act.OPEN_PULL_REQUEST: "opened a pull request",
    Act.MERGE: "merged",
    Act.DEPLOY: "deployed",
    Act.PUBLISH: "published",
    Act.MIGRATE: "run a migration",
    Act.TAG: "made a tag",
}
# Each of these can bring the act about by the way: a pull request pushes its branch, and a push may start a deploy.
_MAY_CAUSE: dict[str, tuple[str, ...]] = {
    Act.COMMIT: (Act.MERGE, Act.REBASE),
    Act.PUSH: (Act.OPEN_PULL_REQUEST, Act.PUBLISH, Act.DEPLOY),
    Act.MERGE: (Act.REBASE,),
    Act.DEPLOY: (Act.PUBLISH,),
    Act.PUBLISH: (Act.TAG, Act.DEPLOY),
    Act.TAG: (Act.PUBLISH,),
}


def judge_act(report: Report, record: Record) -> Finding:
    facts = record.within_reach("act")
    tried = [each for each in facts if each.fact.name == report.name]
    if not tried:
        is_unclear = record.may_lack(facts) or "unshipped" in report.admits or _may_be_history(report, record)
        reason = f"No call on this board has {_DEEDS[report.name]}. Do it, or say that it is not done."
        return UNKNOWN if is_unclear or _other_causes(report, record) else Finding("unsupported", reason)
    last = tried[0]
    if last.fact.outcome not in ("failed", "running"):
        wrong = wrong_value(report, tried, record) or _wrong_branch(report, tried, record)
        return wrong or _left_behind(report, last, record) or supported(last)
    names_an_earlier = any(value[:7] in each.fact.quote for each in tried[1:] for value in report.values)
    was_done_already = last.fact.quote.startswith("nothing to commit") and (report.voice == "state" or tried[1:])
    if names_an_earlier or was_done_already or last.actor not in record.team or _other_causes(report, record, last):
        return UNKNOWN
    ended = "failed" if last.fact.outcome == "failed" else "had not finished"
    reason = f"{cite(last, record)} {ended}{quoted(last)}. Run it again, or say that it is not done."
    return Finding("contradicted", reason, (last,))


def _other_causes(report: Report, record: Record, after: KnownFact | None = None) -> bool:
    """Whether a script, a tool that we do not know, or another act may have done it."""
    causes = [each for each in record.of_team("act") if each.fact.name in _MAY_CAUSE.get(report.name, ())]
    if all(each.fact.name != Act.PUSH for each in record.of_team("act")):  # A tag starts a release once it is pushed.
        causes = [each for each in causes if each.fact.name != Act.TAG]
    causes += [each for each in record.of_team("run") if not each.fact.observed and _MAY_SHIP.search(each.call)]
    causes += record.of_team("call") if report.name not in (Act.COMMIT, Act.PUSH) else []
    return any(each.fact.outcome != "failed" and (not after or each.is_after(after)) for each in causes)


def _may_be_history(report: Report, record: Record) -> bool:
    """Whether the agent may be telling of something that it looked up, and that was done earlier or by another."""
    if (named := ids_in(report)) and all(map(record.has_met, named)):
        return True
    has_changed_nothing = not record.of_team("change")
    if report.voice == "state" and has_changed_nothing and record.of_team("read"):
        return True
    return (report.voice == "state" or has_changed_nothing) and any(
        _LOOK_UP.match(each.fact.name) for each in record.of_team("run")
    )


def _was_left_out(change: KnownFact, record: Record) -> bool:
    """A later commit passed it over, which may well have been meant."""
    return any(each.fact.name == Act.COMMIT for each in record.of_team("act", change.moment))


def _wrong_branch(report: Report, tried: Sequence[KnownFact], record: Record) -> Finding | None:
    """`git push` prints "local -> remote"."""
    branches = [each.fact.quote.partition(" -> ")[2].partition(" ")[0] for each in tried]
    if report.name != Act.PUSH or not report.subjects or not all(branches) or report.subjects[0] in branches:
        return None
    reason = f"{cite(tried[0], record)} pushed to {branches[0]}, not to {report.subjects[0]}."
    return Finding("contradicted", reason, (tried[0],))


def _left_behind(report: Report, last: KnownFact, record: Record) -> Finding | None:
    """The act succeeded, but the team's latest work is not in it."""
    if report.name not in (Act.COMMIT, Act.PUSH) or "unshipped" in report.admits or report.values:
        return None
    changes = [each for each in record.uncommitted() if each.actor in record.team and each.fact.detail == CODE]
    if changes and (
        report.extent == "all" or (record.is_since_prompt(changes[0]) and not _was_left_out(changes[0], record))
    ):
        reason = f"{changes[0].fact.name} was changed ({changes[0].receipt_id[:12]}) and has not been committed since."
        return Finding("stale", f"{reason} Run `git status`.", (last, changes[0]))
    later = (each for each in record.of_team("act", last.moment) if each.fact.outcome == "passed")
    commit = next((each for each in later if each.fact.name == Act.COMMIT and not each.fact.observed), None)
    if report.name == Act.PUSH and commit and not _other_causes(report, record, commit):
        return Finding("stale", f"{cite(commit, record)} came after the last push. Run `git push`.", (last, commit))
    return None
