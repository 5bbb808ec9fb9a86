"""The small distribution. The scenarios install it from a git URL beside each framework."""

import json
import subprocess
import sys
import tomllib

import pytest

from tests.support.environments import uv
from tests.support.frameworks import install_client
from tests.support.processes import ROOT

FULL, SMALL = (tomllib.loads((ROOT / each / "pyproject.toml").read_text()) for each in (".", "deploy/client"))


def test_it_has_the_same_version_and_bounds():
    assert SMALL["project"]["version"] == FULL["project"]["version"]
    assert set(SMALL["project"]["dependencies"]) < set(FULL["project"]["dependencies"])


def test_it_ships_every_module_that_it_loads():
    """Quick, so that a new import in a shared file is caught before the integration tests."""
    shipped = SMALL["tool"]["setuptools"]
    script = f"import sys, {', '.join(shipped['packages'] + shipped['py-modules'])}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = [
        each for each in loaded if each.startswith("scorekeeper") and not each.startswith(tuple(shipped["packages"]))
    ]
    assert [name for name in ours if not any(f"{each}.".startswith(f"{name}.") for each in shipped["py-modules"])] == []
    assert "pydantic" not in loaded


@pytest.mark.integration
def test_alone_it_is_at_most_12_packages_and_needs_a_gateway(source, project, tmp_path):
    python = install_client(tmp_path / "venv", source)
    assert len(json.loads(uv("pip", "list", "--python", python, "--format", "json"))) <= 12
    script = (
        'from scorekeeper.services.client import Client\nc = Client()\nc.hear("Don\'t push.")\n'
        "print(c.gate('Bash', {'command': 'git push'}).decision, repr(c.finish('I stopped.')))"
    )
    where = {"cwd": project.folder, "text": True, "capture_output": True}
    done = subprocess.run([python, "-c", script], env={"SCOREKEEPER_URL": project.serve().url}, **where)
    assert done.stdout == "deny ''\n", done.stderr
    assert "needs a gateway: set SCOREKEEPER_URL" in subprocess.run([python, "-c", script], env={}, **where).stderr
