"""What the door refuses outright, and what it cuts to size."""

import json
from typing import Any, NamedTuple

import orjson

from scorekeeper.events.errors import BadInput, TooLarge
from scorekeeper.services.door.secrets import REDACTED, SECRET_FIELD, redact

MAX_INPUT_BYTES = 32 * 2**20
"""Of one line or body."""
MAX_DEPTH = 100
MAX_TOOL_CALLS = 2000
"""In one turn."""
MAX_ENTRY_BYTES = 900_000
"""Once cut. Kafka carries records of up to 1 MB."""

_LARGEST_EXACT_INTEGER = 2**53 - 1


class Caps(NamedTuple):
    """Characters kept of each text."""

    speech: int = 200_000
    tool_input: int = 100_000
    tool_output: int = 16_000

    def tighter(self) -> "Caps":
        return Caps(max(self.speech * 2 // 3, 20_000), self.tool_input // 3, self.tool_output // 3)


def parse_json(data: bytes) -> Any:
    if len(data) > MAX_INPUT_BYTES:
        raise TooLarge(f"it is over the limit of {MAX_INPUT_BYTES // 2**20} MiB")
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        pass
    # The slower parser takes what real files hold: a BOM, half a surrogate pair, a raw tab in a string.
    try:
        document = json.loads(data, strict=False, parse_constant=str)
        return json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise TooLarge(f"it is nested deeper than the limit of {MAX_DEPTH}") from None
    except UnicodeDecodeError as error:
        raise BadInput(f"it is not UTF-8 (byte {error.start})") from None
    except ValueError as error:
        raise BadInput(f"it is not valid JSON: {error}") from None


def clean(text: str, cap: int) -> str:
    """Redact, then cut from the middle: a command's verdict and a prompt's order tend to come last."""
    if not text.isascii():
        text = text.encode(errors="replace").decode()
    text = redact(text)
    if len(text) <= cap:
        return text
    kept = cap // 2
    return f"{text[:kept]}\n[cut: {len(text) - 2 * kept} characters]\n{text[len(text) - kept :]}"


def clean_value(value: object, cap: int, depth: int = 0) -> Any:
    """A tool's input with every text cleaned. Numbers that JSON readers disagree on become text."""
    if depth > MAX_DEPTH:
        raise TooLarge(f"field 'tools': an input is nested deeper than the limit of {MAX_DEPTH}")
    if isinstance(value, dict):
        return {
            clean(str(key), 256): REDACTED
            if isinstance(item, str) and SECRET_FIELD.search(str(key))
            else clean_value(item, cap, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [clean_value(item, cap, depth + 1) for item in value]
    if value is None or (isinstance(value, int) and abs(value) <= _LARGEST_EXACT_INTEGER):
        return value
    return clean(str(value), cap)
