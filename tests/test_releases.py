"""A program written against a release keeps working, and what was stored with it opens whole."""

import json
import re
import tomllib

import pytest
from packaging.version import Version

from scorekeeper.events.log.board_keys import BoardKeys
from scorekeeper.events.stages import VERSION
from tests.support import kafka, releases, topics
from tests.support.processes import BIN, ROOT
from tests.support.turns import outcome

RELEASES = sorted(releases.FOLDER.iterdir(), key=lambda path: Version(path.name))
every_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
after_the_first = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda path: path.name)


def as_far_as(now, then):
    """Later releases may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_far_as(now.get(key), value) for key, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_far_as, now, then))
    return now


@every_release
def test_nothing_public_has_gone(release):
    assert set((release / "surface.txt").read_text().splitlines()) - set(releases.surface()) == set()


@every_release
def test_every_mcp_tool_takes_what_it_took(release, project):
    now = releases.mcp_tools(BIN / "scorekeeper-mcp", project.environment)
    for name, then in json.loads((release / "mcp-tools.json").read_text()).items():
        assert set(now[name]["required"]) <= set(then["required"]), name
        assert set(now[name]["arguments"]) >= set(then["arguments"]), name


@every_release
def test_its_home_opens_verifies_and_carries_on(release, project):
    releases.restore(release, project)
    shown = json.loads((release / "shown.json").read_text())
    for command in ("board", "dead-letters"):
        assert as_far_as(project.json(command), shown[command]) == shown[command]
    project.run("check", "Bash", "git push", status=1)
    project.run("pin", "A later commitment.")
    verified = project.json("verify", "--checkpoint", release / "checkpoint.txt")
    stored = (release / "log.sql").read_text().count(",'receipts',")
    assert (verified["ok"], verified["receipts"]) == (True, stored + 1)
    assert project.serve()("/v1/status", token=shown["token"])["name"] == "wall"


def assert_it_still_governs(release, project):
    """Its policy, budget, hold and erasure are all as it left them."""
    shown = json.loads((release / "shown.json").read_text())
    with project.service(REDACTION_KEY=releases.REDACTION_KEY) as service:
        assert [[call, outcome(service, call, board="chat-1")] for call, _ in shown["gate"]] == shown["gate"]
    assert "on hold" in project.run("erase", "--board", "chat-1", "--yes", status=2).stderr
    project.run("pin", "A new start.", "--board", "erased")
    assert "ERASED board 'erased'" in project.run("verify").stdout


@after_the_first
def test_its_home_still_governs(release, project):
    releases.restore(release, project)
    assert_it_still_governs(release, project)


@after_the_first
@pytest.mark.kafka
def test_its_topics_still_govern(release, broker, tmp_path):
    recorded = json.loads((release / "topics.json").read_text())["records"]["receipts"]
    with kafka.fleet(broker, tmp_path, topics.PARTITIONS, releases.SIGNING_KEY) as fleet:
        topics.restore(release / "topics.json", fleet)
        kafka.start_workers(fleet)
        served = fleet.run("receipts", "--json", "--board", "default").stdout.splitlines()
        assert served == [each["value"] for each in recorded if each["key"] == "default"]
        assert_it_still_governs(release, fleet)


@after_the_first
def test_what_it_encrypted_still_opens(release, project):
    recorded = json.loads((release / "encrypted.json").read_text())
    (key := project.write(recorded["key file"], "")).write_bytes(bytes.fromhex(recorded["key"]))
    assert BoardKeys(key.parents[1]).open(bytes.fromhex(recorded["record"])).value.decode() == recorded["value"]


def test_the_events_change_only_with_their_version():
    """Readers refuse a field or a value that they do not know, so even an addition needs a new version."""
    recorded = json.loads((RELEASES[-1] / "events.json").read_text())
    assert recorded["version"] < VERSION or releases.event_schemas() == recorded["schemas"]


def test_every_distribution_and_manifest_has_one_version():
    projects = [tomllib.loads((ROOT / each / "pyproject.toml").read_text()) for each in (".", "deploy/client")]
    plugin = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())
    manifests = "".join(each.read_text() for each in (ROOT / "deploy").rglob("*.yaml"))
    images = re.findall(r"image: scorekeeper-fleet:(\S+)", manifests)
    assert {*(each["project"]["version"] for each in projects), plugin["version"]} == set(images)
    assert len(set(images)) == 1
