"""Reading JSON whose shape is another tool's to change: a value of the wrong type reads as empty."""

from collections.abc import Mapping
from typing import Any

import orjson

from scorekeeper.events.times import parse_instant

Json = dict[str, Any]

MAX_INTEGER_BITS = 14_000
"""Python refuses to write more than 4,300 digits."""
_MAX_DUMPED_DEPTH = 100


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    """The objects in a list. A lone object stands for a list of one."""
    if isinstance(value, dict):
        return [value]
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    if isinstance(value, float) and value.is_integer():  # A data frame writes an id or a code as 2.0.
        return str(int(value))
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else ""


def first(source: Mapping[str, Any], *keys: str) -> Any:
    """The value under the first of these spellings that is filled in."""
    for key in keys:
        if (value := source.get(key)) not in (None, "", [], {}):
            return value
    return None


def word(source: Mapping[str, Any], *keys: str) -> str:
    for key in keys:
        if (value := source.get(key)) is not None and (text := value if type(value) is str else string(value)):
            return text
    return ""


def decoded(value: Any) -> Any:
    """Many tools put JSON inside a string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            pass
    return value


def dumped(value: object, *, sort: bool = True) -> str:
    """Any value as JSON. Sorted, it is the same text for the same value, whatever the order of its keys."""
    option = orjson.OPT_SORT_KEYS if sort else None
    try:
        return orjson.dumps(value, option=option, default=str).decode()
    except orjson.JSONEncodeError:
        return orjson.dumps(_encodable(value, ()), option=option).decode()


def _encodable(value: object, holders: tuple[int, ...]) -> Any:
    """Without what orjson refuses: deep nesting, cycles, keys that are not text, lone surrogates and huge integers."""
    if isinstance(value, dict | list | tuple):
        if len(holders) >= _MAX_DUMPED_DEPTH or id(value) in holders:
            return "[cut: nested too deeply]"
        holders += (id(value),)
        if isinstance(value, dict):
            return {str(_encodable(key, holders)): _encodable(item, holders) for key, item in value.items()}
        return [_encodable(item, holders) for item in value]
    if isinstance(value, int) and value.bit_length() > 63:
        return (
            str(value) if value.bit_length() <= MAX_INTEGER_BITS else f"[cut: an integer of {value.bit_length()} bits]"
        )
    if value is None or type(value) in (bool, int, float):
        return value
    return str(value).encode(errors="replace").decode()


def moment(value: object) -> str | None:
    try:
        return parse_instant(value) if value else None
    except ValueError:
        return None


def label(name: str, fallback: str = "") -> str:
    """Fit for a turn's `agent`, `session` or tool name."""
    return "".join(filter(str.isprintable, name[:200])).strip() or fallback
