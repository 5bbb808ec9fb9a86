"""A command's words, sorted into options and operands."""

import re
import shlex
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import NamedTuple

_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")
_SAME_FLAG = {"--force": "-f", "--recursive": "-r", "-R": "-r"}
_MAX_WORDS_KEPT = 24


class Arguments(NamedTuple):
    operands: list[str]
    options: dict[str, list[str]]
    """Each option with the values that it was given. `-rf` is both `-r` and `-f`."""

    def has(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]


def sort_words(words: Sequence[str], valued: Container[str] = (), *, stop: bool = False) -> Arguments:
    """`valued` names the options that take a value. With `stop`, the first operand ends the options."""
    found, rest = Arguments([], {}), iter(words)
    for word in rest:
        if word == "--":
            found.options["--"] = list(rest)
            found.operands.extend(found.options["--"])
        elif not word.startswith("-") or word == "-":
            found.operands.extend([word, *rest] if stop else [word])
        elif word.startswith("--") or word in valued:
            name, equals, value = word.partition("=")
            found.options.setdefault(name, []).extend([value] if equals else [next(rest, "")] if name in valued else [])
        else:
            for index, letter in enumerate(word[1:], 2):
                values = found.options.setdefault(f"-{letter}", [])
                if f"-{letter}" in valued:
                    values.append(word[index:] or next(rest, ""))
                    break
    return found


def spell_command(words: Sequence[str]) -> str:
    """Short enough to keep. Words with spaces in them are data, such as a message, and are left out."""
    return " ".join(word[:100] if word and not re.search(r"\s", word) else "…" for word in words[:_MAX_WORDS_KEPT])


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
    try:
        program, *words = shlex.split(command) if "'" in command or '"' in command else command.split()
    except ValueError:
        program, *words = command.split() or [""]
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
    return program.rpartition("/")[2], tuple(operands), frozenset(flags), tuple(first)
