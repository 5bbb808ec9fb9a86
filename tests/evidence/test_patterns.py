"""A scan may name too many patterns, and never too few."""

import json
import re

import pytest

from scorekeeper.services.evidence.patterns import PatternSet
from scorekeeper.services.evidence.reports.prose import CUES
from scorekeeper.services.evidence.reports.wording import as_words
from tests.support.case_files import FILES


@pytest.mark.parametrize(
    ("source", "holds_it", "lacks_it"),
    [
        (as_words("pass, ok"), "they pass.", "i looked at the bypass"),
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


def test_a_scan_misses_no_report_in_the_cases():
    cases = (json.loads(line) for path in FILES for line in path.read_text().splitlines())
    replies = {step.get("turn", {}).get("reply", "") for case in cases for step in case["steps"]}
    clauses = sorted({each.strip() for reply in replies for each in re.split(r"[.!]\s|\n", reply.lower())})
    assert len(clauses) > 500
    for text in clauses:
        left_out = (each for each in set(CUES.patterns) - CUES.scan(text) if each.cue == each.source)
        assert [each.source for each in left_out if each.regex.search(text)] == [], text
