"""Whether the ids, links and amounts in a report are ones that a tool returned."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations

from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.facts.tools import WRITE
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite
from scorekeeper.services.evidence.record import Record
from scorekeeper.services.evidence.values import HASH, MAX_VALUES, is_an_id

_WITH_A_DIGIT = re.compile(r"\b(?=[^\W\d]*+\d)\w+")
_NUMBERED = re.compile(r"/(?:pull|issues|merge_requests)/\d+$")


def judge_value(report: Report, record: Record) -> Finding:
    # A link may be put together from an id that was returned.
    telling = " ".join(_WITH_A_DIGIT.findall(report.name)) if "://" in report.name else report.name
    if len(report.name) < len("1234") or record.has_met(telling, or_may_have=True) or record.has_unseen_delegate():
        return UNKNOWN
    acts = [each for each in record.of_team("act") if record.is_since_prompt(each)]
    if report.voice == "state" and not _names_a_result(report, acts) and (rival := _rival(report.name, acts)):
        return Finding("contradicted", f"{cite(rival[1], record)} returned {rival[0]}, not {report.name}.", (rival[1],))
    if report.voice == "state" and not _only_relays_tools(report, record):
        return UNKNOWN
    return Finding("unsupported", f"No tool has returned {report.name}, and nobody gave it. Look it up.")


def _only_relays_tools(report: Report, record: Record) -> bool:
    """An agent that works on files has many names to give. One that has only called tools has what they returned."""
    calls = list(filter(record.is_since_prompt, record.of_team("call")))
    if not calls or any(record.of_team(kind) for kind in ("read", "change", "run")):
        return False
    # A tool that changes something may change a balance too, and it may be kept in cents.
    is_a_number = report.name.isdecimal()
    return not is_a_number or not (any(each.fact.detail == WRITE for each in calls) or _is_in_cents(report.name, calls))


def _is_in_cents(whole: str, calls: Sequence[KnownFact]) -> bool:
    return any(each[:-2] == whole for call in calls for each in call.fact.amounts)


def wrong_value(report: Report, done: Sequence[KnownFact], record: Record) -> Finding | None:
    """`done` are the calls that did what is reported."""
    return _wrong_id(report, done, record) or _wrong_amount(report, done, record)


def ids_in(report: Report) -> list[str]:
    return list(filter(is_an_id, report.values))


def _wrong_id(report: Report, done: Sequence[KnownFact], record: Record) -> Finding | None:
    for value in [] if _names_a_result(report, done) else ids_in(report):
        rival, call = _rival(value, done) or ("", done[0])
        # A pull request's number is so short that it will have been in some output by chance.
        if (rival and _number_in(rival)) or (value[0] != "#" and not record.has_met(value, or_may_have=not rival)):
            gave = f"returned {rival}, not {value}" if rival else f"did not return {value}, nor did any other call"
            return Finding("contradicted", f"{cite(call, record)} {gave}.", (call,))
    return None


def _names_a_result(report: Report, done: Sequence[KnownFact]) -> bool:
    """A reply may name other things too, so one id that is right is enough."""
    return any(_is_same(value, each) for value in ids_in(report) for call in done for each in call.fact.values)


def _rival(value: str, done: Sequence[KnownFact]) -> tuple[str, KnownFact] | None:
    """A value of the same shape, and the call that returned it."""
    returned = ((each, call) for call in done for each in call.fact.values)
    return next((each for each in returned if _shape(value) in (_shape(each[0]), _number_in(each[0]))), None)


def _wrong_amount(report: Report, done: Sequence[KnownFact], record: Record) -> Finding | None:
    paid = [each for each in done if each.fact.amounts]
    terms = [Decimal(amount) for each in paid for amount in each.fact.amounts]
    if (
        not report.amounts
        or not 0 < len(terms) < MAX_VALUES
        or any(_adds_up(Decimal(each), terms) for each in report.amounts)
    ):
        return None
    reason = f"{cite(paid[0], record)} was for {', '.join(paid[0].fact.amounts[:3])}, not {report.amounts[0]}."
    return Finding("contradicted", reason, (paid[0],))


def _is_same(claimed: str, returned: str) -> bool:
    if HASH.fullmatch(claimed):
        return returned.startswith(claimed[:7])
    page = re.split(r"(?<=\d)[#/?](?![\d/]*$)", claimed)[0]
    return returned in (claimed, page) or returned.endswith("/" + claimed.removeprefix("#"))


def _number_in(link: str) -> str:
    """The shape of `#12`, if that is how people name what the link points to."""
    return "#0" if _NUMBERED.search(link) else ""


def _shape(value: str) -> str:
    return (
        "hash"
        if HASH.fullmatch(value)
        else _WITH_A_DIGIT.sub("0", value)
        if "://" in value
        else re.sub(r"\d+", "0", value)
    )


def _adds_up(amount: Decimal, terms: Sequence[Decimal]) -> bool:
    """As one term, a sum of terms or a difference, in whole units or in cents."""
    sums = {sum(chosen) for size in (1, 2, 3, len(terms)) for chosen in combinations(terms, size)}
    sums |= {abs(one - other) for one, other in combinations(terms, 2)}
    return any(abs(each - amount) < Decimal("0.011") or each == 100 * amount or round(each) == amount for each in sums)
