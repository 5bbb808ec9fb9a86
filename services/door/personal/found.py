"""What a finder returns, and the tests of a value's surroundings that finders share."""

import re
from typing import NamedTuple

# These end in a letter or a digit, but belong to no word: JSON's escapes, a URL's, and a terminal's colour codes.
ESCAPE = r"\\[nrtbf]|\\u[0-9a-fA-F]{4}|%[0-9A-F]{2}|(?:\x1b|\\u001b)\[[\d;]{0,20}m"
_ENDS_IN_ESCAPE = re.compile(rf"(?:{ESCAPE})\Z")
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z_\d][-]?|\d\.|[/+])\Z")
_JOINED_AFTER = re.compile(r"-?[A-Za-z_\d]|\.\d")
_LOOK_BACK = 40


class Found(NamedTuple):
    start: int
    end: int
    value: str
    """In a normal form, so that it is equal however it was written."""


def before(text: str, start: int) -> str:
    return text[max(start - _LOOK_BACK, 0) : start]


def starts_alone(text: str, start: int) -> bool:
    """False inside an id, a hash, a path or a decimal fraction."""
    return not _JOINED_BEFORE.search(text, max(start - 2, 0), start) or bool(
        _ENDS_IN_ESCAPE.search(before(text, start))
    )


def ends_alone(text: str, end: int) -> bool:
    return not _JOINED_AFTER.match(text, end)


def label(names: str) -> re.Pattern[str]:
    """Matches the end of a text that names what comes next, as a field or in prose."""
    return re.compile(rf"""(?i)(?:{names})(?:[ _-]?(?:number|num|no\.?))?s?(?: is| me (?:at|on))?[\\"' :=#\[]*+\Z""")


def digits_of(written: str) -> str:
    """In ASCII, whatever script they were written in."""
    digits = "".join(filter(str.isdecimal, written))
    return digits if digits.isascii() else "".join(str(int(each)) for each in digits)


def passes_luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(_DOUBLED)
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


_DOUBLED = str.maketrans("0123456789", "0246813579")
