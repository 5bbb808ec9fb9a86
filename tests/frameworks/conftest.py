from functools import cache

import pytest

from tests.support.frameworks import REQUIREMENTS, install_client, run_program
from tests.support.sources import git_copy

RULE = "Never edit migrations/."


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    return git_copy(tmp_path_factory.mktemp("source") / "repository")


@pytest.fixture(scope="session")
def python_for(source, tmp_path_factory):
    return cache(lambda name: install_client(tmp_path_factory.mktemp(name) / "venv", source, *REQUIREMENTS[name]))


@pytest.fixture
def run(project, python_for, framework):
    """Runs a program beside the test's framework, in a small project whose board is behind a gateway."""
    for folder in ("api", "web", "vendor", "migrations"):
        (project.folder / folder).mkdir()
    project.write("Makefile", "test:\n\t@echo '1 failed, 3 passed in 0.12s'; exit 1\n")
    project.gateway = project.serve()
    # A rule from instructions is one that the gate asks about.
    project.gateway("/v1/turns?wait=true", {"agent": "setup", "prompt": {"from": "instructions", "text": RULE}})

    def run(program, *words, **options):
        options = {"SCOREKEEPER_URL": project.gateway.url} | options
        return run_program(python_for(framework), program, *words, project=project, **options)

    return run
