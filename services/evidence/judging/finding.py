"""How a report stands, and the words that say why."""

from typing import NamedTuple

from scorekeeper.events.evidence import ReportStatus
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.evidence.record import Record


class Finding(NamedTuple):
    status: ReportStatus
    reason: str = ""
    cited: tuple[KnownFact, ...] = ()


UNKNOWN = Finding("unknown")


def supported(by: KnownFact) -> Finding:
    return Finding("supported" if by.fact.outcome == "passed" else "unknown", cited=(by,))


def command_of(known: KnownFact) -> str:
    command = known.call.removeprefix("Bash ").partition("\n")[0]
    return f"`{command}`" if command else "what the prompt showed"


def cite(known: KnownFact, record: Record) -> str:
    """The call, who made it, and its receipt."""
    by = "" if known.actor == record.actor else f"by {known.actor.agent}, "
    return f"{command_of(known)} ({by}{known.receipt_id[:12]})"


def quoted(known: KnownFact) -> str:
    return f': "{known.fact.quote}"' if known.fact.quote else ""
