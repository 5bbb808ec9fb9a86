"""Globs over project paths. Case is ignored, as it is on many developers' disks."""

import posixpath
import re
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from scorekeeper.events.rules import EVERYWHERE

_BRACES = re.compile(r"\{([^{}]*)\}")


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
    positions, state = _positions(path.casefold() + "/"), _State(1, 1)
    for index, piece in enumerate(_BRACES.split(glob.casefold() + "/")):
        if index % 2:
            options = (_advance(state, option, positions) for option in piece.split(","))
            state = _State(*(reduce(or_, sets) for sets in zip(*options, strict=True)))
        else:
            state = _advance(state, piece, positions)
    return state.reached != 0


def within(inner: str, outer: str) -> bool:
    """Whether `outer` matches every path that `inner` matches."""
    return outer == EVERYWHERE or matches(outer, inner) or (inner.startswith("**/") and matches(outer, inner[3:]))


class _State(NamedTuple):
    """Sets of positions in a path, as bits. All are tracked at once, so nothing backtracks or is expanded."""

    reached: int
    name_start: int = 0
    """Those reached at the start of one of the glob's names."""
    one_star: int = 0
    two_stars: int = 0
    """Where the name started, if it is just `*` or `**` so far."""


def _advance(state: _State, glob: str, positions: dict[str, int]) -> _State:
    """Brackets are literal: they are names in routed apps, as in `[id]`, far more often than they are classes."""
    reached, name_start, one_star, two_stars = state
    slashes, in_names = positions["/"], positions["?"]
    for character in glob:
        if not reached:
            return _State(0)
        if character == "*":
            # Adding a bit carries it to the end of its run of ones, which is the end of the name.
            reached |= ((reached & in_names) + in_names) ^ in_names
            name_start, one_star, two_stars = 0, name_start, one_star
        elif character == "/":
            from_two_stars_on = two_stars | -two_stars
            reached = name_start = (reached & slashes) << 1 | (slashes << 1 | 1) & from_two_stars_on
            one_star = two_stars = 0
        else:
            reached = (reached & positions.get(character, 0)) << 1
            name_start = one_star = two_stars = 0
    return _State(reached, name_start, one_star, two_stars)


@lru_cache(maxsize=256)
def _positions(path: str) -> dict[str, int]:
    """Where each character stands in the path, as bits. `?` stands wherever a slash does not."""
    positions: dict[str, int] = {}
    for index, character in enumerate(path):
        positions[character] = positions.get(character, 0) | 1 << index
    return positions | {"?": (1 << len(path)) - 1 ^ positions["/"]}
