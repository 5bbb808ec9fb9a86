"""The project as someone else would fetch it."""

import shutil
import subprocess

from tests.support.processes import ROOT


def git_copy(target):
    """A repository of the working tree, uncommitted changes included."""
    shutil.copytree(
        ROOT,
        target,
        symlinks=True,
        ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "*.egg-info", "build", ".hypothesis"),
    )
    for words in (
        ["init", "-b", "main"],
        ["add", "--all"],
        ["-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "-m", "copy"],
    ):
        subprocess.run(["git", *words], cwd=target, check=True, capture_output=True)
    return target
