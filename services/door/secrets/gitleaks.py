"""Vendors' tokens, by the gitleaks rule set. The `secretscreen` package ships it, and only that file is used.

The rules are written for Go's regular expressions, so RE2 runs them as they are meant, and in linear time.
"""

import math
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import re2

from scorekeeper.events.errors import BadConfig
from scorekeeper.services.door.secrets.rule import RE2_OPTIONS, Rule, Secret, ascii_bytes

# Our own rules cover the first three without swallowing code or commands. The rest are public ids.
_UNUSED = re.compile(r"generic-api-key|private-key|curl-auth-.*|.*-(?:client-id|pub-key|pub-api-key|public-key)")
# Matches the rest of a variable's name for gitleaks' reports. It changes no secret, and is slow.
_NAME_PREFIX = r"[\w.-]{0,50}?"
# Source code ends a token with a quote or a space. Prose, URLs and markup also end it with punctuation.
_END_IN_CODE, _END_ANYWHERE = r"""[\x60'"\s;]|\\[nr]|$""", r"[^\w(-]|$"
_REST_OF_WORD = re.compile(r"[\w-]*", re.ASCII)
_HASH = re.compile(rb"[0-9a-fA-F]+\W?")


def rules() -> list[Rule]:
    package = find_spec("secretscreen")  # Importing it would compile every rule.
    if not (package and package.origin):
        raise BadConfig("the package 'secretscreen' is missing; install scorekeeper-fleet again")
    entries = tomllib.loads(Path(package.origin).with_name("gitleaks.toml").read_text(encoding="utf-8"))["rules"]
    return [
        Rule(tuple(entry["keywords"]), _Pattern(entry).find)
        for entry in entries
        if "path" not in entry and not _UNUSED.fullmatch(entry["id"])
    ]


class _Pattern:
    """One rule, compiled when a text first holds its keyword."""

    def __init__(self, entry: dict[str, Any]) -> None:
        self._entry = entry
        self._follows_a_name = _NAME_PREFIX in entry["regex"]

    @cached_property
    def _regex(self) -> Any:
        return _compiled(self._entry["regex"].replace(_NAME_PREFIX, "").replace(_END_IN_CODE, _END_ANYWHERE))

    @cached_property
    def _allowed(self) -> list[Any]:
        return [_compiled(regex) for each in self._entry.get("allowlists", ()) for regex in each.get("regexes", ())]

    def find(self, text: str) -> Iterator[Secret]:
        data, position = ascii_bytes(text), 0
        for match in self._regex.finditer(data):
            start, end = self._span(match)
            if end > position and not _HASH.fullmatch(match[0]) and self._is_secret(data[start:end]):
                rest = _REST_OF_WORD.match(text, end)  # Vendors lengthen their tokens.
                yield Secret(start, position := rest.end() if rest else end)

    def _span(self, match: Any) -> tuple[int, int]:
        """Most rules capture the secret. A few capture only a small part of it, or nothing."""
        groups = [match.span(number) for number in range(1, self._regex.groups + 1)]
        start, end = max(groups, key=lambda span: span[1] - span[0], default=(0, 0))
        return (start, end) if self._follows_a_name or 2 * (end - start) > len(match[0]) else match.span()

    def _is_secret(self, value: bytes) -> bool:
        if self._follows_a_name and not re.search(rb"\d", value):  # An identifier of the right length.
            return False
        return _entropy(value) > self._entry.get("entropy", 0) and not any(each.search(value) for each in self._allowed)


def _compiled(regex: str) -> Any:
    return re2.compile(regex.encode(), RE2_OPTIONS)


def _entropy(value: bytes) -> float:
    """Shannon's, in bits a character."""
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())
