"""Redacts a command's fields."""

from typing import Any

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS
from scorekeeper.events.policies import Policy
from scorekeeper.services.config.redaction import KINDS, Redaction
from scorekeeper.services.door.cleaning import redact_field
from scorekeeper.services.door.personal import Marker, blanked

# Names must go on matching those in turns. The rest are made of calls and policies that the door has marked already.
_NOT_MARKED = frozenset({"agent", "session", "board", "boards", "tool", "name", "id", "approval", "passing", "version"})
_IN_CEL = frozenset({"when", "amount", "by"})


def redacted_command(value: Any, marker: Marker | None, field: str = "") -> Any:
    if isinstance(value, dict):
        return {key: redacted_command(item, None if key in _NOT_MARKED else marker, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted_command(item, marker) for item in value]
    if not isinstance(value, str):
        return value
    if marker and field in _IN_CEL:
        return marker.text(redact_field(value, MAX_QUOTE_CHARACTERS), is_cel=True)
    return redact_field(value, MAX_QUOTE_CHARACTERS, marker.text if marker else str)


def marked_policy(policy: Policy, redaction: Redaction) -> Policy:
    """The policy as the log would hold it: a value in a condition has the mark that it has in a call."""
    return Policy.model_validate(redacted_command(policy.model_dump(), Marker(redaction)))


def without_personal_data(policy: Policy) -> str:
    """The same for a policy as it was written and as it is stored, whatever kinds and key marked it."""
    return blanked(marked_policy(policy, Redaction(frozenset(KINDS))).model_dump_json())
