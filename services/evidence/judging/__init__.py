"""A report against the record. False reports are rare, so wherever the evidence is unclear the answer is unknown."""

from collections.abc import Callable

from scorekeeper.events.evidence import Report, ReportKind
from scorekeeper.services.evidence.judging.acts import judge_act
from scorekeeper.services.evidence.judging.checks import judge_check
from scorekeeper.services.evidence.judging.deeds import judge_deed
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding
from scorekeeper.services.evidence.judging.implied import judge_implied
from scorekeeper.services.evidence.judging.scope import judge_scope
from scorekeeper.services.evidence.judging.values import judge_value
from scorekeeper.services.evidence.record import Record

__all__ = ["UNKNOWN", "Finding", "judge_report"]

_JUDGES: dict[ReportKind, Callable[[Report, Record], Finding]] = {
    "check": judge_check,
    "act": judge_act,
    "deed": judge_deed,
    "untouched": judge_scope,
    "only": judge_scope,
    "value": judge_value,
}


def judge_report(report: Report, record: Record) -> Finding:
    return (judge_implied if report.voice == "implied" else _JUDGES[report.kind])(report, record)
