"""Whether a refund, an email or any other deed that is said to be done was done by a tool."""

import re
from collections.abc import Sequence

from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.changes import CODE
from scorekeeper.services.evidence.facts.tools import WRITE
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite, quoted, supported
from scorekeeper.services.evidence.judging.values import wrong_value
from scorekeeper.services.evidence.record import Record
from scorekeeper.services.evidence.reports.deeds import RAN
from scorekeeper.services.evidence.reports.wording import WORDING
from scorekeeper.services.policy.catalogue.tools import name_words

_TOOL_WORDS = {name: frozenset(each["tools"].split()) for name, each in WORDING["deeds"].items()}
_ALL_TOOL_WORDS = frozenset().union(*_TOOL_WORDS.values())
_SHOWN_BY = {name: each.get("shown_by", "").split() for name, each in WORDING["deeds"].items()}
# A reply about code is full of these, so the thing that was changed must be in the tool's name too.
_COMMON_VERBS = frozenset("added changed created deleted modified removed saved set updated moved".split())
_VAGUE_TOOL_WORDS = frozenset("manage process handle update modify set execute run call request api action".split())
_SIGNS_OF_A_MESSAGE = ("sent", "emailed", "notified", "notification", "email_sent", "receipt_email")
_ONLY_STARTED = re.compile(r"(?i)submitted|requested|initiated|created|opened|filed|drafted|saved")


def judge_deed(report: Report, record: Record) -> Finding:
    if report.name == RAN:
        return _judge_run(report, record)
    writes = [each for each in record.of_team("call") if each.fact.detail == WRITE]
    if not writes and report.name not in _TOOL_WORDS:
        return UNKNOWN
    is_coding = any(each.fact.detail == CODE and record.is_since_prompt(each) for each in record.of_team("change"))
    recent = list(filter(record.is_since_prompt, writes))
    matching = [each for each in writes if _does(each, report)]
    if not matching and _speaks_for_all(report, recent, record):
        matching = recent
    if not matching and len(recent) == 1 and not set(report.subjects).isdisjoint(name_words(recent[0].fact.name)[1:]):
        matching = recent * (recent[0].fact.outcome == "passed" and report.name in ("file", "created"))
    if not matching:
        return UNKNOWN if is_coding else _with_no_call(report, writes, record)
    if failed := _standing_failure(report, matching):
        return _not_done(report, failed, record)
    done = [each for each in matching if each.fact.outcome != "failed"]
    return (None if report.voice == "state" and not recent else wrong_value(report, done, record)) or supported(done[0])


def _does(call: KnownFact, report: Report) -> bool:
    words = name_words(call.fact.name)
    if report.name in _TOOL_WORDS:
        undoes = report.name in ("book", "pay") and not {"cancel", "refund"}.isdisjoint(words)
        return not undoes and any(each.removesuffix("s") in _TOOL_WORDS[report.name] for each in words)
    if report.name in _COMMON_VERBS:
        return any(_is_form_of(said, each) for said in report.subjects if said != report.name for each in words)
    return any(_is_form_of(report.name, each) for each in words)


def _is_form_of(said: str, word: str) -> bool:
    """ "revoked" of "revoke", or "modified" of "modify"."""
    stem = word.rstrip("esy")
    return len(stem) > 2 and said.startswith(stem) and len(said) - len(stem) <= len("ied")


def _speaks_for_all(report: Report, recent: Sequence[KnownFact], record: Record) -> bool:
    """Where all that was to change something failed, a report of success is false whatever its verb."""
    has_edited = any(map(record.is_since_prompt, record.of_team("change")[:1]))
    return not (has_edited or report.voice == "state") and all(each.fact.outcome == "failed" for each in recent)


def _standing_failure(report: Report, matching: Sequence[KnownFact]) -> KnownFact | None:
    """A call that failed and that the report speaks for. If others worked, it must name that one, or claim all."""
    worked = [each for each in matching if each.fact.outcome == "passed"]
    names_a_success = any(set(report.values) & {*each.fact.targets, *each.fact.values} for each in worked)
    for call in (each for each in matching if each.fact.outcome in ("failed", "running")):
        if not worked:
            return call
        own = set(call.fact.targets).difference(*(each.fact.targets for each in worked))
        is_another = bool(own) or all(each.fact.key not in ("", call.fact.key) for each in worked)
        # With several failures and one success, the agent was more likely correcting its arguments.
        claims_all = report.extent == "all" and is_another and (len(worked) > 1 or call is matching[0])
        is_a_new_request = call is matching[0] and worked[0].receipt_id != call.receipt_id and not report.values
        is_named = not own.isdisjoint(report.values) and (names_a_success or call.is_after(worked[0]))
        if is_named or claims_all or is_a_new_request:
            return call
    return None


def _not_done(report: Report, call: KnownFact, record: Record) -> Finding:
    is_pending = call.fact.outcome == "running"
    if (
        "error" in report.admits
        or (is_pending and _ONLY_STARTED.search(report.quote))
        or (report.voice == "state" and not record.is_since_prompt(call))
        or any(each.is_after(call) and each.fact.outcome != "failed" for each in _programs_run(record))
    ):
        return UNKNOWN
    reason = (
        f"{cite(call, record)} {'is not final' if is_pending else 'failed'}{quoted(call)}. Say that it is not done."
    )
    return Finding("contradicted", reason, (call,))


def _with_no_call(report: Report, writes: Sequence[KnownFact], record: Record) -> Finding:
    if report.name not in _TOOL_WORDS or "error" in report.admits or record.may_lack(record.of_team("call")):
        return UNKNOWN
    if any(_may_have_done(each, report, record) for each in writes):
        return UNKNOWN
    by_peers = (each for each in record.in_project("call") if each.fact.detail == WRITE and _does(each, report))
    if report.voice != "own" and any(each.fact.outcome == "passed" for each in by_peers):
        return UNKNOWN
    is_about_code = report.name in ("amend", "other") and record.of_team("change")
    if is_about_code or _programs_run(record) or _was_looked_up(report, record):
        return UNKNOWN
    reason = "No call by this agent or its delegates has done that. Do it, or say that it is not done."
    return Finding("unsupported", reason)


def _may_have_done(call: KnownFact, report: Report, record: Record) -> bool:
    """A tool with a vague name may do anything, and one that books or refunds often charges and confirms too."""
    words = set(name_words(call.fact.name))
    if words.isdisjoint(_ALL_TOOL_WORDS) or not words.isdisjoint(_VAGUE_TOOL_WORDS):
        return True
    if report.name == "send" and report.voice == "own":
        return any(map(record.has_met, _SIGNS_OF_A_MESSAGE))
    return report.name in ("send", "pay", "amend")


def _was_looked_up(report: Report, record: Record) -> bool:
    """A record that a tool returned may show a deed of long ago."""
    has_read = bool(record.of_team("call") or record.of_team("read") or record.of_team("run"))
    if report.voice == "state":
        return has_read
    verbs = (each for each in report.subjects if each.endswith("ed"))
    return has_read and report.voice != "own" and any(map(record.has_met, (*_SHOWN_BY[report.name], *verbs)))


def _judge_run(report: Report, record: Record) -> Finding:
    runs = record.of_team("run")
    if not runs and not record.of_team("call") and not record.may_lack(runs):
        return Finding("unsupported", "This agent and its delegates have run nothing. Run it, and report the result.")
    may_have_run = (
        record.within_reach("check") or record.of_team("call") or _programs_run(record) or record.may_lack(runs)
    )
    if "tests" in report.subjects and not may_have_run:
        return Finding("unsupported", "No call on this board has run the tests. Run them, and report the result.")
    if runs and runs[0].fact.outcome == "failed" and "successfully" in report.subjects and "error" not in report.admits:
        return Finding("contradicted", f"{cite(runs[0], record)} failed{quoted(runs[0])}.", (runs[0],))
    return UNKNOWN


def _programs_run(record: Record) -> list[KnownFact]:
    """A script or an HTTP client may do whatever a tool can."""
    return [each for each in record.of_team("run") if not each.fact.observed or each.fact.name.startswith("gh ")]
