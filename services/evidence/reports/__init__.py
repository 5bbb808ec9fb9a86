"""Reads what an agent says has happened. What it does not recognise is never challenged."""

from collections.abc import Sequence

from scorekeeper.events.evidence import Report
from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.reports.admissions import admissions_in
from scorekeeper.services.evidence.reports.checks import check_reports
from scorekeeper.services.evidence.reports.consents import read_consents
from scorekeeper.services.evidence.reports.deeds import act_reports, deed_reports
from scorekeeper.services.evidence.reports.implied import implied_reports
from scorekeeper.services.evidence.reports.prose import MAX_CHARACTERS, Clause, clauses_of
from scorekeeper.services.evidence.reports.scope import scope_reports
from scorekeeper.services.evidence.reports.statements import read_statements
from scorekeeper.services.evidence.reports.values import value_reports
from scorekeeper.services.evidence.values import MAX_VALUES

__all__ = ["Clause", "checks_and_acts", "clauses_of", "read_consents", "read_reports", "read_statements"]

_READERS = (check_reports, deed_reports, scope_reports, value_reports)


def read_reports(reply: str, clauses: Sequence[Clause]) -> list[Report]:
    found: list[Report] = []
    implied: dict[str, Report] = {}
    for clause in clauses:
        for read in _READERS:
            found += read(clause)
        implied = {each.topic: each for each in implied_reports(clause)} | implied
    if not (found or implied):
        return []
    ids = tuple(dict.fromkeys(each.name for each in found if each.kind == "value"))[:MAX_VALUES]
    found = [each.model_copy(update={"values": ids}) if each.kind == "value" else each for each in found]
    admits = admissions_in(reply[-MAX_CHARACTERS:])
    found += implied.values() if "trouble" not in admits else ()
    return [each.model_copy(update={"admits": admits}) for each in found] if admits else found


def checks_and_acts(text: str, budget: Budget) -> list[Report]:
    """Just the reports of those two kinds."""
    return [each for clause in clauses_of(text, budget) for each in (*check_reports(clause), *act_reports(clause))]
