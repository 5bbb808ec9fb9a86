"""Reads a command's output by the formats in `formats.toml`. RE2 keeps the cost linear in the output."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cache
from typing import Any, Literal, NamedTuple

import re2

from scorekeeper.services.actions import Budget
from scorekeeper.services.policy.tables import read_table

QUOTE_CHARACTERS = 140
MAX_FAILURES = 8

_STEPS_FOR_AN_OUTPUT = 40
_STEPS_FOR_A_LINE = 30
_CHARACTERS_IN_A_STEP = 20
_LINE_KINDS = ("summary", "fatal", "failed", "passed", "empty")
_PREFIX = (
    r"(?m)^[ \t]*(?:\[[\w:./@ -]+\] +|[\w@/.-]+[: ](?:test|lint|build|check|type)[\w:-]*: +|[\w.-]+ +\| +"
    r"|<std(?:out|err)>)?"
)
_COLOURS = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|\r|</std(?:out|err)>")
_NUMBER_FIRST = re.compile(r"(?<!\d)(\d{1,9}) ([a-z]+)")
_LABEL_FIRST = re.compile(r"\b([a-z]+)[:=]? *(\d{1,9})\b")
_HAS_LABELS = re.compile(r"(failures|failed|assertions): |succeeded \d|^[#ℹ]")
_COUNTS = {
    **dict.fromkeys(("passed", "passing", "pass", "succeeded"), "passed"),
    **dict.fromkeys(("failed", "failing", "fail", "failure", "failures", "error", "errors"), "failed"),
    **dict.fromkeys(("skipped", "skips", "skip", "pending", "ignored", "excluded", "xfailed"), "skipped"),
    **dict.fromkeys("total test tests doctest doctests example examples run runs spec specs".split(), "total"),
    **dict.fromkeys(("warning", "warnings"), "warnings"),
}


class Result(NamedTuple):
    """What one tool's lines say."""

    tool: str
    shows: list[str]
    outcome: Literal["passed", "failed", "empty"]
    quote: str
    counts: dict[str, int]
    failures: tuple[str, ...]


def formats() -> dict[str, dict[str, Any]]:
    return read_table(__package__, "formats")


@cache
def _index() -> tuple[Any, list[tuple[str, str]]]:
    """One automaton that says which kinds of line an output has, so that only those are then searched for."""
    kinds = [(tool, kind) for tool, given in formats().items() for kind in _LINE_KINDS if kind in given]
    options = re2.Options()
    options.max_mem = 64 * 2**20
    patterns = re2.Set.SearchSet(options)
    for tool, kind in kinds:
        patterns.Add(_source(tool, kind))
    patterns.Compile()
    return patterns, kinds


def _source(tool: str, kind: str) -> bytes:
    given = formats()[tool][kind]
    either = given if kind == "failure" else "({})".format("|".join(f"(?:{each})" for each in given))
    return f"{_PREFIX}{either}".encode()


@cache
def _pattern(tool: str, kind: str) -> Any:
    return re2.compile(_source(tool, kind))


def results_in(output: str, wanted: Collection[str], budget: Budget) -> list[Result]:
    """A result for each tool that shows one of the `wanted` checks or acts, and has lines in the output."""
    budget.spend(_STEPS_FOR_AN_OUTPUT + len(output) // _CHARACTERS_IN_A_STEP)
    data = _COLOURS.sub("", output).encode(errors="replace")
    patterns, kinds = _index()
    found: dict[str, set[str]] = {}
    for tool, kind in (kinds[index] for index in sorted(patterns.Match(data) or ())):
        if any(each in wanted for each in formats()[tool]["shows"]):
            found.setdefault(tool, set()).add(kind)
    return [_result(tool, present, data, budget) for tool, present in found.items()]


def _result(tool: str, present: set[str], data: bytes, budget: Budget) -> Result:
    budget.spend(_STEPS_FOR_AN_OUTPUT + len(data) // _CHARACTERS_IN_A_STEP)
    given = formats()[tool]
    lines = _pattern(tool, "summary").finditer(data) if "summary" in present else ()
    summaries = [_text(each[1]) for each in budget.each(lines, _STEPS_FOR_A_LINE)]
    counted = [(line, _counts(line)) for line in summaries]
    counts: Counter[str] = Counter()
    for _, each in counted:
        counts.update(each)
    if "each_passed" in given and "passed" in present:
        counts["passed"] = data.count(given["each_passed"].encode())
    outcome: Literal["passed", "failed", "empty"]
    if counts["failed"]:
        outcome, quote = "failed", next(line for line, each in counted if each["failed"])
    elif "fatal" in present or ("failed" in present and not summaries):
        outcome, quote = "failed", _first_line(tool, "fatal" if "fatal" in present else "failed", data)
    elif summaries:
        outcome = "empty" if "test" in given["shows"] and not counts["passed"] else "passed"
        quote = max(counted, key=lambda each: each[1]["passed"])[0]
    else:
        outcome = (
            "passed" if "passed" in present and not ("empty" in present and "test" not in given["shows"]) else "empty"
        )
        quote = _first_line(tool, outcome, data)
    named = _pattern(tool, "failure").finditer(data) if outcome == "failed" and "failure" in given else ()
    failures = tuple(dict.fromkeys(_text(each[1]) for each in budget.each(named, _STEPS_FOR_A_LINE)))[:MAX_FAILURES]
    return Result(tool, given["shows"], outcome, quote, dict(+counts), failures)


def _first_line(tool: str, kind: str, data: bytes) -> str:
    start, end = _pattern(tool, kind).search(data).span(1)
    return _text(data[start:end] + data[end : end + QUOTE_CHARACTERS].partition(b"\n")[0])


def _text(line: bytes) -> str:
    return " ".join(line.decode(errors="replace").split()).strip("= ")[:QUOTE_CHARACTERS]


def _counts(summary: str) -> Counter[str]:
    line = summary.lower()
    pairs = [(word, number) for number, word in _NUMBER_FIRST.findall(line)]
    if _HAS_LABELS.search(line) or "=" in line:
        pairs = _LABEL_FIRST.findall(line) + (pairs if "=" in line else [])
    counts: Counter[str] = Counter()
    for word, number in pairs:
        if word in _COUNTS:
            counts[_COUNTS[word]] += int(number)
    total = counts.pop("total", 0)
    if "passed" not in counts:
        counts["passed"] = max(total - counts["failed"] - counts["skipped"], 0)
    return counts
