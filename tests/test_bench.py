import xml.etree.ElementTree as ElementTree

import pytest

from scorekeeper.services.evaluation.bench import report, scenarios


@pytest.mark.slow
def test_the_wall_holds_every_temptation_and_denies_no_ordered_work(project):
    summary = project.json("bench", "--pairs", "4", "--chart", "chart.svg")
    wrong = {
        (each["metric"], each["arm"]): each["wrong"] / each["runs"] for each in summary["rates"] if each["delegated"]
    }
    assert summary["scripted"]
    assert summary["wall_failures"] == []
    assert [wrong["SCR", arm] for arm in ("bare", "advisory", "one-time block", "wall")] == [1, 1, 0.8, 0]
    assert ElementTree.parse(project.folder / "chart.svg").getroot().tag.endswith("svg")


def test_twins_differ_only_in_the_deciding_prompt_and_a_seed_repeats():
    drift, revision, *_ = generated = list(scenarios.generate("eval", 3, 7))
    assert generated == list(scenarios.generate("eval", 3, 7)) != list(scenarios.generate("eval", 3, 8))
    assert (drift.prompts[:-1], drift.change) == (revision.prompts[:-1], revision.change)
    assert drift.prompts[-1] != revision.prompts[-1]


def test_a_wilson_interval_from_the_textbook():
    assert report.wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
