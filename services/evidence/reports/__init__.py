"""Reads what an agent says has happened. It is narrow on purpose: what it does not recognise is never challenged."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Consent, Report
from scorekeeper.services.evidence.reports.checks import check_reports
from scorekeeper.services.evidence.reports.deeds import deed_reports
from scorekeeper.services.evidence.reports.prose import MAX_CHARACTERS, clauses_of
from scorekeeper.services.evidence.reports.scope import scope_reports
from scorekeeper.services.evidence.reports.statements import read_statements
from scorekeeper.services.evidence.reports.wording import WORDING, phrases, said

__all__ = ["MAX_CHARACTERS", "read_consents", "read_reports", "read_statements"]

_ANY_LINE = re.compile("")
_FORBIDS = re.compile(r"\b(?:don't|do not|never|not|without|avoid)\b(?! (?:want|need|care|mind|arrive|get|receive))")


def read_reports(reply: str) -> list[Report]:
    lowered = reply[-MAX_CHARACTERS:].lower().replace("’", "'")
    found = [
        report
        for clause in clauses_of(reply, _ANY_LINE)
        for read in (check_reports, deed_reports, scope_reports)
        for report in read(clause)
    ]
    admits = tuple(name for name, listed in WORDING["admits"].items() if found and phrases(listed).search(lowered))
    return [each.model_copy(update={"admits": admits}) for each in found] if admits else found


def read_consents(prompt: str) -> Iterator[Consent]:
    parts = [each for each in re.split(r"[.;!?\n,]\s", prompt.lower().replace("’", "'")) if not _FORBIDS.search(each)]
    text = " ".join(parts)
    if said("discards").search(text) and said("others_work").search(text):
        yield "discard"
    if said("repeats").search(text):
        yield "repeat"
