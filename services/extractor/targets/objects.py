"""What the readers of each kind of object share."""

from collections.abc import Sequence
from typing import NamedTuple

from scorekeeper.events.rules import Rule, make_rule
from scorekeeper.services.extractor.tokens import Token, at
from scorekeeper.services.policy import globs

CLOSERS = tuple("END AND TAIL UNLESS UNTIL TASK ALWAYS BUT I YOU WE NOT BANNED ALLOWED OUTSIDE".split())
"""What may follow an object without narrowing it."""
_NESTED_FOLDERS = frozenset("migrations __tests__ node_modules generated __generated__ __snapshots__ fixtures".split())


class Object(NamedTuple):
    end: int
    """The index of the token after it."""
    rules: list[Rule]


def closed(tokens: Sequence[Token], index: int) -> bool:
    return at(tokens, index).has(*CLOSERS)


def ban(subject: str, value: str, detail: str = "") -> Rule:
    return make_rule("forbid", subject, value, detail)


def glob_of(path: str, root: str = "") -> str:
    """A bare file name means that file wherever it is; a folder, the one at the root."""
    path = path.removeprefix(root + "/") if root else path
    glob = globs.normalise(path)
    bare_file = "/" not in path and "*" not in glob
    return f"**/{glob}" if bare_file or glob.removesuffix("/**") in _NESTED_FOLDERS else glob
