"""Globs over project paths. Case is ignored, as it is on many developers' disks."""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache

from scorekeeper.events.rules import EVERYWHERE

_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_ALTERNATIVES = 64


def normalise(glob: str) -> str:
    """`./legacy/` becomes `legacy/**`, and `*.sql` becomes `**/*.sql`."""
    spelled = glob.strip().replace("\\", "/")
    path = posixpath.normpath(spelled)
    if path in (".", "*", "/", "**/*"):
        return EVERYWHERE
    if spelled.endswith("/") and not path.endswith("**"):
        return path + "/**"
    return "**/" + path if path.startswith("*") and "/" not in path and path != EVERYWHERE else path


def matches(glob: str, path: str) -> bool:
    """A glob takes in all that lies under what it names. Only an absolute one reaches outside the project."""
    if path.startswith("/") and not glob.startswith("/"):
        return False
    names = path.casefold().split("/")
    return any(_leads(parts, names) for parts in _alternatives(glob))


def within(inner: str, outer: str) -> bool:
    """Whether all that `inner` names is named by `outer`."""
    return outer == EVERYWHERE or matches(outer, inner) or (inner.startswith("**/") and matches(outer, inner[3:]))


@lru_cache(maxsize=4096)
def _alternatives(glob: str) -> tuple[tuple[str, ...], ...]:
    spelled = [""]
    for index, piece in enumerate(_BRACES.split(glob.casefold())):
        options = piece.split(",") if index % 2 else [piece]
        spelled = [start + option for start in spelled for option in options][:_MAX_ALTERNATIVES]
    return tuple(tuple(each.split("/")) for each in spelled)


def _leads(parts: tuple[str, ...], names: list[str]) -> bool:
    """Whether the parts match the path's first names. It tracks every position at once, so never backtracks."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # Brackets are names in routed apps, as in `[id]`, far more often than they are classes.
            pattern = part.replace("[", "[[]") if "*" in part or "?" in part else None
            reached = {
                at + 1
                for at in reached
                if at < len(names) and (names[at] == part or (pattern and fnmatchcase(names[at], pattern)))
            }
        if not reached:
            return False
    return True
