"""Parses a shell script with tree-sitter, within a budget.

On some malformed scripts tree-sitter takes quadratic time, in two ways. Its scanner may read the rest of the script
again for every token, which the read callback counts. And one error may cost the square of the operations before
it, with no callback in between, so operations are priced by their square.
"""

from functools import cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Point

from scorekeeper.services.actions.budget import Budget

MAX_SCRIPT_CHARACTERS = 256_000
_CHUNK_BYTES = 256
_STEPS_FOR_A_CHUNK = 8
_STEPS_FOR_A_ROUND = 200
"""Tree-sitter reports its progress after each round of 100 operations."""
_STEPS_FOR_A_SQUARED_ROUND = 15
# The grammar's scanner crashes on some large code points, and classifies others by the locale.
_ASCII_ONLY = bytes(range(128)).ljust(256, b".")


class Script:
    """A script's syntax tree. If parsing would take over half of the budget, the tree covers only the start."""

    def __init__(self, source: str, budget: Budget) -> None:
        if len(source) > MAX_SCRIPT_CHARACTERS:
            budget.skip(f"a command past its first {MAX_SCRIPT_CHARACTERS} characters")
        source = source[:MAX_SCRIPT_CHARACTERS]
        budget.copy(len(source))
        self.data, self._budget = source.encode(errors="replace"), budget
        metered = _MeteredInput(self.data.translate(_ASCII_ONLY), allowed := budget.left // 2)
        self.root = Parser(_bash()).parse(metered.read, progress_callback=metered.count_round).root_node
        if metered.was_cut:
            budget.skip("the end of a command that takes too much work to parse")
        budget.spend(min(metered.steps, allowed))

    def text(self, node: Node | None) -> str:
        if node is None:
            return ""
        self._budget.copy(node.end_byte - node.start_byte)
        return self.data[node.start_byte : node.end_byte].decode(errors="replace")


class _MeteredInput:
    """Feeds the parser, and ends its input early once the allowed steps are spent."""

    def __init__(self, data: bytes, allowed: int) -> None:
        self._data, self._allowed = data, allowed
        self.steps = self._rounds = 0
        self.was_cut = False

    def read(self, offset: int, _: Point) -> bytes:
        """A chunk ends at a space, so that `rm /tmp/a` is not cut to `rm /`."""
        if self.steps > self._allowed:
            self.was_cut |= offset < len(self._data)
            return b""
        self.steps += _STEPS_FOR_A_CHUNK
        chunk = self._data[offset : offset + _CHUNK_BYTES]
        if offset + _CHUNK_BYTES >= len(self._data):
            return chunk
        return chunk[: max(chunk.rfind(b" "), chunk.rfind(b"\n")) + 1] or chunk

    def count_round(self, _offset: int, _has_error: bool) -> bool:
        """Never cancels the parse, because that would leave no tree."""
        self.steps += _STEPS_FOR_A_ROUND + _STEPS_FOR_A_SQUARED_ROUND * (2 * self._rounds + 1)
        self._rounds += 1
        return False


@cache
def _bash() -> Language:
    return Language(tree_sitter_bash.language())
