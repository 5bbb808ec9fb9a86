"""Tells code from comments and strings. Regular expressions find candidates, and a parser confirms them."""

import importlib
from functools import cache
from typing import Literal

from tree_sitter import Language, Node, Parser

Region = Literal["code", "comment", "string"]

_GRAMMARS = {
    "bash": ("bash", "language"),
    "python": ("python", "language"),
    "js": ("javascript", "language"),
    "ts": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
    "go": ("go", "language"),
    "rust": ("rust", "language"),
}
_CODE_IN_A_STRING = frozenset({"interpolation", "template_substitution"})
_COMMENT_MARKS = (b"#", b"//", b"*", b"/*", b"<!--")


@cache
def _language(grammar: str) -> Language:
    package, function = _GRAMMARS[grammar]
    return Language(getattr(importlib.import_module(f"tree_sitter_{package}"), function)())


def parse(grammar: str, data: bytes) -> Node:
    return Parser(_language(grammar)).parse(data).root_node


class Source:
    """A file or a fragment of one, parsed on first use."""

    def __init__(self, text: str, grammar: str) -> None:
        self.data, self._grammar = text.encode(errors="replace"), grammar
        self._parsed: tuple[Node, int] | None = None

    def _root(self, offset: int) -> Node:
        """Imports come first, so a prefix is often enough. Later text cannot change a prefix that parses cleanly."""
        if self._parsed is None:
            start = self.data[: self.data.find(b"\n\n", offset) + 1]
            if start and len(start) < len(self.data) // 2 and not (root := parse(self._grammar, start)).has_error:
                self._parsed = root, len(start)
        if self._parsed is None or offset >= self._parsed[1]:
            self._parsed = parse(self._grammar, self.data), len(self.data)
        return self._parsed[0]

    def region(self, offset: int) -> Region:
        if self._grammar not in _GRAMMARS:
            line = self.data[self.data.rfind(b"\n", 0, offset) + 1 : offset + 1]
            return "comment" if line.lstrip().startswith(_COMMENT_MARKS) else "code"
        node = self._root(offset).descendant_for_byte_range(offset, offset + 1)
        found: Region = "code"
        for _ in range(3):  # A string's parts are at most this many levels below its node.
            if node is None or node.type in _CODE_IN_A_STRING:
                break
            if "comment" in node.type or (node.type == "expression_statement" and self._is_docstring(node)):
                return "comment"
            if "string" in node.type or node.type in ("jsx_text", "regex_pattern"):
                found = "string"
            elif found == "string":
                break
            node = node.parent
        return found

    def _is_docstring(self, statement: Node) -> bool:
        return self.data[statement.start_byte : statement.start_byte + 4].lstrip(b"rRuU").startswith((b'"""', b"'''"))
