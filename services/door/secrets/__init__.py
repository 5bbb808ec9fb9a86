"""Secrets are taken out before anything is hashed or stored, because the log is kept for ever."""

from scorekeeper.services.door.secrets.names import DESCRIPTIVE_FIELDS, PAIR_NAME, PAIR_VALUE, is_secret_name
from scorekeeper.services.door.secrets.redaction import redact
from scorekeeper.services.door.secrets.rule import REDACTED

__all__ = ["DESCRIPTIVE_FIELDS", "PAIR_NAME", "PAIR_VALUE", "REDACTED", "is_secret_name", "redact"]
