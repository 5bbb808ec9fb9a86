"""Programs as their users install them. An editable install beside the test tools would slow every start of Python."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from scorekeeper.events.ids import derive
from tests.support.processes import CACHE, ROOT, Project
from tests.support.sources import git_copy


def _pip(folder, *words):
    if not (folder / "bin/pip").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/python", "-I", "-m", "pip", "install", "--quiet", *words], check=True)


def from_index(folder, name, version):
    """Another project's command, in an environment of its own."""
    if not (folder / "bin" / name).exists():
        _pip(folder, f"{name}=={version}")
    return folder / "bin" / name


@cache
def programs():
    """The folder of this checkout's commands. Only the dependencies are kept from one run to the next."""
    folder = CACHE / f"benchmarks-{derive(str(ROOT), length=8)}"
    with tempfile.TemporaryDirectory() as scratch:
        _pip(folder, "--constraint", ROOT / "constraints.txt", git_copy(Path(scratch, "source")))
    return folder / "bin"


def use(project, folder):
    """From now on, the project's `scorekeeper` is the one in that folder."""
    project.environment.pop("PYTHONPATH", None)
    project.environment["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    return project


def project(folder):
    return use(Project(folder), programs())
