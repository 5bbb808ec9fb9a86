"""Finds the instruction files that apply to a project, for any harness."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events.json_values import Json
from scorekeeper.events.turn import MAX_GLOBS, MAX_NAME_CHARACTERS
from scorekeeper.services.door.text_files import UNREADABLE, open_text
from scorekeeper.services.policy import globs
from scorekeeper.services.policy import instruction_syntax as syntax

MAX_FILES = 200
MAX_FILE_BYTES = 2**20
MAX_IMPORT_HOPS = 4
"""As in Claude Code."""
_IN_PROJECT = (*syntax.RULE_FOLDERS, *reversed(syntax.SINGLE_FILES))
_DEPENDENCIES = frozenset({".git", ".venv", "node_modules", "site-packages", "vendor"})


class Lookup(NamedTuple):
    """Where one harness looks. Inside the project, every tool's files count for every harness."""

    harness: str
    root: Path
    personal: tuple[Path, ...] = ()
    """Files and rule folders that apply to all of a user's projects."""
    own: tuple[str, ...] = ()
    """The names that it loads itself, which are looked for in each folder above the project too."""
    excluded: tuple[str, ...] = ()
    """Globs over absolute paths."""


class InstructionFile(NamedTuple):
    name: str
    """From the project's root, or absolute if it lies outside."""
    text: str
    paths: tuple[str, ...] = ()
    """The globs that it is limited to. Empty if it applies everywhere."""
    folder: str = ""
    """The sub-folder in which it, or the file that imports it, was found."""

    def applies_to(self, touched: Iterable[str]) -> bool:
        return not self.paths or any(syntax.covers(self.paths, each) for each in touched)

    def as_prompt(self) -> Json:
        return {"from": "instructions", "text": self.text, "source": self.name, "paths": list(self.paths)}


@dataclass
class Found:
    files: dict[str, InstructionFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of these names was not read."""
    manual: list[str] = field(default_factory=list)
    """Those that apply only when someone calls them up."""


def find_files(lookup: Lookup, folders: Iterable[str] = ()) -> Found:
    """The most general come first. `folders` are the project's sub-folders in which to look as well."""
    search, root = _Search(lookup), lookup.root
    for path in lookup.personal:
        search.visit(str(path), bounds=Path(root.anchor))
    is_linked_worktree = (root / ".git").is_file()
    for parent in reversed(root.parents):
        if not (is_linked_worktree and (parent / ".git").is_dir()):  # That is this same project, on another branch.
            for name in lookup.own:
                search.visit(f"{parent}/{name}")
    # Where two files disagree the later one wins, so the harness's own come last.
    names = [*(each for each in _IN_PROJECT if each not in lookup.own), *lookup.own]
    for folder in sorted({"", *folders}):
        if _DEPENDENCIES.isdisjoint(folder.split("/")) and os.path.isdir(f"{root}/{folder}"):
            for name in names:
                search.visit(f"{root}/{folder}/{name}", folder)
    return search.found


def folders_of(paths: Iterable[str]) -> set[str]:
    """The project's sub-folders that hold these paths, and the paths themselves, since they may be folders."""
    parts = [each.strip("/").split("/") for each in paths if not each.startswith(("/", ".."))]
    return {"/".join(each[:length]) for each in parts for length in range(1, len(each) + 1)} - {"."}


class _Search:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._root, self.found = lookup, lookup.root.resolve(), Found()

    def visit(self, path: str, folder: str = "", bounds: Path | None = None) -> None:
        """Imports are followed only within `bounds`, by default the project: a cloned file must not read the disk."""
        for each in _files_at(path):
            self._add(each, folder, None, MAX_IMPORT_HOPS, bounds or self._root)

    def _add(self, path: Path, folder: str, inherited: tuple[str, ...] | None, hops: int, bounds: Path) -> None:
        real = path.resolve()
        name = str(real.relative_to(self._root) if real.is_relative_to(self._root) else path)
        name = name.removeprefix(f"{self._lookup.root}/")
        if any(globs.matches(each.lstrip("/"), str(path).lstrip("/")) for each in self._lookup.excluded):
            return
        if (text := self._read(real, name)) is None:
            return
        paths = syntax.limits_of(path.name, text, folder) if inherited is None else inherited
        if paths is None:
            self.found.manual.append(name)
        elif len(paths) > MAX_GLOBS or not all(
            each.isprintable() and len(each) <= MAX_NAME_CHARACTERS for each in paths
        ):
            self.found.skipped[name] = f"it is limited to more than {MAX_GLOBS} globs, or to one that is malformed"
        elif (known := self.found.files.get(name)) is None or (known.paths and not paths):
            self.found.files[name] = InstructionFile(name, text, paths, folder)
            for target in _imported(real, text, bounds) if hops else ():
                self._add(target, folder, paths, hops - 1, bounds)

    def _read(self, path: Path, name: str) -> str | None:
        try:
            status = path.stat()
            if status.st_size > MAX_FILE_BYTES:
                self.found.skipped[name] = f"it is over {MAX_FILE_BYTES // 2**20} MiB"
            elif len(self.found.files) >= MAX_FILES and name not in self.found.files:
                self.found.skipped[name] = f"only {MAX_FILES} instruction files are read"
            else:
                return _text(path, (status.st_ino, status.st_size, status.st_ctime_ns))
        except UNREADABLE as error:
            self.found.skipped[name] = getattr(error, "strerror", None) or "it is damaged"
        return None


def _imported(path: Path, text: str, bounds: Path) -> list[Path]:
    named = (os.path.expanduser(each) for each in _imports(str(path), text))
    real = (Path(each).resolve() for each in named if os.path.isfile(each))
    return [each for each in real if each.is_relative_to(bounds) and syntax.may_be_imported(str(each))]


def _files_at(path: str) -> Iterator[Path]:
    if os.path.isfile(path):
        yield Path(path)
    elif os.path.isdir(path):
        ending = syntax.RULE_FOLDERS.get("/".join(path.split("/")[-2:]), ".md")
        yield from sorted(filter(os.path.isfile, Path(path).rglob(f"*{ending}")))


@lru_cache(maxsize=2 * MAX_FILES)
def _text(path: Path, _version: object) -> str:
    with open_text(path) as file:
        return file.read().removeprefix("\ufeff")


_imports = lru_cache(maxsize=2 * MAX_FILES)(syntax.imports_of)
