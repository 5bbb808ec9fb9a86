"""The patterns in `wording.toml`."""

import re
import tomllib
from functools import cache
from importlib import resources

WORDING = tomllib.loads(resources.files(__package__).joinpath("wording.toml").read_text(encoding="utf-8"))
_SEPARATOR = re.compile(r",\s+")


def either(listed: str) -> str:
    return "(?:{})".format("|".join(_SEPARATOR.split(listed.strip())))


@cache
def phrases(listed: str) -> re.Pattern[str]:
    """Any of them, as whole words."""
    return re.compile(rf"(?<![\w'./-]){either(listed)}(?![\w'/-]|\.\w)")


def said(name: str) -> re.Pattern[str]:
    return phrases(WORDING[name])
