"""Makes texts and tool calls fit to store: redacted, long texts cut, and numbers that every reader agrees on.

Redaction is the costly step, so it is done once. Cutting is cheap, and is tried again until a turn fits.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from scorekeeper.events.errors import TooLarge
from scorekeeper.events.json_values import MAX_INTEGER_BITS
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.config.redaction import DEFAULT_REDACTION, Redaction
from scorekeeper.services.door.limits import MAX_DEPTH, MAX_SECRET_CHARACTERS, MAX_VALUES, Caps
from scorekeeper.services.door.personal import Marker
from scorekeeper.services.door.secrets import (
    DESCRIPTIVE_FIELDS,
    PAIR_NAME,
    PAIR_VALUE,
    REDACTED,
    is_secret_name,
    redact,
)

_KEY_CHARACTERS = 256
_LARGEST_EXACT_INTEGER = 2**53 - 1
_CUT_MARK = re.compile(r"\n\[cut: \d{1,12} characters\]\n")
_CUT_MARK_CHARACTERS = 32
_BEYOND_BMP = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The redacted ends of a text whose middle was too long to read."""

    head: str
    tail: str
    length: int


Text = str | Excerpt


def clean(text: str, cap: int, redaction: Redaction = DEFAULT_REDACTION) -> str:
    return _stored_text(Redactor(redaction, cap).text(text), cap)


def clean_value(value: object, cap: int, redaction: Redaction = DEFAULT_REDACTION) -> Any:
    return stored(Redactor(redaction, cap).value(value), cap)


def clean_call(call: ToolCall, redaction: Redaction = DEFAULT_REDACTION) -> ToolCall:
    """The call as the log stores it, unless its turn is so large that its texts are cut further."""
    caps = Caps()
    cleaned = {
        "input": clean_value(call.input, caps.tool_input, redaction),
        "output": clean(call.output, caps.tool_output, redaction),
    }
    return call.model_copy(update=cleaned)


def _encodable(text: str) -> str:
    """Half a surrogate pair has no UTF-8, and becomes `?`."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def redact_field(text: str, limit: int, mark: Callable[[str], str] = str) -> str:
    """For a field with a length limit. The mark may be longer than the secret, and must not push it past that."""
    redacted = mark(redact(_encodable(text)))
    return redacted[: limit - 1] + "…" if len(text) <= limit < len(redacted) else redacted


def cut(text: Text, cap: int) -> str:
    """Cuts from the middle: a command's verdict and a prompt's order tend to come last."""
    if isinstance(text, str):
        if len(text) <= cap:
            return text
        text = Excerpt(text, text, len(text))
    head, tail = text.head[: cap // 2], text.tail[-(cap // 2) :]
    return f"{head}\n[cut: {text.length - len(head) - len(tail)} characters]\n{tail}"


class Redactor:
    """Redacts the texts and structured values of one turn. Long texts in the result may be excerpts."""

    def __init__(self, redaction: Redaction, cap: int = 0) -> None:
        self.marker, self._values_left = Marker(redaction), MAX_VALUES
        self._window = max(cap, *Caps()) // 2 + MAX_SECRET_CHARACTERS

    def text(self, text: str, field: str = "") -> Text:
        """Redacts as much of the text as any cut to the cap, or to a default cap, can keep."""
        window, margin = self._window, MAX_SECRET_CHARACTERS
        if len(text) <= 2 * window:
            return self.marker.text(redact(_encodable(text)), field)
        # A secret that crosses a window's inner edge may go unseen, so the margin next to that edge is never kept.
        head, tail = (self.marker.text(redact(_encodable(each))) for each in (text[:window], text[-window:]))
        return Excerpt(head[:-margin], tail[margin:], len(head) + len(text) - 2 * window + len(tail))

    def value(self, value: object, depth: int = 0, field: str = "", *, secret: bool = False) -> Any:
        """With `secret`, the value is under a secret's name: its shape is kept, and its strings and numbers go."""
        if depth > MAX_DEPTH:
            raise TooLarge(f"field 'tools': an input is nested deeper than the limit of {MAX_DEPTH}")
        if isinstance(value, dict | list | tuple):
            self._values_left -= len(value)
            if self._values_left < 0:
                raise TooLarge(f"field 'tools': the inputs hold more than the limit of {MAX_VALUES} values")
            if isinstance(value, dict):
                return self._object(value, depth, secret)
            return self._list(value, depth, field, secret)
        if value is None or isinstance(value, bool):
            return value
        if secret:
            return REDACTED
        if isinstance(value, float):
            return self.marker.number(float(value), field)
        if isinstance(value, int) and abs(value) <= _LARGEST_EXACT_INTEGER:
            return self.marker.number(value, field)
        return self.text(_as_text(value), field)

    def _object(self, fields: dict[Any, Any], depth: int, secret: bool) -> dict[str, Any]:
        named = [(_as_text(key), item) for key, item in fields.items()]
        is_pair = any(
            isinstance(item, str) and PAIR_NAME.fullmatch(key) and is_secret_name(item) for key, item in named
        )
        return _with_distinct_keys(
            (
                _stored_text(self.text(key), _KEY_CHARACTERS),
                self.value(
                    item,
                    depth + 1,
                    key,
                    secret=(secret and key not in DESCRIPTIVE_FIELDS)
                    or is_secret_name(key)
                    or bool(is_pair and PAIR_VALUE.fullmatch(key)),
                ),
            )
            for key, item in named
        )

    def _list(self, items: list[Any] | tuple[Any, ...], depth: int, field: str, secret: bool) -> list[Any]:
        redacted, previous = [], None
        for item in items:
            if _is_secret_pair(item):
                redacted.append([self.value(item[0], depth + 2), self.value(item[1], depth + 2, secret=True)])
            else:
                redacted.append(self.value(item, depth + 1, field, secret=secret or _is_secret_option(previous, item)))
            previous = item
        return redacted


def _is_secret_pair(item: object) -> bool:
    """As in a list of headers."""
    return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str) and is_secret_name(item[0])


def _is_secret_option(option: object, value: object) -> bool:
    """As in a list of a command's arguments."""
    is_option = isinstance(value, str) and value.startswith("-")
    return isinstance(option, str) and option.startswith("--") and is_secret_name(option) and not is_option


def _as_text(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
        raise TooLarge(f"field 'tools': an input holds an integer over the limit of {MAX_INTEGER_BITS} bits")
    return str(value)


def _with_distinct_keys(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Keys that cleaning made equal are numbered, so that no value is lost."""
    distinct: dict[str, Any] = {}
    repeats = 1
    for key, item in fields:
        name = key
        while name in distinct:
            name = f"{key} ({(repeats := repeats + 1)})"
        distinct[name] = item
    return distinct


def stored(value: Any, cap: int) -> Any:
    """A redacted value with its texts cut, and nothing left for which `canonical` departs from RFC 8785."""
    if isinstance(value, str | Excerpt):
        return _stored_text(value, cap)
    if isinstance(value, dict):
        return _sortable({key: stored(item, cap) for key, item in value.items()})
    if isinstance(value, list):
        return [stored(item, cap) for item in value]
    return _stored_number(value) if isinstance(value, float) else value


def _stored_text(text: Text, cap: int) -> str:
    """A hook cleans a turn before it sends it. Cutting that again would replace the count with the mark's length."""
    if isinstance(text, str) and cap < len(text) <= cap + _CUT_MARK_CHARACTERS and _CUT_MARK.search(text):
        return text
    return cut(text, cap)


def _stored_number(number: float) -> float | str:
    if not abs(number) <= _LARGEST_EXACT_INTEGER:  # NaN too.
        return str(number)
    if number.is_integer():
        return int(number)
    # RFC 8785 writes an exponent below 1e-6, and orjson starts a little sooner.
    return number if (b"e" in orjson.dumps(number)) == (abs(number) < 1e-6) else str(number)


def _sortable(fields: dict[str, Any]) -> dict[str, Any]:
    """RFC 8785 sorts keys as UTF-16, and orjson as UTF-8. Where they differ, characters beyond U+FFFF are escaped."""
    if all(map(str.isascii, fields)) or sorted(fields) == sorted(fields, key=lambda key: key.encode("utf-16-be")):
        return fields
    return _with_distinct_keys(
        (_BEYOND_BMP.sub(lambda found: f"\\U{ord(found[0]):08x}", key), item) for key, item in fields.items()
    )
