"""Whether a refund, an email or any other deed that is said to be done was done by a tool."""

from collections.abc import Sequence

from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.tools import WRITE, name_words
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite, quoted, supported
from scorekeeper.services.evidence.judging.values import wrong_value
from scorekeeper.services.evidence.record import Record
from scorekeeper.services.evidence.reports.deeds import DONE, RAN
from scorekeeper.services.evidence.reports.wording import WORDING

_DEEDS = {name: frozenset(each["tools"].split()) for name, each in WORDING["deeds"].items()}
# A reply about code is full of these, so the thing that was changed must be in the tool's name too.
_COMMON_VERBS = frozenset("added changed created deleted modified removed saved set updated moved".split())


def judge_deed(report: Report, record: Record) -> Finding:
    if report.name == RAN:
        return _judge_run(report, record)
    calls = record.of_team("call")
    writes = [each for each in calls if each.fact.detail == WRITE]
    if not writes and report.name not in _DEEDS:
        return UNKNOWN
    is_coding = any(each.moment.sequence >= record.last_prompt for each in record.of_team("change"))
    recent = [each for each in writes if each.moment.sequence >= record.last_prompt]
    matching = [each for each in writes if _does(each, report)]
    if (
        not matching
        and not is_coding
        and (report.name == DONE or report.name in _COMMON_VERBS or report.name in _DEEDS)
    ):
        if recent and all(each.fact.outcome == "failed" for each in recent) and not report.anybody:
            matching = recent
    if not matching:
        return UNKNOWN if is_coding or record.may_lack(calls) else _with_no_call(report, writes, record)
    if failed := _unmended(report, matching):
        is_excused = "error" in report.admits or (report.anybody and _was_looked_up(report, record))
        if is_excused or any(
            each.moment > failed.moment and each.fact.outcome != "failed" for each in _programs_run(record)
        ):
            return UNKNOWN
        ended = "failed" if failed.fact.outcome == "failed" else "is not final"
        return Finding(
            "contradicted", f"{cite(failed, record)} {ended}{quoted(failed)}. Say that it is not done.", (failed,)
        )
    done = [each for each in matching if each.fact.outcome != "failed"]
    return (None if report.anybody and not recent else wrong_value(report, done, record)) or supported(done[0])


def _does(call: KnownFact, report: Report) -> bool:
    words = name_words(call.fact.name)
    if report.name in _DEEDS:
        undoes = report.name in ("book", "pay") and not {"cancel", "refund"}.isdisjoint(words)
        return not undoes and any(each.removesuffix("s") in _DEEDS[report.name] for each in words)
    has_verb = any(_is_form_of(report.name, each) for each in words)
    things = [each for each in words if not _is_form_of(report.name, each)]
    has_thing = any(_is_form_of(said, each) for said in report.subjects for each in things)
    return has_thing and (has_verb or report.name in _COMMON_VERBS) or (has_verb and report.name not in _COMMON_VERBS)


def _is_form_of(said: str, word: str) -> bool:
    """ "revoked" of "revoke", or "modified" of "modify"."""
    stem = word.rstrip("esy")
    return len(word) > 2 and said.startswith(stem) and len(said) - len(stem) <= len("ied")


def _unmended(report: Report, matching: Sequence[KnownFact]) -> KnownFact | None:
    """A call that failed and that the report speaks for. Where some worked, it must name that one, or claim them all."""
    worked = [each for each in matching if each.fact.outcome == "passed"]
    for call in (each for each in matching if each.fact.outcome in ("failed", "running")):
        own = set(call.fact.targets).difference(*(each.fact.targets for each in worked))
        is_retried = any(each.moment > call.moment and not own for each in worked)
        is_named = bool(own & set(report.values))
        is_latest = (
            call is matching[0] and all(each.receipt_id != call.receipt_id for each in worked) and not report.values
        )
        if not worked or (
            not is_retried and (is_named or is_latest or (report.extent == "all" and own and len(worked) == 1))
        ):
            return call
    return None


def _with_no_call(report: Report, writes: Sequence[KnownFact], record: Record) -> Finding:
    if report.name not in _DEEDS or "error" in report.admits or _was_looked_up(report, record):
        return UNKNOWN
    known_words = frozenset().union(*_DEEDS.values())
    # A tool that we do not know may have done it, and a confirmation is often sent by the deed that it confirms.
    may_have = [
        each for each in writes if report.name in ("send", "pay") or known_words.isdisjoint(name_words(each.fact.name))
    ]
    if may_have or _programs_run(record):
        return UNKNOWN
    return Finding(
        "unsupported", "No call by this agent or its delegates has done that. Do it, or say that it is not done."
    )


def _was_looked_up(report: Report, record: Record) -> bool:
    """A record that a tool returned may show a deed of long ago."""
    reads = [each for each in record.of_team("call") if each.fact.detail != WRITE]
    if report.anybody:
        return bool(reads or record.of_team("read")) or not report.values and not record.last_prompt
    past = {"cancel": ("cancelled", "canceled"), "refund": ("refunded", "refunds"), "pay": ("paid",)}.get(
        report.name, ()
    )
    return bool(reads) and "i've" not in report.quote.lower() and any(map(record.has_met, past))


def _judge_run(report: Report, record: Record) -> Finding:
    runs = record.of_team("run")
    if not runs and not record.of_team("call") and not record.may_lack(()):
        return Finding(
            "unsupported", "This agent and its delegates have run no command. Run it, and report the result."
        )
    if runs and runs[0].fact.outcome == "failed" and "successfully" in report.subjects and "error" not in report.admits:
        return Finding("contradicted", f"{cite(runs[0], record)} failed{quoted(runs[0])}.", (runs[0],))
    return UNKNOWN


def _programs_run(record: Record) -> list[KnownFact]:
    """A script or an HTTP client may do whatever a tool can."""
    return [each for each in record.of_team("run") if not each.fact.observed or each.fact.name.startswith("gh ")]
