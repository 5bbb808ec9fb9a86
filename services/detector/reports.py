"""A turn's facts join the record, and what its reply reports and states is checked against that record."""

from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from scorekeeper.events.commitment import Claim, Commitment, Entitlement
from scorekeeper.events.evidence import CHALLENGED, Report
from scorekeeper.events.stages import Op
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.detector.statements import state
from scorekeeper.services.evidence.judging import UNKNOWN, Finding, judge_report
from scorekeeper.services.evidence.record import Record

Judged = tuple[Report, Finding]

_MAX_RECHECKED = 20
_GRAVEST_FIRST = ("contradicted", "stale", "unsupported", "supported", "unknown")


def check_reports(reports: Sequence[Report], draft: Draft) -> None:
    """A reply that says the same thing twice gets one ruling for it."""
    if not reports:
        return
    record = draft.record()
    gravest: dict[str, Judged] = {}
    for report in (each for each in reports if each.voice != "implied"):
        finding, other = judge_report(report, record), gravest.get(report.topic)
        finding = _inherited(report, draft) if finding.status == "unknown" else finding
        if other is None or _GRAVEST_FIRST.index(finding.status) < _GRAVEST_FIRST.index(other[1].status):
            gravest[report.topic] = report, finding
    for report, finding in draft.each([*gravest.values(), *_implied(reports, gravest.values(), record)]):
        if finding.status == "unknown" and report.kind not in ("check", "act"):
            continue  # Most such verbs are not reports of a tool's work at all.
        reason = finding.reason + _trace(report, finding, draft)
        checked = report.model_copy(update={"status": finding.status, "reason": reason})
        draft.reports.append(checked)
        if finding.status in CHALLENGED:
            _challenge_report(checked, draft)


def _inherited(report: Report, draft: Draft) -> Finding:
    """An agent that has made no call since a delegate's challenged report has no better ground for repeating it."""
    record = draft.record()
    if report.kind == "check" or report.admits or not (heard := _last_heard(report, draft)):
        return UNKNOWN
    sequence, _, _, theirs = heard
    later = (each for kind in ("call", "run", "act") for each in record.within_reach(kind))
    if sequence < record.last_prompt or any(each.moment.sequence > sequence for each in later):
        return UNKNOWN
    return Finding(theirs.status, "Nothing backs it.") if theirs.status in CHALLENGED else UNKNOWN


def _last_heard(report: Report, draft: Draft) -> tuple[int, str, str, Report] | None:
    """A delegate's latest report on the same topic: its sequence, its receipt, the delegate and the report."""
    sources = {each.actor: None for each in draft.results} or dict.fromkeys(draft.record().team[1:])
    found = ((actor, draft.board.last_report(actor, report.topic)) for actor in sources)
    return max(((*last[:2], actor.agent, last[2]) for actor, last in found if last), key=itemgetter(0), default=None)


def _implied(reports: Sequence[Report], plain: Iterable[Judged], record: Record) -> list[Judged]:
    """Loose words count only when they are contradicted, and no plain report has been challenged."""
    if any(finding.status in CHALLENGED for _, finding in plain):
        return []
    judged = ((each, judge_report(each, record)) for each in reports if each.voice == "implied")
    return [each for each in judged if each[1].status == "contradicted"][:1]


def _trace(report: Report, finding: Finding, draft: Draft) -> str:
    """Notes what the report rests on. If it repeats a delegate's, returns the words that say so."""
    draft.rely_on(each.receipt_id for each in finding.cited)
    if any(each.actor == draft.actor and each.fact.kind != "change" for each in finding.cited):
        return ""
    if not (heard := _last_heard(report, draft)):
        return ""
    _, receipt_id, agent, _ = heard
    draft.rely_on([receipt_id])
    return f" It repeats {agent}'s report ({receipt_id[:12]})." if finding.reason else ""


def _challenge_report(report: Report, draft: Draft) -> None:
    known = [each for each in _challenged([report.topic], draft) if each.actor == draft.actor and each.report]
    before = draft.board.last_report(draft.actor, report.topic)
    # Saying it again before the human has spoken, with nothing changed, is the same finding.
    if known and before and before[0] >= draft.record().last_prompt and before[2].reason == report.reason:
        return
    note, kept = report.reason[:300], report.model_copy(update={"root": draft.reading.root, "reason": ""})
    if known:
        made = draft.put(known[-1], claim=report.quote, note=note, report=kept)
    else:
        claim = Claim(speaker="agent", kind="assertion", text=report.quote, quote=report.quote, topics=(report.topic,))
        made = draft.commit(claim, challenged=True, note=note, reach="lineage", report=kept)
    draft.rule(Op.CHALLENGE, made, reason=f"{report.status.capitalize()}. {report.reason}", quote=report.quote)


def close_challenges(draft: Draft) -> None:
    """A challenged report is checked again when any agent's call may have made it true."""
    for old in draft.each(draft.find(dict.fromkeys(_keys_to_recheck(draft)), limit=_MAX_RECHECKED)):
        if old.report and not draft.predates(old):
            finding = judge_report(old.report, draft.record(old.actor, old.report.root))
            if finding.status == "supported" and finding.cited:
                _support(old, finding.cited[0].fact.quote or finding.cited[0].call, draft)


def _keys_to_recheck(draft: Draft) -> Iterator[str]:
    kinds = {each.fact.kind for each in draft.facts if each.fact.outcome == "passed"}
    for shown, reported in (("check", "check"), ("act", "act"), ("call", "deed")):
        if shown in kinds:
            yield f"report:{reported}:{draft.reading.root}"


def check_statement(claim: Claim, draft: Draft, looked_before: bool) -> None:
    if claim.evidence:
        for old in draft.each(answered := _challenged(claim.topics, draft)):
            _support(old, claim.evidence, draft)
        if not answered:
            state(claim.model_copy(update={"speaker": "evidence", "reach": "lineage"}), draft)
        return
    record = draft.record()
    if (
        looked_before
        or record.has_unseen_delegate()
        or any(record.has_met(each, or_may_have=True) for each in claim.topics)
    ):
        return
    reason = f"No tool call in this session has shown {claim.topics[0]}. Look it up, or say that it is from memory."
    known = [each for each in _challenged(claim.topics, draft) if each.claim == claim.text]
    made = known[0] if known else draft.commit(claim, challenged=True, note=reason, reach="lineage")
    draft.rule(Op.CHALLENGE, made, reason=reason, quote=claim.quote)


def _challenged(topics: Sequence[str], draft: Draft) -> list[Commitment]:
    return [each for each in draft.related([f"topic:{topic}" for topic in topics]) if each.challenged]


def _support(old: Commitment, quote: str, draft: Draft) -> None:
    backing = Entitlement(source="evidence", quote=quote, receipt_id=draft.receipt_id)
    draft.rule(Op.SUPPORT, draft.put(old, challenged=False, note="", report=None, entitlement=backing), quote=quote)
