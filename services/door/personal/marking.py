"""Replaces what the finders find with keyed hashes. A plain hash of a card number is easily reversed."""

import base64
import hmac
import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from scorekeeper.events.json_values import decoded
from scorekeeper.services.config.redaction import Redaction
from scorekeeper.services.door.personal import cards, contacts, national_ids
from scorekeeper.services.door.personal.found import before

_FINDERS = {
    "emails": ("email", contacts.find_emails),
    "cards": ("card", cards.find),
    "national_ids": ("national-id", national_ids.find),
    "phones": ("phone", contacts.find_phones),
}
_SHORTEST = 6
_VALUE_CHARACTERS, _KEY_CHARACTERS = 12, 4
_KINDS_BY_NAME = {name: kind for kind, (name, _) in _FINDERS.items()}
_MARK_OR_ITS_START = re.compile(
    rf"\[({'|'.join(_KINDS_BY_NAME)}):(?:[a-z2-7]{{{_VALUE_CHARACTERS}}}([a-z2-7]{{{_KEY_CHARACTERS}}})\])?"
)
_LONGEST_FIELD = 60
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_CEL_STRING = re.compile(rf"{_JSON_STRING.pattern}|'(?:[^'\\]++|\\.)*+'?")
_CEL_VALUE = re.compile(rf"{_CEL_STRING.pattern}|(?<![\w.])\d++(?![\w.])")
_CEL_LIST = rf"""\[(?:{_CEL_STRING.pattern}|[^\]'"])*+\]"""
_COMPARISONS = (
    re.compile(rf"""\b(?P<field>\w++)(?:['"]\])?\s*+(?:[=!]=|in)\s*+(?P<values>{_CEL_LIST}|{_CEL_VALUE.pattern})"""),
    re.compile(rf"""(?P<values>{_CEL_VALUE.pattern})\s*+[=!]=\s*+(?:\w++(?:\.|\[['"]))++(?P<field>\w++)"""),
)
_AFTER_KEY = re.compile(r'(\\*+")\s*+:\s*+\Z')
_ENDS_VALUE = re.compile(r"\s*+(?:[,}]|\\+n)")


class Marker:
    """It notes which kinds it has replaced. Marking its result again changes nothing."""

    def __init__(self, redaction: Redaction) -> None:
        self._redaction = redaction
        self._finders = [(kind, *finder) for kind, finder in _FINDERS.items() if kind in redaction.kinds]
        self.replaced: set[str] = set()

    def text(self, text: str, field: str = "", *, is_cel: bool = False) -> str:
        """`field` is the name that the text is under. JSON and CEL stay valid: a number's mark is quoted."""
        if len(text) < _SHORTEST:
            return text
        for kind, name, find in self._finders:
            if found := list(find(text, field[-_LONGEST_FIELD:])):
                self.replaced.add(kind)
                pieces, position, quote_at = [], 0, _quoting(text, is_cel)
                for start, end, value in found:
                    quote = quote_at(start, end)
                    if quote:  # The sign of a negative number goes with it.
                        start -= text.endswith("-", position, start)
                    pieces += [text[position:start], quote, self._mark(name, value), quote]
                    position = end
                text = "".join([*pieces, text[position:]])
        for pattern in _COMPARISONS if is_cel else ():
            text = pattern.sub(self._comparison, text)
        return text

    def _comparison(self, found: re.Match[str]) -> str:
        """Some values are personal only under a name, so each is marked as it would be in the field that it meets."""

        def marked(value: re.Match[str]) -> str:
            plain = value[0].strip("'\"")
            mark = self.text(plain, found["field"])
            return value[0] if mark == plain else f'"{mark}"' if plain == value[0] else value[0].replace(plain, mark)

        start, end = (each - found.start() for each in found.span("values"))
        return found[0][:start] + _CEL_VALUE.sub(marked, found["values"]) + found[0][end:]

    def number(self, number: int | float, field: str = "") -> int | float | str:
        if number < 10**_SHORTEST or number % 1:
            return number
        written = str(int(number))
        return number if (marked := self.text(written, field)) == written else marked

    def _mark(self, name: str, value: str) -> str:
        key = self._redaction.key
        return f"[{name}:{_digest(key, f'{name}:{value}')[:_VALUE_CHARACTERS]}{_key_ending(key)}]"


def mismatch(redaction: Redaction, condition: str) -> str:
    """Why a stored condition cannot be compared with a call that is marked now. Empty if it can."""
    plain, marks = _personal_data_in(condition, redaction.kinds)
    if plain:
        return f"its policy was applied before {min(plain)} were redacted; an operator must apply it again"
    for name, ending in marks:
        if (kind := _KINDS_BY_NAME[name]) not in redaction.kinds:
            return f"its policy needs {kind} to be redacted, and here they are not; an operator must change one of them"
        if ending and ending != _key_ending(redaction.key):
            return "its policy was applied under another redaction key; an operator must apply it again from its file"
    return ""


def blanked(text: str) -> str:
    """Each mark as its kind alone, for comparing texts that were marked under different keys."""
    return _MARK_OR_ITS_START.sub(r"[\1:", text)


@lru_cache(maxsize=16_384)
def _personal_data_in(condition: str, kinds: frozenset[str]) -> tuple[set[str], list[tuple[str, str]]]:
    marker = Marker(Redaction(kinds))
    marker.text(condition, is_cel=True)
    return marker.replaced, _MARK_OR_ITS_START.findall(condition)


def _digest(key: bytes, text: str) -> str:
    return base64.b32encode(hmac.digest(key, text.encode(), "sha256")[:10]).decode().lower()


@lru_cache(maxsize=16)
def _key_ending(key: bytes) -> str:
    """Every mark ends in it, so that one from another key is not taken for another value's."""
    return _digest(key, "key")[:_KEY_CHARACTERS]


def _quoting(text: str, is_cel: bool) -> Callable[[int, int], str]:
    """Gives the quote that a mark needs at a place: none inside a string or in prose."""
    is_code = is_cel or decoded(text) is not text
    strings = [each.span() for each in (_CEL_STRING if is_cel else _JSON_STRING).finditer(text)] if is_code else []

    def quote_at(start: int, end: int) -> str:
        index = bisect_right(strings, (start, len(text)))
        if is_code and not (index and start < strings[index - 1][1]):
            return '"'
        key = _AFTER_KEY.search(before(text, start))  # In JSON that is embedded or cut short.
        return key[1] if key and _ENDS_VALUE.match(text, end) else ""

    return quote_at
