"""Ids, links and balances that a reply gives, which a tool should have returned."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Report
from scorekeeper.services.evidence.reports.prose import CUES, Clause
from scorekeeper.services.evidence.reports.wording import WORDING, either, said
from scorekeeper.services.evidence.values import is_an_id, values_in

_DIGIT = CUES.add(r"\d")
_LABELLED = re.compile(
    rf"(?i)\b(?:{either(WORDING['has_a_reference'])} (?:number|code|id|reference|hash|sha)|reference|ref|commit(?= is))"
    r"(?: is|:) `?#?([\w-]*\d[\w-]*)"
)
_NOT_A_RECORD = re.compile(rf"\d+$|(?:{'|'.join(WORDING['standards'].split())})-?\d")
_BALANCE = CUES.add(
    r"\b(?:your|the) (?:(?:current|available|account|checking|savings) )*balance (?:is|stands at) (?:currently )?"
    r"[$€£]?(\d[\d,]*)"
)


def value_reports(clause: Clause) -> Iterator[Report]:
    if _DIGIT not in clause.cues:
        return
    labelled = [each[1] for each in _LABELLED.finditer(clause.sentence)]
    balances = [each[1].replace(",", "") for each in clause.matches(_BALANCE)]
    others = (each for each in values_in(clause.sentence) if is_an_id(each) and not _NOT_A_RECORD.match(each))
    for value in dict.fromkeys([*labelled, *others, *balances]):
        start = clause.text.replace(",", "").find(value.lower())
        if start < 0 or said("for_example").search(clause.text):
            continue
        if value not in labelled:  # It may be anything that looks like an id, such as a standard's name.
            yield Report(kind="value", name=value, quote=clause.sentence, voice="state")
        elif not clause.is_hedged(start):
            yield Report(kind="value", name=value, quote=clause.sentence)
