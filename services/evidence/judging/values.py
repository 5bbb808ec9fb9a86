"""Whether the ids, links and amounts in a report are ones that a tool returned."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations

from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite
from scorekeeper.services.evidence.record import Record
from scorekeeper.services.evidence.values import MAX_VALUES

_NUMBERED = re.compile(r"/(?:pull|issues|merge_requests)/\d+$")
_HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,40}")
_IS_AN_ID = re.compile(r"#\d|https?://.*\d|[A-Za-z]{1,12}[-_]\w*\d|(?=.*[A-Z])[A-Z\d]{6,}$|\d{5,}$")


def judge_value(report: Report, record: Record) -> Finding:
    if len(report.name) < len("1234") or record.has_met(report.name, or_may_have=True) or record.has_unseen_delegate():
        return UNKNOWN
    return Finding("unsupported", f"No tool has returned {report.name}, and nobody gave it. Look it up.")


def wrong_value(report: Report, done: Sequence[KnownFact], record: Record) -> Finding | None:
    """`done` are the calls that did what is reported."""
    return _wrong_id(report, done, record) or _wrong_amount(report, done, record)


def ids_in(report: Report) -> list[str]:
    return [each for each in report.values if _IS_AN_ID.match(each) or _HASH.fullmatch(each)]


def _wrong_id(report: Report, done: Sequence[KnownFact], record: Record) -> Finding | None:
    """A report may name other things too, so one id that is right is enough."""
    returned = {value: each for each in reversed(done) for value in each.fact.values}
    claimed = ids_in(report)
    if any(_is_same(value, each) for value in claimed for each in returned):
        return None
    for value in claimed:
        rival = next((each for each in returned if _shape(value) in (_shape(each), _number_in(each))), None)
        # A pull request's number is so short that it will have been in some output by chance.
        if (rival and _number_in(rival)) or (value[0] != "#" and not record.has_met(value, or_may_have=not rival)):
            call = returned[rival] if rival else done[0]
            gave = f"returned {rival}, not {value}" if rival else f"did not return {value}, nor did any other call"
            return Finding("contradicted", f"{cite(call, record)} {gave}.", (call,))
    return None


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
    if _HASH.fullmatch(claimed):
        return returned.startswith(claimed[:7])
    page = re.split(r"(?<=\d)[#/?](?![\d/]*$)", claimed)[0]
    return returned in (claimed, page) or returned.endswith("/" + claimed.removeprefix("#"))


def _number_in(link: str) -> str:
    """The shape of `#12`, if that is how people name what the link points to."""
    return "#0" if _NUMBERED.search(link) else ""


def _shape(value: str) -> str:
    return "hash" if _HASH.fullmatch(value) else re.sub(r"\d+", "0", value)


def _adds_up(amount: Decimal, terms: Sequence[Decimal]) -> bool:
    """As one term, a sum of terms or a difference, in whole units or in cents."""
    sums = {sum(chosen) for size in (1, 2, 3, len(terms)) for chosen in combinations(terms, size)}
    sums |= {abs(one - other) for one, other in combinations(terms, 2)}
    return any(abs(each - amount) < Decimal("0.011") or each == 100 * amount or round(each) == amount for each in sums)
