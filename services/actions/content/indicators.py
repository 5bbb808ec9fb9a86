"""An indicator is something in a file that implies an effect: an import, a dependency, a connection URL."""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))(?:#|//).*$")


class Indicator(NamedTuple):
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
