"""Our own copies of programs from npm, installed once."""

import fcntl
import subprocess

from tests.support.processes import CACHE, need


def installed(package, version):
    """The `node_modules` folder that holds it."""
    need("npm", "node")
    folder = CACHE / f"{package.rpartition('/')[2]}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "package-lock.json").exists():
            npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
            subprocess.run([*npm, f"{package}@{version}"], check=True)
    return folder / "node_modules"
