"""Cached virtual environments for third-party packages that are too heavy for ours, or that conflict with it."""

import fcntl
import hashlib
import os
import subprocess
import sys

from tests.support.processes import CACHE

NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DO_NOT_TRACK": "1",
}
"""Several frameworks upload traces or usage by default."""


def uv(*words):
    done = subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, words)], text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def python_with(*requirements):
    """The interpreter of an environment that holds these, and nothing of ours. Pin them: it is built only once."""
    name = hashlib.sha256(repr((sys.version, sorted(requirements))).encode()).hexdigest()[:16]
    folder = CACHE / "environments" / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            uv("venv", "--clear", "--python", sys.executable, folder)
            uv("pip", "install", "--python", folder, *requirements)
            (folder / "complete").write_text(os.linesep.join(requirements))
    return folder / "bin/python"
