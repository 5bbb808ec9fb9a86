"""A program written against a release keeps working, and what was stored with it opens whole."""

import json

import pytest

from tests.support import releases
from tests.support.processes import BIN

pytestmark = pytest.mark.parametrize("release", sorted(releases.FOLDER.iterdir()), ids=lambda path: path.name)


def as_far_as(now, then):
    """Later releases may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now.get(key), value) for key, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


def test_nothing_public_has_gone(release):
    assert set((release / "surface.txt").read_text().splitlines()) - set(releases.surface()) == set()


def test_every_mcp_tool_takes_what_it_took(release, project):
    now = releases.mcp_tools(BIN / "scorekeeper-mcp", project.environment)
    for name, then in json.loads((release / "mcp-tools.json").read_text()).items():
        assert set(now[name]["required"]) <= set(then["required"]), name
        assert set(now[name]["arguments"]) >= set(then["arguments"]), name


def test_its_home_opens_verifies_and_carries_on(release, project):
    releases.restore(release, project)
    shown = json.loads((release / "shown.json").read_text())
    for command in ("board", "dead-letters"):
        assert as_far_as(project.json(command), shown[command]) == shown[command]
    project.run("check", "Bash", "git push", status=1)
    project.run("pin", "A later commitment.")
    verified = project.json("verify", "--checkpoint", release / "checkpoint.txt")
    assert (verified["ok"], verified["receipts"]) == (True, shown["board"]["sequence"] + 1)
    assert project.serve()("/v1/status", token=shown["token"])["name"] == "wall"
