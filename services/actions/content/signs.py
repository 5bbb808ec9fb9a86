"""One thing that a file's text shows."""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))(?:#|//).*$")


class Sign(NamedTuple):
    kind: str
    """`import`, `dependency` or `mention` of a name; a `technology`; shell `commands`; or an effect's subject."""
    value: str
    source: str = ""
    """Where the catalogue should look the name up: a language, `images`, `schemes` or `suffixes`."""


def file_name(path: str) -> str:
    return path.rpartition("/")[2].lower()


def suffix(path: str) -> str:
    return file_name(path).rpartition(".")[2]


def uncommented(text: str) -> str:
    return _COMMENT.sub("", text)
