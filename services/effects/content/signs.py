"""One thing that a file's text shows."""

from typing import NamedTuple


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
