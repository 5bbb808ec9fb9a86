"""Installs the plugin's copy of the code into an environment of its own, once."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from contextlib import suppress
from pathlib import Path

root, target = Path(sys.argv[1]), Path(sys.argv[2])
with suppress(PermissionError):  # It already leads a process group.
    os.setsid()  # So that it is not ended with the server or hook that started it.
with Path(f"{target}.lock").open("w") as lock, tempfile.TemporaryDirectory() as scratch:
    fcntl.flock(lock, fcntl.LOCK_EX)
    if not (target / "ready").exists():
        # A build leaves files behind, and the plugin's folder is Claude Code's.
        source = shutil.copytree(root, Path(scratch, "source"), ignore=shutil.ignore_patterns(".*", "tests", "build"))
        venv.create(target, clear=True, with_pip=True, symlinks=True)
        pip = [target / "bin/python", "-m", "pip"]
        subprocess.run([*pip, "install", "--quiet", "--constraint", root / "constraints.txt", source], check=True)
        (target / "ready").touch()
        # Claude Code removes a version's folder once no session can be using it.
        for ready in list(target.parent.glob("venv-*/ready")):
            if not root.with_name(ready.parent.name.removeprefix("venv-")).exists():
                shutil.rmtree(ready.parent, ignore_errors=True)
