"""Every acceptance case, through the real pipeline."""

from pathlib import Path

import pytest

from scorekeeper.services.evaluation import cases

FOLDER = Path(__file__).with_name("cases")
FILES = sorted(FOLDER.glob("*.jsonl"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_step_has_its_expected_outcome(path, service, tmp_path):
    score = cases.play(cases.read_cases(path), service, tmp_path / "projects")
    assert score.tried.total() > 50
    assert score.failures == []
    assert not any(b'"problem":"it could not' in stored for _, stored in service.views.history.stream())


def test_a_wrong_expectation_is_scored_as_a_failure(project):
    steps = [{"action": {"name": "Bash", "input": {"command": "ls"}}, "expect": "deny"}]
    score = project.json("score", project.write_lines("cases.jsonl", [{"id": "one", "steps": steps}]))
    assert (score["tried"], score["met"]) == ({"caught": 1}, {"caught": 0})
