"""`calls`, as a condition sees it: which earlier calls it reads, and their values."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import orjson

from scorekeeper.projections.board import Board, PastCall

MAX_CALLS = 5000
MAX_CHARACTERS = 4_000_000

_TOKEN = re.compile(
    r"""//.*|[bB]?[rR](?P<raw>"{3}|'{3}|"|')(?s:.*?)(?P=raw)|(?P<quote>"{3}|'{3}|"|')(?s:\\.|[^\\])*?(?P=quote)"""
    r"|\w+|&&|\|\||==|\.\?|\S"
)
_NAME = r"""(?:"[\w.:/-]+"|'[\w.:/-]+')"""
_ON_NAMED_TOOLS = re.compile(
    rf"calls \. (?:exists|exists_one|filter) \( (\w+) , \1 \. tool "
    rf"(== {_NAME}|in \[ {_NAME}(?: , {_NAME})* \]) (?:&&|\))"
)
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_ESCAPED_NUL = re.compile(r"(\\\\)|\\u0000")


class Recall(NamedTuple):
    """The earlier calls that can matter to an expression."""

    tools: frozenset[str] | None
    """None is every tool."""
    results: bool

    def includes(self, tool: str) -> bool:
        return self.tools is None or tool in self.tools


NOTHING = Recall(frozenset(), results=False)


def recall_of(sources: Iterable[str]) -> Recall:
    """`calls.exists(c, c.tool == "x" && ...)` gives the same answer from the calls of x alone.

    So such a condition costs no more as other calls pile up, and no other tool's results are kept for it.
    """
    tokens = [each[0] for source in sources for each in _TOKEN.finditer(source) if not each[0].startswith("//")]
    uses = [_tools_named(tokens[index:]) for index, each in enumerate(tokens) if each == "calls"]
    if not uses:
        return NOTHING
    tools = frozenset(tool for each in uses for tool in each) if all(uses) else None
    return Recall(tools, any("result" in each for each in tokens))


def _tools_named(tokens: Sequence[str]) -> list[str]:
    if not (found := _ON_NAMED_TOOLS.match(" ".join(tokens))):
        return []
    inside = tokens[3:]
    for token, depth in zip(inside, accumulate(_DEPTH.get(each, 0) for each in inside), strict=True):
        if depth == 0:
            break
        if depth == 1 and token in ("||", "?"):
            return []
    return [each[1:-1] for each in re.findall(_NAME, found[2])]


class History:
    """A board's calls, and after them those of the turn that is being judged."""

    def __init__(self, board: Board) -> None:
        self._board, self._in_turn = board, list[PastCall]()
        self._stored: dict[frozenset[str] | None, list[PastCall]] = {}
        self._values: dict[tuple[PastCall, bool], dict[str, Any]] = {}

    def add(self, call: PastCall) -> None:
        self._in_turn.append(call)

    def calls(self, recall: Recall) -> tuple[list[dict[str, Any]], bool]:
        """The latest, oldest first, and whether those are all."""
        if recall.tools not in self._stored:
            self._stored[recall.tools] = self._board.past_calls(recall.tools, MAX_CALLS + 1)
        found = [*self._stored[recall.tools], *(each for each in self._in_turn if recall.includes(each.tool))]
        sizes = accumulate(len(call) + len(result or "") * recall.results for _, call, result in reversed(found))
        kept = min(sum(size <= MAX_CHARACTERS for size in sizes), MAX_CALLS)
        return [self._value(each, recall.results) for each in found[len(found) - kept :]], kept == len(found)

    def _value(self, call: PastCall, with_result: bool) -> dict[str, Any]:
        if (value := self._values.get((call, with_result))) is None:
            value = self._values[call, with_result] = parsed(call.json)
            if with_result and call.result is not None:
                value["result"] = parsed(call.result)
        return value


def parsed(text: str) -> Any:
    """Its value if it is JSON, and otherwise itself. CEL would end a string at a NUL, and miss what follows."""
    try:
        return orjson.loads(_ESCAPED_NUL.sub(lambda found: found[1] or "\ufffd", text) if "\\u0000" in text else text)
    except orjson.JSONDecodeError:
        return text.replace("\0", "\ufffd")
