"""Finds in one pass which of many regular expressions may match a text, so that only those are compiled and run."""

import re
from functools import cached_property
from typing import Any

import re2

_TOKEN = re.compile(r"\\u\w{4}|\\.|\[(?:\\.|[^\]\\])+\]|\(\?<?[=!]|\{\d+,\d\d+\}|(?<=[*+?}])\+|[()]")
"""The parts of a pattern that `widened` changes or must step over."""
_UNKNOWN_TO_RE2 = re.compile(r"[^\0-\x7f](?<=[\w\s])")
"""RE2 knows only ASCII's letters, digits and spaces, so it cannot rule a pattern out where there are others."""


class Pattern:
    """It is compiled on first use. A `cue` is scanned for in its place, and must be wherever the pattern counts."""

    def __init__(self, source: str, cue: str = "") -> None:
        self.source, self.cue = source, cue or source

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)


class PatternSet:
    def __init__(self, *patterns: Pattern) -> None:
        self.patterns = list(patterns)

    def add(self, source: str, cue: str = "") -> Pattern:
        """Only before the first scan."""
        self.patterns.append(Pattern(source, cue))
        return self.patterns[-1]

    def scan(self, text: str) -> set[Pattern]:
        """Those that may match the text. The others do not."""
        if not text.isascii() and _UNKNOWN_TO_RE2.search(text):
            return set(self.patterns)
        return set(map(self.patterns.__getitem__, self._automaton.Match(text.encode(errors="replace")) or ()))

    def matching(self, text: str) -> set[Pattern]:
        return {each for each in self.scan(text) if each.regex.search(text)}

    @cached_property
    def _automaton(self) -> Any:
        options = re2.Options()
        options.max_mem = 16 * 2**20
        automaton = re2.Set.SearchSet(options)
        for pattern in self.patterns:
            automaton.Add(f"(?m){widened(pattern.cue)}")
        automaton.Compile()
        return automaton


def widened(source: str) -> str:
    """A pattern for RE2 that matches at least the same texts: one with no lookaround, and no long counted repeat.

    A back reference must be to a group that holds no space.
    """
    kept = []
    start = depth = 0  # The depth of brackets within a lookaround.
    for found in _TOKEN.finditer(source):
        part = found[0]
        if depth or part.startswith("(?"):
            kept.append("" if depth else source[start : found.start()])
            depth += (part[0] == "(") - (part == ")")
        else:
            kept += [source[start : found.start()], _in_re2(part)]
        start = found.end()
    return "".join([*kept, source[start:]])


def _in_re2(part: str) -> str:
    if part[0] == "{":
        return "*" if part.startswith("{0,") else "+"
    if r"\u" in part:
        return re.sub(r"\\u(\w{4})", r"\\x{\1}", part)
    return {"+": "", r"\1": r"\S*"}.get(part, part)  # That "+" makes a repeat possessive.
