"""The manual's commands run, its links lead somewhere, and it names every command, setting and act."""

import re
import shutil
import subprocess
import sys

import pytest

from scorekeeper.events.effects import Act
from scorekeeper.services.cli.main import scorekeeper
from tests.support import postgres
from tests.support.processes import ROOT, need

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.mark.parametrize(
    "page", [each for each in PAGES if blocks(each, "(?:console|python)")], ids=lambda page: page.name
)
@pytest.mark.slow
def test_its_examples_run_and_print_what_it_shows(project, page):
    shutil.copytree(ROOT / "docs/examples", project.folder / "docs/examples")
    where = {"cwd": project.folder, "env": project.environment | {"CLAUDE_CONFIG_DIR": str(project.folder)}}
    for block in blocks(page, "console"):
        for command, *shown in (each.splitlines() for each in re.split(r"(?m)^\$ ", block)[1:]):
            done = subprocess.run(["bash", "-c", command], text=True, capture_output=True, **where)
            assert done.returncode == int(command.endswith("# exits 1")), command + done.stderr
            assert [line for line in shown if line.strip() not in done.stdout] == [], done.stdout
    for block in blocks(page, "python"):
        subprocess.run([sys.executable, "-c", block], check=True, **where)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (path := page.parent / target).exists(), target
        assert not anchor or re.search(rf"(?mi)^#+ {anchor.replace('-', '.')}$", path.read_text()), anchor


def test_every_command_setting_and_act_is_named():
    source = "".join(each.read_text() for each in ROOT.glob("services/**/*.py"))
    settings = re.findall(r'(?:settings|self|here)\.(?:get|number)\("([A-Z_0-9]+)"', source)
    manual = (ROOT / "docs/reference.md").read_text() + (ROOT / "docs/gate.md").read_text()
    assert len(settings) > 20
    assert [each for each in (*scorekeeper.list_commands(None), *settings, *Act) if f"`{each}`" not in manual] == []


@pytest.mark.kafka
def test_the_kafka_demo(project):
    need("java", "mvn")
    done = subprocess.run([ROOT / "deploy/kafka/demo"], env=project.environment, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "BRANCH-CONFLICT" in done.stdout
    assert "VERIFIED" in done.stdout
    assert ("Read models: PostgreSQL" in done.stdout) == postgres.is_installed()
