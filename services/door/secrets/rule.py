"""A rule finds one kind of secret in a text."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import re2

REDACTED = "[REDACTED]"

RE2_OPTIONS = re2.Options()
"""For patterns that run on `ascii_bytes`."""
RE2_OPTIONS.encoding, RE2_OPTIONS.log_errors = re2.Options.Encoding.LATIN1, False


class Secret(NamedTuple):
    start: int
    end: int
    replacement: str = REDACTED


class Rule(NamedTuple):
    keywords: tuple[str, ...]
    """The rule runs only on a text that holds one of these, in any case."""
    find: Callable[[str], Iterable[Secret]]
    """Takes time linear in the text, and never finds its own replacement."""


def pattern_rule(keywords: str, pattern: str) -> Rule:
    """The secret is the pattern's group, or the whole match if it has none. Keywords are separated by `|`."""

    def find(text: str) -> Iterable[Secret]:
        return (Secret(*match.span(match.lastindex or 0)) for match in re.finditer(pattern, text))

    return Rule(tuple(keywords.split("|")), find)


def ascii_bytes(text: str) -> bytes:
    """One byte for each character, so that offsets in the bytes are offsets in the text."""
    return text.encode("ascii", errors="replace")
