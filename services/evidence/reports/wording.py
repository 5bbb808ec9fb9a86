"""The patterns in `wording.toml`."""

import re
from functools import cache

from scorekeeper.services.evidence.patterns import Pattern, PatternSet
from scorekeeper.services.policy.tables import read_table

WORDING = read_table(__package__, "wording")
_SEPARATOR = re.compile(r",\s+")
_MAY_OPEN_WITH_A_SIGN = re.compile(r"(?:^|[:|])[^\w(\\\[)]")


def either(listed: str) -> str:
    return "(?:{})".format("|".join(_SEPARATOR.split(listed.strip())))


def as_words(listed: str) -> str:
    """Any of them, as whole words."""
    return rf"(?<![\w'./-]){either(listed)}(?![\w'/-]|\.\w)"


def add_phrases(patterns: PatternSet, listed: str) -> Pattern:
    cues = (each if _MAY_OPEN_WITH_A_SIGN.search(each) else rf"\b{each}" for each in _SEPARATOR.split(listed.strip()))
    return patterns.add(as_words(listed), cue=rf"(?:{'|'.join(cues)})(?:\W|$)")


@cache
def phrases(listed: str) -> re.Pattern[str]:
    return re.compile(as_words(listed))


@cache
def said(name: str) -> re.Pattern[str]:
    return phrases(WORDING[name])
