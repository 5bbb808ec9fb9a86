"""Resolves paths against a call's working directory, and classifies files by their path."""

import fnmatch
import glob
import os
import posixpath
import re
from typing import NamedTuple

from scorekeeper.events.effects import Environment
from scorekeeper.services.actions.budget import Budget

MAX_TEXT_CHARACTERS = 256_000
"""How much of one file is analysed. The rest is recorded as unknown."""
_MAX_MATCHES = 200
_LONGEST_PATH = 4096
_STEPS_FOR_A_PATH = 5
_STEPS_FOR_A_SYSTEM_CALL = 12
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_REMOTE = re.compile(r'^\[remote "(.+)"\]', re.MULTILINE)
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
    budget: Budget | None = None
    """Pays for resolving paths and reading files."""

    @classmethod
    def here(cls, cwd: str, root: str) -> "Place":
        """A place that reads files, if the project exists on this machine."""
        on_disk = os.path.isabs(root) and os.path.isdir(root)
        return cls(cwd, os.path.realpath(root) if on_disk else root, on_disk)

    def absolute(self, path: str, *, follow: bool = True) -> str:
        """Without `follow`, a final symbolic link stands for itself, as it does for `rm`."""
        joined = self._joined(path)
        if not self.on_disk or not joined.startswith("/") or "\0" in joined or len(joined) > _LONGEST_PATH:
            return posixpath.normpath(joined)
        self._spend(_STEPS_FOR_A_SYSTEM_CALL * joined.count("/"))
        folder, name = posixpath.split(joined)
        if follow or name in ("", ".", ".."):
            return os.path.realpath(joined)
        return posixpath.join(os.path.realpath(folder), name)

    def _spend(self, steps: int) -> None:
        if self.budget:
            self.budget.spend(steps)

    def _joined(self, path: str) -> str:
        self._spend(_STEPS_FOR_A_PATH + (len(self.cwd or self.root) + len(path)) // 16)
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
        """The start of a file: one character more than is analysed, so that the cut is noticed."""
        if not self.on_disk or not os.path.isfile(file_path := self._path_to_open(path)):
            return None
        try:
            with open(file_path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MAX_TEXT_CHARACTERS + 1)
        except OSError:
            return None
        self._spend(5 * _STEPS_FOR_A_SYSTEM_CALL + len(text) // 256)
        return text

    def expand(self, pattern: str, budget: Budget) -> list[str]:
        """The files that a shell glob matches, or else the glob. `glob.glob` cannot be stopped between matches."""
        if not self.on_disk or not glob.has_magic(pattern) or "\0" in pattern:
            return [pattern]
        found = [""]
        for name in pattern.split("/"):
            found = [f"{folder}{each}/" for folder in found for each in self._names_in(folder, name, budget)]
        paths = sorted(path[:-1] for path in found if os.path.lexists(self._joined(path[:-1])))
        if len(paths) > _MAX_MATCHES:
            budget.skip(f"the files past the first {_MAX_MATCHES} that match {pattern}")
        return paths[:_MAX_MATCHES] or [pattern]

    def _names_in(self, folder: str, pattern: str, budget: Budget) -> list[str]:
        budget.spend(2)
        budget.copy(len(folder))
        if not glob.has_magic(pattern):
            return [pattern]
        budget.spend(_STEPS_FOR_A_SYSTEM_CALL * (5 + len(pattern)))
        try:
            with os.scandir(self._joined(folder)) as entries:
                names = [entry.name for entry in budget.each(entries, 2)]
        except OSError:
            return []
        return [name for name in fnmatch.filter(names, pattern) if name[0] != "." or pattern[0] == "."]

    def branch(self) -> str:
        """The branch that is checked out, or an empty string if that is not known."""
        head = self.read(f"{self._git_folder()}/HEAD") or ""
        return self.checked_out or head.partition("refs/heads/")[2].strip()

    def is_at_remote_tip(self) -> bool:
        """Whether the branch is at the commit that a remote is known to have for it, or for its default branch."""
        if not (branch := self.branch()):
            return False
        own = self._git_folder()
        shared = posixpath.join(own, (self.read(f"{own}/commondir") or "").strip())
        packed = (self.read(f"{shared}/packed-refs") or "").splitlines()
        self._spend(len(packed))
        refs = {name: commit for commit, _, name in (line.partition(" ") for line in packed)}

        def commit_of(ref: str) -> str:
            return (self.read(f"{shared}/{ref}") or refs.get(ref, "")).strip()

        remotes = _REMOTE.findall(self.read(f"{shared}/config") or "")
        tips = (commit_of(f"refs/remotes/{remote}/{name}") for remote in remotes for name in (branch, "main", "master"))
        return commit_of(f"refs/heads/{branch}") in filter(None, tips)

    def _git_folder(self) -> str:
        """In a linked worktree, `.git` is a file that names it."""
        pointer = (self.read(f"{self.root}/.git") or "").removeprefix("gitdir:").strip()
        return posixpath.join(self.root, pointer or ".git")


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def environment_of(path: str) -> Environment:
    if is_test_file(path):
        return "test"
    words = () if path.startswith("/") else _WORDS.split(path.lower())
    return next((_ENVIRONMENTS[word] for word in reversed(words) if word in _ENVIRONMENTS), "")


def _posix(path: str) -> str:
    return "/" + path.replace("\\", "/") if _DRIVE.match(path) else path
