"""The patterns in `wording.toml`."""

import re
import tomllib
from functools import cache
from importlib import resources

from scorekeeper.services.evidence.patterns import WORD_END, WORD_START

WORDING = tomllib.loads(resources.files(__package__).joinpath("wording.toml").read_text(encoding="utf-8"))
_SEPARATOR = re.compile(r",\s+")


def either(listed: str) -> str:
    return "(?:{})".format("|".join(_SEPARATOR.split(listed.strip())))


def as_words(listed: str) -> str:
    """Any of them, as whole words."""
    return WORD_START + either(listed) + WORD_END


@cache
def phrases(listed: str) -> re.Pattern[str]:
    return re.compile(as_words(listed))


@cache
def said(name: str) -> re.Pattern[str]:
    return phrases(WORDING[name])
