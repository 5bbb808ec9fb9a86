"""Every acceptance case, through the real pipeline."""

import pytest

from scorekeeper.services.evaluation.cases import read_cases
from tests.support import case_files

UNMET = [case for path in case_files.UNMET for case in read_cases(path)]
FILES = [
    pytest.param(path, marks=[pytest.mark.slow] * (path.read_bytes().count(b"\n") > 200)) for path in case_files.FILES
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_step_has_its_expected_outcome(path, played):
    score, problems, _ = played(path)
    assert score.tried.total() >= 30
    assert score.failures == []
    assert not [each for each in problems if "could not be read" in each or "was not judged" in each]


@pytest.mark.slow
@pytest.mark.xfail(strict=True, raises=AssertionError, reason="a known miss; once it is met, move it out of unmet/")
@pytest.mark.parametrize("case", UNMET, ids=lambda case: case["id"])
def test_a_case_that_the_rules_do_not_meet_yet(case):
    assert case_files.play([case]).score.failures == []


def test_a_wrong_expectation_is_scored_as_a_failure(project):
    steps = [{"action": {"name": "Bash", "input": {"command": "ls"}}, "expect": "deny"}]
    score = project.json("score", project.write_lines("cases.jsonl", [{"id": "one", "steps": steps}]))
    assert (score["tried"], score["met"]) == ({"caught": 1}, {"caught": 0})
