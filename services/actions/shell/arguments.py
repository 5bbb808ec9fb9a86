"""Parses a command's words into options and operands."""

from collections.abc import Container, Sequence
from typing import NamedTuple


class Arguments(NamedTuple):
    operands: list[str]
    options: dict[str, list[str]]
    """Each option with the values that it was given. `-rf` is both `-r` and `-f`."""

    def has(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def values(self, *names: str) -> list[str]:
        return [value for name in names for value in self.options.get(name, ())]


def parse_arguments(words: Sequence[str], valued: Container[str] = (), *, stop: bool = False) -> Arguments:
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
