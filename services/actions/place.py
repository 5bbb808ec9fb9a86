"""Resolves paths against a call's working directory, and classifies files by their path."""

import glob
import os
import posixpath
import re
from itertools import islice
from typing import NamedTuple

from scorekeeper.events.effects import Environment

MAX_TEXT_CHARACTERS = 256_000
"""How much of one file is analysed. The rest is recorded as unknown."""
_MAX_MATCHES = 200
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_WORDS = re.compile(r"[/._-]")
_TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e|testdata|testing|cypress)/|(^|/)(test_[^/]*|conftest\.py|tests\.py)$"
    r"|[._-](test|spec)s?\.\w+$|Tests?\.(java|kt|cs|php|swift)$|\.env\.test"
)
_ENVIRONMENTS: dict[str, Environment] = {
    "prod": "production", "production": "production", "staging": "staging",
    "dev": "development", "development": "development", "local": "development",
}  # fmt: skip


class Place(NamedTuple):
    cwd: str
    root: str
    on_disk: bool = False
    """Whether files may be read. False in the extractor, so that a replay gives the same result."""
    checked_out: str = ""
    """The branch that an earlier step of this call switched to."""

    @classmethod
    def here(cls, cwd: str, root: str) -> "Place":
        """A place that reads files, if the project exists on this machine."""
        on_disk = os.path.isabs(root) and os.path.isdir(root)
        return cls(cwd, os.path.realpath(root) if on_disk else root, on_disk)

    def absolute(self, path: str, *, follow: bool = True) -> str:
        """Without `follow`, a final symbolic link stands for itself, as it does for `rm`."""
        joined = self._joined(path)
        if not self.on_disk or not joined.startswith("/") or "\0" in joined:
            return posixpath.normpath(joined)
        folder, name = posixpath.split(joined)
        if follow or name in ("", ".", ".."):
            return os.path.realpath(joined)
        return posixpath.join(os.path.realpath(folder), name)

    def _joined(self, path: str) -> str:
        if path.startswith("~"):
            path = os.path.expanduser(path) if self.on_disk else "/" + path
        return posixpath.join(_posix(self.cwd or self.root), _posix(path))

    def _path_to_open(self, path: str) -> str:
        """`open` follows links faster than `realpath`, but fails on `..` after a folder that does not exist."""
        return self.absolute(path) if ".." in path else self._joined(path)

    def locate(self, path: str, *, follow: bool = True) -> str:
        """The path relative to the project root (`.` for the root itself), or absolute if it is outside."""
        absolute = self.absolute(path, follow=follow)
        if not self.root:
            return absolute
        root = self.root if self.on_disk else self.absolute(self.root)
        return "." if absolute == root else absolute.removeprefix(root.rstrip("/") + "/")

    def enter(self, folder: str) -> "Place":
        return self._replace(cwd=self.absolute(folder))

    def exists(self, path: str) -> bool | None:
        return os.path.exists(self._path_to_open(path)) if self.on_disk else None

    def is_folder(self, path: str) -> bool:
        by_name = path.endswith(("/", "/.", "..")) or path == "."
        return by_name or (self.on_disk and os.path.isdir(self._path_to_open(path)))

    def read(self, path: str) -> str | None:
        if not self.on_disk or not os.path.isfile(file_path := self._path_to_open(path)):
            return None
        try:
            with open(file_path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(MAX_TEXT_CHARACTERS)
        except OSError:
            return None

    def expand(self, pattern: str) -> list[str]:
        """The files that match a shell glob, or the glob itself if it cannot be expanded."""
        if not self.on_disk or not glob.has_magic(pattern) or pattern.count("*") > 3 or "\0" in pattern:
            return [pattern]
        return sorted(islice(glob.iglob(pattern, root_dir=self.absolute(".")), _MAX_MATCHES)) or [pattern]

    def branch(self) -> str:
        """The branch that is checked out, or an empty string if that is not known."""
        pointer = (self.read(f"{self.root}/.git") or "").removeprefix("gitdir:").strip()
        head = self.read(posixpath.join(self.root, pointer or ".git", "HEAD")) or ""
        return self.checked_out or head.partition("refs/heads/")[2].strip()


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def environment_of(path: str) -> Environment:
    if is_test_file(path):
        return "test"
    words = () if path.startswith("/") else _WORDS.split(path.lower())
    return next((_ENVIRONMENTS[word] for word in reversed(words) if word in _ENVIRONMENTS), "")


def _posix(path: str) -> str:
    return "/" + path.replace("\\", "/") if _DRIVE.match(path) else path
