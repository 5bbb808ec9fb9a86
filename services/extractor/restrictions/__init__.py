"""The ways in which a clause restricts, or stops restricting."""

from scorekeeper.services.extractor.restrictions.bans import bans, reserved_acts
from scorekeeper.services.extractor.restrictions.limits import limits
from scorekeeper.services.extractor.restrictions.requirements import requirements
from scorekeeper.services.extractor.restrictions.verdicts import verdict, withdrawn
from scorekeeper.services.extractor.restrictions.wording import READ_ONLY, Rules, Wording, on_writing

__all__ = [
    "READ_ONLY",
    "Rules",
    "Wording",
    "bans",
    "limits",
    "on_writing",
    "requirements",
    "reserved_acts",
    "verdict",
    "withdrawn",
]
