"""Ids, links, amounts and names, read in the same way from a tool's result and from a reply."""

import re
from decimal import Decimal

MAX_VALUES = 12
CUT = b"[cut]"
"""Among an actor's names: some output was cut before its names were read."""

_VALUE = re.compile(
    r"""(?<![\w.+-])[\w.+-]{1,60}+@[\w.-]{3,60}|(?:(?<=PR |MR |as )|(?<=request ))#\d{1,9}"""
    r"""|https?://[^\s"'<>()\[\]`*\\]{1,200}|(?<![\w.-])(?=[\w-]{0,60}\d)\w[\w-]{2,60}+(?!\.\d)"""
)
_DIGIT = re.compile(r"\d")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d+(?:st|nd|rd|th|[ap]m|m?s|h)$")
_IS_AN_ID = re.compile(r"#\d|https?://.*\d|[A-Za-z]{1,12}[-_]\w*\d|(?=.*[A-Z])[A-Z\d]{6,}$|\d{5,}$")
HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,40}")
_AMOUNT = re.compile(r"-?\d{1,12}(?:\.\d{1,6})?")
_WORDS_ONLY = bytes(code if chr(code).isalnum() or code == ord("_") else 32 for code in range(128)).lower().ljust(256)
_SHORT_HASH = re.compile(rb" ([0-9a-f]{7})(?=[0-9a-f]{1,57} )")
_NUMBER_IN_AN_ID = re.compile(rb"_(\d{4,20}) ")


def values_in(text: str) -> tuple[str, ...]:
    """The first links, and words with a digit in them."""
    found: dict[str, None] = {}
    for match in _VALUE.finditer(text) if "@" in text or "://" in text or _DIGIT.search(text) else ():
        if not _DATE.match(match[0]):
            found[match[0].rstrip(".,;:!?")] = None
        if len(found) == MAX_VALUES:
            break
    return tuple(found)


def is_an_id(value: str) -> bool:
    return bool(_IS_AN_ID.match(value) or HASH.fullmatch(value))


def as_amount(value: object) -> str:
    """One spelling for each number: 59, 59.0 and "59.00" are "59". Empty for anything else."""
    text = str(value)[:30].replace(",", "").lstrip("$€£") if isinstance(value, str | int | float) else ""
    return f"{abs(Decimal(text)).normalize():f}" if _AMOUNT.fullmatch(text) else ""


def names_in(text: str) -> set[bytes]:
    """Its words in lower case, the short form of each commit hash, and the number in an id such as `card_7334`."""
    words = set(text.encode(errors="replace").translate(_WORDS_ONLY).split())
    joined = b" %b " % b" ".join(words)
    words.update(_SHORT_HASH.findall(joined), _NUMBER_IN_AN_ID.findall(joined))
    return words
