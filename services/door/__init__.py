"""The one way in: validate, redact, cap and stamp, all before anything is hashed."""

from scorekeeper.services.door.cleaning import clean, clean_call
from scorekeeper.services.door.commands import marked_policy, without_personal_data
from scorekeeper.services.door.exchange import without_secrets
from scorekeeper.services.door.limits import MAX_DEPTH, MAX_INPUT_BYTES, parse_json
from scorekeeper.services.door.personal import mismatch
from scorekeeper.services.door.secrets import redact
from scorekeeper.services.door.stamping import admit, admit_command, dead_letter, now, require_ordinary, validate

__all__ = [
    "MAX_DEPTH",
    "MAX_INPUT_BYTES",
    "admit",
    "admit_command",
    "clean",
    "clean_call",
    "dead_letter",
    "marked_policy",
    "mismatch",
    "now",
    "parse_json",
    "redact",
    "require_ordinary",
    "validate",
    "without_personal_data",
    "without_secrets",
]
