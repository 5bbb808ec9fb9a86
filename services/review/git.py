"""A repository's changes, as the gate's analysis takes them."""

import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from scorekeeper.events.errors import BadInput
from scorekeeper.services.actions import Place
from scorekeeper.services.config.home import HOME_NAME

Change = tuple[str, str | None, str | None]
"""A path with its text before and after, where None means that the file is not there."""

_NAME_STATUS = ("--name-status", "-z", "-M", "--ignore-submodules")


class Commit(NamedTuple):
    hash: str
    message: str


class Listed(NamedTuple):
    status: str
    old: str
    new: str


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root

    def files(self) -> list[str]:
        """Tracked or not, but for those that are ignored."""
        return self._fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def changes_since(self, revision: str, *, staged: bool) -> Iterator[Change]:
        verify = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        base = self._git(*verify, failure=f"{revision!r} is not a commit").strip()
        listed = self._listed("diff", *_NAME_STATUS, *(["--cached"] if staged else []), base)
        if not staged:
            listed += [Listed("A", each, each) for each in self._fields("ls-files", "-z", "-o", "--exclude-standard")]
        return self.changes(listed, base, ":0" if staged else None)

    def recent_commits(self, count: int) -> list[Commit]:
        """Newest first. Merges, first commits and bots' commits say nothing of how people work, and are left out."""
        log = self._fields("log", "-z", "--min-parents=1", "--max-parents=1", f"-{5 * count}", "--format=%h %an%n%B")
        commits = (each.partition("\n") for each in log)
        return [Commit(head.split()[0], message.strip()) for head, _, message in commits if "[bot]" not in head][:count]

    def listed_in(self, commit: Commit) -> list[Listed]:
        return self._listed("diff", *_NAME_STATUS, f"{commit.hash}^", commit.hash)

    def changes(self, listed: list[Listed], before: str, after: str | None) -> Iterator[Change]:
        """`after` is a revision, or None for the working tree."""
        working_tree = Place.here(self.root, self.root)
        for status, old, new in (each for each in listed if not each.new.startswith(f"{HOME_NAME}/")):
            old_text = None if status == "A" else self._git("cat-file", "blob", f"{before}:{old}")
            if status == "D":
                yield new, old_text, None
            elif after:
                yield new, old_text, self._git("cat-file", "blob", f"{after}:{new}")
            else:
                yield new, old_text, working_tree.read(new) or ""
            if status == "R":  # Its old place is changed, but nothing is deleted.
                yield old, "", ""

    def _listed(self, *words: str) -> list[Listed]:
        fields = iter(self._fields(*words))
        return [Listed(each[0], old := next(fields), next(fields) if each[0] == "R" else old) for each in fields]

    def _fields(self, *words: str) -> list[str]:
        return self._git(*words).split("\0")[:-1]

    def _git(self, *words: str, failure: str = "") -> str:
        done = subprocess.run(["git", "-C", self.root, *words], capture_output=True, check=False)
        if done.returncode:
            raise BadInput(f"git {words[0]} failed: {done.stderr.decode(errors='replace').strip() or failure}")
        return done.stdout.decode(errors="replace")
