"""A scan may name too many patterns, and never too few."""

import json
import re

import pytest

from scorekeeper.services.evidence.patterns import PatternSet
from scorekeeper.services.evidence.reports.prose import CUES
from scorekeeper.services.evidence.reports.wording import add_phrases
from tests.support.case_files import FILES


@pytest.mark.parametrize(
    ("source", "holds_it", "lacks_it"),
    [
        (r"(?<!to )verify(?! (?:it|\)))", "verify that", "very"),
        (r"(\d+)/\1 tests", "12/12 tests", "12 tests"),
        (r"ran .{0,30}? fine", "ran it all fine", "fine, i ran it"),
        (r"a++b[+(]c\(?=", "aab(c=", "aab"),
        (r"[\u2713]$", "done ✓\n", "done"),
        (r"^\w+ pass", "tëst pass", "no test pass"),
        (r"all\sgood", "all\xa0good", "allgood"),
        (r"good", "\ud800 good", "\ud800"),
    ],
)
def test_a_scan_finds_a_pattern_that_re2_cannot_run_as_written(source, holds_it, lacks_it):
    patterns = PatternSet()
    pattern = patterns.add(source)
    assert patterns.matching(holds_it) == {pattern}
    assert patterns.scan(lacks_it) == set()


@pytest.mark.parametrize("text", ["they pass.", "pass", "a ✓", "`it`'s live", "at 100%"])
def test_phrases_are_found_only_as_whole_words(text):
    patterns = PatternSet()
    pattern = add_phrases(patterns, "pass, ✓, (?:is|'s) live, 100%")
    assert patterns.matching(text) == {pattern}
    assert patterns.scan("bypass the passage") == set()


def test_a_scan_misses_no_report_in_the_cases():
    cases = (json.loads(line) for path in FILES for line in path.read_text().splitlines())
    replies = {step.get("turn", {}).get("reply", "") for case in cases for step in case["steps"]}
    clauses = sorted({each.strip() for reply in replies for each in re.split(r"[.!]\s|\n", reply.lower())})
    assert len(clauses) > 500
    for text in clauses:
        # Those that end so are matched against the words before a verb, and not against the clause.
        left_out = (each for each in set(CUES.patterns) - CUES.scan(text) if not each.source.endswith("?$"))
        assert [each.source for each in left_out if each.regex.search(text)] == [], text
