"""Agents' words, made safe to show: they stay text in a terminal, a prompt and Markdown."""

import re
from collections.abc import Sequence

# Controls, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*_\[\]|~$@#]|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def one_line(text: str, width: int | None = None) -> str:
    line = _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def to_the_minute(time: str) -> str:
    """Of a stored instant."""
    return f"{time[:10]} {time[11:16]} UTC"


def listed(items: Sequence[str], at_most: int, separator: str = ", ") -> str:
    more = len(items) - at_most
    return separator.join(items[:at_most]) + (f" and {more} more" if more > 0 else "")
