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
    written = glob.strip().replace("\\", "/")
    path = posixpath.normpath(written)
    if path in (".", "*", "/", "**/*"):
        return EVERYWHERE
    if written.endswith("/") and not path.endswith("**"):
        return path + "/**"
    return "**/" + path if path.startswith("*") and "/" not in path and path != EVERYWHERE else path


def matches(glob: str, path: str) -> bool:
    """A glob also matches everything under a folder that it matches. Only absolute globs match outside the project."""
    if path.startswith("/") and not glob.startswith("/"):
        return False
    names = path.casefold().split("/")
    return any(_matches_prefix(parts, names) for parts in _alternatives(glob))


def within(inner: str, outer: str) -> bool:
    """Whether `outer` matches every path that `inner` matches."""
    return outer == EVERYWHERE or matches(outer, inner) or (inner.startswith("**/") and matches(outer, inner[3:]))


@lru_cache(maxsize=4096)
def _alternatives(glob: str) -> tuple[tuple[str, ...], ...]:
    expanded = [""]
    for index, piece in enumerate(_BRACES.split(glob.casefold())):
        options = piece.split(",") if index % 2 else [piece]
        expanded = [start + option for start in expanded for option in options][:_MAX_ALTERNATIVES]
    return tuple(tuple(each.split("/")) for each in expanded)


def _matches_prefix(parts: tuple[str, ...], names: list[str]) -> bool:
    """Whether the parts match the path's first names. It tracks every position at once, so never backtracks."""
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # Brackets are names in routed apps, as in `[id]`, far more often than they are classes.
            pattern = part.replace("[", "[[]")
            reached = {
                at + 1 for at in reached if at < len(names) and (names[at] == part or fnmatchcase(names[at], pattern))
            }
        if not reached:
            return False
    return True
