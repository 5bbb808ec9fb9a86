"""Whether a shell command is one that a rule names."""

import re
from functools import lru_cache

from scorekeeper.events.rules import command_words

_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")
_SAME_FLAG = {"--force": "-f", "--recursive": "-r", "-R": "-r"}
_RUN_IS_OPTIONAL = frozenset({"npm", "pnpm", "yarn", "mise", "composer"})


def is_instance(command: str, pattern: str) -> bool:
    """Whether `command` does what `pattern` names: the same program and subcommand, and at least its flags."""
    program, wanted, flags, _ = _shape(pattern)
    actual, operands, given, first = _shape(command)
    if program != actual or not flags <= given or (wanted and wanted[0] not in first):
        return False
    remaining = iter(operands)
    return all(word in remaining for word in wanted)


@lru_cache(maxsize=4096)
def _shape(command: str) -> tuple[str, tuple[str, ...], frozenset[str], tuple[str, ...]]:
    """The program, operands, flags, and the operands that could be its subcommand."""
    program, *words = command_words(command)
    if program in _RUN_IS_OPTIONAL and words[:1] == ["run"] and words[1:]:
        del words[0]
    operands: list[str] = []
    flags: set[str] = set()
    first: list[str] = []
    may_be_first, after_flag = True, False
    for word in words:
        if word.startswith("-"):
            names = [f"-{letter}" for letter in word[1:]] if _CLUSTER.fullmatch(word) else [word.partition("=")[0]]
            flags.update(_SAME_FLAG.get(name, name) for name in names)
        else:
            operands.append(word.removeprefix("./").rstrip("/") or word)
            first += operands[-1:] * may_be_first
            may_be_first = may_be_first and after_flag  # It may have been that flag's value.
        after_flag = word.startswith("-") and "=" not in word
    return program, tuple(operands), frozenset(flags), tuple(first)
