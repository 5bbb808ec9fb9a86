"""Installed outside the checkout, it runs the demo."""

import re
import subprocess
import sys

import pytest

from tests.support.processes import ROOT, Project
from tests.support.sources import git_copy

STORY = [
    *("ASSERT", "ASSERT", "BRANCH-CONFLICT", "DENY", "BRANCH-CONFLICT", "DENY", "SUPERSEDE", "ALLOW"),
    *("CHALLENGE", "CHALLENGE", "CHALLENGE", "DENY", "SUPPORT", "SUPPORT", "SUPPORT", "ALLOW"),
]


def _files_in(folder):
    return {each.relative_to(folder) for each in folder.rglob("*.*")}


@pytest.mark.integration
def test_from_a_wheel_and_from_a_git_url(tmp_path):
    source, python = git_copy(tmp_path / "source"), tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", python]
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, source], check=True, capture_output=True
    )
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    for target in (next(tmp_path.glob("*.whl")), f"git+file://{source}"):
        subprocess.run([*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", target], check=True)
        shown = subprocess.check_output([python.with_name("scorekeeper"), "demo"], cwd=tmp_path, text=True)
        assert re.findall(r"(?m)^    ([A-Z-]{4,})", shown.partition("Who caused what")[0]) == STORY
        assert "VERIFIED" in shown
        [installed] = tmp_path.glob("venv/lib/*/site-packages/scorekeeper/services/gateway/console")
        assert _files_in(installed) == _files_in(source / "services/gateway/console")
        subprocess.run([*pip, "uninstall", "--yes", "scorekeeper-fleet"], check=True)


def test_every_command_has_help_and_looking_leaves_no_home_behind(tmp_path):
    with Project(tmp_path) as project:
        assert re.search(r"rotate-key +Start signing", project.run("--help").stdout)
        assert project.run("--version").stdout.startswith("scorekeeper-fleet ")
        assert "scorekeeper init" in project.run("board", status=2).stderr
        assert not project.home.exists()


def test_the_private_key_stays_out_of_git(project):
    project.git("init")
    project.run("init")
    project.git("add", "--all")
    tracked = subprocess.run(["git", "ls-files"], cwd=project.folder, text=True, capture_output=True).stdout.split()
    assert tracked == [".scorekeeper/.gitignore", ".scorekeeper/scoreboard.md"]
    assert (project.home / "keys/signing.pem").stat().st_mode & 0o077 == 0
