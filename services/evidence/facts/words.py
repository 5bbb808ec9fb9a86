"""The word lists in `commands.toml`."""

import tomllib
from importlib import resources

_DATA = tomllib.loads(resources.files(__package__).joinpath("commands.toml").read_text(encoding="utf-8"))

WORDS = {name: frozenset(listed.split()) for name, listed in _DATA.items() if isinstance(listed, str)}
MENTIONS = {check: frozenset(listed.split()) for check, listed in _DATA["mentions"].items()}
TOOL_WORDS = {name: frozenset(listed.split()) for name, listed in _DATA["tools"].items()}
