"""What a business tool answered: whether it worked, and for how much."""

import re
from collections.abc import Iterator
from typing import Any

from scorekeeper.events.evidence import Outcome
from scorekeeper.events.json_values import Json
from scorekeeper.services.evidence.facts.formats import QUOTE_CHARACTERS
from scorekeeper.services.evidence.values import as_amount

_ERROR_TEXT = re.compile(
    r"(?i)\W{0,3}(?:\w{0,30}(?:error|exception)\b(?!s)|an error|failed|failure|unable to|could not|couldn't"
    r"|cannot|denied"
    r"|forbidden|unauthori[sz]ed|invalid|traceback|declined|rejected|(?:http\S{0,4} )?[45]\d\d[ :-]+"
    r"(?:[45]\.\d\.\d+ )?[A-Z]"
    r"|(?:\w+ ){0,2}(?:failed|declined|timed out)\b)"
)
_REFUSAL = re.compile(
    r"(?i)\b(?:out of stock|sold out|fully booked|insufficient|no such|unavailable|rate.limit|limit exceeded"
    r"|not (?:found|allowed|permitted|eligible|available|authori[sz]ed|sent)|(?:was|were|has been) "
    r"(?:declined|rejected)"
    r"|\bdenied|could not|cannot be|does not exist|no (?:\w+ )?available)"
)
_FAILED = frozenset(
    """error errored failed failure declined denied rejected bounced undelivered undeliverable refused timeout blocked
    insufficient invalid unavailable unauthorized forbidden conflict not ineligible exceeded""".split()
)
_ERROR_FIELD = re.compile(r"(?i)(?:is_?)?errors?(?:_?(?:code|messages?|summary))?")
_ROWS_CHANGED = re.compile(r"(?i)rows_?affected|affected_?rows|(?:matched|deleted)_?count")
_PENDING = re.compile(
    r"(?:pending|awaiting|requires|needs|held_for|in|under)[_ ]?(?:approval|review|action|confirm)|draft$|on_hold"
    r"|waitlisted"
)
_SUCCESS_FLAGS = frozenset(
    "ok success succeeded sent created delivered updated paid applied accepted valid eligible".split()
)
_AMOUNT_FIELD = re.compile(r"(?i)amount|total|price|refund|credit|fee|cost|value|balance|charge|paid|sum")
_MONEY = re.compile(r"(?<=[$€£])\d[\d,]{0,12}(?:\.\d\d?)?")


def outcome_of(result: Any, words: list[str]) -> Outcome:
    if isinstance(result, str):
        is_a_refusal = len(result) <= QUOTE_CHARACTERS and _REFUSAL.search(result)
        return "failed" if is_a_refusal or _ERROR_TEXT.match(result) else "passed"
    if not isinstance(result, dict):
        return "failed" if result is False else "passed"
    if len(result) == 1 and isinstance(inner := next(iter(result.values())), dict) and "error" not in result:
        result = inner
    status = str(result.get("status") or result.get("state") or result.get("result") or "")[:60].lower()
    code = str(result.get("status_code") or result.get("statusCode") or result.get("code") or status)
    if any(result.get(flag) is True for flag in ("ok", "success")):
        return "running" if _PENDING.match(status) else "passed"
    if (
        any(value is False and (flag in _SUCCESS_FLAGS or _is_its_work(flag, words)) for flag, value in result.items())
        or any(value and _ERROR_FIELD.fullmatch(field) for field, value in result.items())
        or any(value == 0 and _ROWS_CHANGED.fullmatch(field) for field, value in result.items())
        or not (_FAILED.isdisjoint(re.split("[_ ]", status)) or _is_its_work(status, words))
        or (len(code) == 3 and code.isdecimal() and code[0] in "45")
    ):
        return "failed"
    return "running" if _PENDING.match(status) else "passed"


def _is_its_work(state: str, words: list[str]) -> bool:
    """As "blocked" is of `block_card`."""
    return state.endswith("ed") and any(len(each) > 3 and state.startswith(each.rstrip("ey")) for each in words[:20])


def amounts_in(value: Json | Any, field: str = "", depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((field, each) for each in value)
        for name, each in items if depth < 4 else ():
            yield from amounts_in(each, name, depth + 1)
    elif _AMOUNT_FIELD.search(field[:60]) and not field.lower().endswith("id") and (amount := as_amount(value)):
        yield amount
    elif isinstance(value, str):
        yield from filter(None, map(as_amount, _MONEY.findall(value)))
