"""The word lists in `commands.toml`."""

from scorekeeper.services.policy.tables import read_table

_DATA = read_table(__package__, "commands")

WORDS = {name: frozenset(listed.split()) for name, listed in _DATA.items() if isinstance(listed, str)}
MENTIONS = {check: frozenset(listed.split()) for check, listed in _DATA["mentions"].items()}
TOOL_WORDS = {name: frozenset(listed.split()) for name, listed in _DATA["tools"].items()}
