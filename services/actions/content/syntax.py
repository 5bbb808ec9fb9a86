"""Tells code from comments and strings, in one pass.

A parser would be more exact, but tree-sitter's error recovery takes minutes on a few kilobytes of broken code,
and its callbacks cannot tell such code from sound code.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal

from scorekeeper.services.actions.budget import Budget

Region = Literal["code", "comment", "string"]
_Span = tuple[int, int, Region]

_STEPS_FOR_A_TOKEN = 2

# A quote that is never closed is passed over, since a fragment may start inside a string. An escaped quote opens
# nothing, so each search for a closing quote fails at most once.
_DOUBLE_QUOTED = rb'"(?<!\\")(?:[^"\\\n]++|\\.)*+"'
_SINGLE_QUOTED = rb"'(?<!\\')(?:[^'\\\n]++|\\.)*+'"
_TRIPLE_QUOTED = rb'"(?<!\\")""(?:[^"\\]++|\\.|"(?!""))*+"""'
_C_COMMENT = rb"//[^\n]*|/\*.*?(?:\*/|\Z)"
_QUOTE_CHARACTER = rb"""'\\?["`]'"""
_JS_REGEX = rb"/(?:(?<=[(,=:\[!&|?]/)|(?<=[,=:&|?>n] /))(?:[^/\\\n\[]|\\[^\n]|\[(?:[^\]\\\n]|\\[^\n])*+\]?)++/?"
_JSX_TEXT = rb">(?<!=>)[^<>{}]++(?=</)"
_JS = (_C_COMMENT, _DOUBLE_QUOTED, rb"'(?<![\w\\]')(?:[^'\\\n]++|\\.)*+'", _JS_REGEX, rb"`")
_TOKENS = {
    "python": (rb"#[^\n]*", _TRIPLE_QUOTED, _TRIPLE_QUOTED.replace(b'"', b"'"), _DOUBLE_QUOTED, _SINGLE_QUOTED),
    "js": (*_JS, _JSX_TEXT),
    "ts": _JS,
    "go": (_C_COMMENT, _QUOTE_CHARACTER, _DOUBLE_QUOTED, rb"`[^`]*+`"),
    "rust": (_C_COMMENT, _QUOTE_CHARACTER, rb'r(?<![^\Wb]r)(#*+)".*?(?:"\1|\Z)', _DOUBLE_QUOTED.replace(rb"\n", b"")),
}
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*+(?:#|//|\*|/\*|<!--).*")
_TEMPLATE_TEXT = re.compile(rb"(?s).(?:[^`\\$]++|\\.?|\$(?!\{))*+(`|\$\{|\Z)")
_F_STRING_FIELD = re.compile(rb"\{\{|(\{[^{}]*+\})")
_LOOK_BACK = 200


class Source:
    """A file or a fragment of one. It is scanned only as far as the offsets that are asked about."""

    def __init__(self, text: str, syntax: str, budget: Budget) -> None:
        self.data, self.budget = text.encode(errors="replace"), budget
        self._unread = _spans(self.data, syntax, budget)
        self._spans: list[_Span] = [(0, 0, "code")]

    def region(self, offset: int) -> Region:
        while self._spans[-1][1] <= offset and (span := next(self._unread, None)):
            self._spans.append(span)
        _, end, region = self._spans[bisect_right(self._spans, offset, key=lambda span: span[0]) - 1]
        return region if offset < end else "code"


def _spans(data: bytes, syntax: str, budget: Budget) -> Iterator[_Span]:
    """The comments and strings, in order. In a language that is not listed, only whole-line comments are found."""
    if syntax not in _TOKENS:
        return ((*line.span(), "comment") for line in budget.each(_COMMENT_LINE.finditer(data), _STEPS_FOR_A_TOKEN))
    tokens = b"(?s)" + b"|".join(_TOKENS[syntax])
    if syntax in ("js", "ts"):
        return _javascript(data, tokens, budget)
    found = budget.each(re.finditer(tokens, data), _STEPS_FOR_A_TOKEN)
    return (span for token in found for span in (_python(token, budget) if syntax == "python" else [_span(token)]))


def _span(token: re.Match[bytes]) -> _Span:
    return *token.span(), "comment" if token[0].startswith((b"#", b"//", b"/*")) else "string"


def _python(token: re.Match[bytes], budget: Budget) -> Iterator[_Span]:
    """A docstring counts as a comment, and the fields of an f-string as code."""
    start, end, region = _span(token)
    if region == "string":
        before = token.string[max(0, start - _LOOK_BACK) : start]
        if before[-3:].lower().removesuffix(b"r").endswith(b"f") and not before[-3:].isalpha():
            for field in budget.each(_F_STRING_FIELD.finditer(token.string, start, end), _STEPS_FOR_A_TOKEN):
                if field[1]:
                    yield start, field.start(), region
                    start = field.end()
        elif token[0].startswith((b'"""', b"'''")) and _starts_a_statement(before.rstrip(b"rRuU")):
            region = "comment"
    yield start, end, region


def _starts_a_statement(before: bytes) -> bool:
    earlier, _, indent = before.rpartition(b"\n")
    return not indent.strip() and not earlier.rstrip().endswith((b"(", b"[", b"{", b",", b"\\"))


def _javascript(data: bytes, tokens: bytes, budget: Budget) -> Iterator[_Span]:
    """Template literals hold code, which may hold more template literals."""
    outside, inside = re.compile(tokens), re.compile(tokens + rb"|\{|\}")
    at = 0
    opened: list[bytes] = []  # Each `${` that is still open, and each `{` within one.
    while token := (inside if opened else outside).search(data, at):
        budget.spend(_STEPS_FOR_A_TOKEN)
        at = token.end()
        if token[0] == b"{":
            opened.append(b"{")
        elif token[0] not in (b"`", b"}"):
            yield _span(token)
        elif (token[0] == b"`" or opened.pop() == b"${") and (text := _TEMPLATE_TEXT.match(data, token.start())):
            if text[1] == b"${":
                opened.append(b"${")
            at = text.end()
            yield *text.span(), "string"
