"""Reading JSON whose shape is another tool's to change: a value of the wrong type reads as empty."""

from collections.abc import Mapping
from typing import Any

import orjson

from scorekeeper.events.times import parse_instant

Json = dict[str, Any]


def mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Json]:
    """The objects in a list. A lone object stands for a list of one."""
    if isinstance(value, dict):
        return [value]
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else ""


def first(source: Mapping[str, Any], *keys: str) -> Any:
    """The value under the first of these spellings that is filled in."""
    return next((source[key] for key in keys if source.get(key) not in (None, "", [], {})), None)


def word(source: Mapping[str, Any], *keys: str) -> str:
    return next(filter(None, (string(source.get(key)) for key in keys)), "")


def decoded(value: Any) -> Any:
    """Many tools put JSON inside a string."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            pass
    return value


def dumped(value: object) -> str:
    """The same text for the same value, whatever the order of its keys."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS, default=str).decode()


def moment(value: object) -> str | None:
    try:
        return parse_instant(value) if value else None
    except ValueError:
        return None


def label(name: str, fallback: str = "") -> str:
    """Fit for a turn's `agent`, `session` or tool name."""
    return "".join(filter(str.isprintable, name[:200])).strip() or fallback
