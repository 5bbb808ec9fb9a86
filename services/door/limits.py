"""What the door refuses outright, and the sizes that it cuts to."""

import json
from typing import Any, NamedTuple

import orjson

from scorekeeper.events.errors import BadInput, TooLarge

MAX_INPUT_BYTES = 32 * 2**20
"""Of one line or body."""
MAX_DEPTH = 100
MAX_TOOL_CALLS = 2000
"""In one turn."""
MAX_ENTRY_BYTES = 900_000
"""Once cut. Kafka carries records of up to 1 MB."""
MAX_VALUES = MAX_ENTRY_BYTES // 2
"""In the tool inputs of one turn. More could not fit in an entry."""
MAX_SECRET_CHARACTERS = 16_384
"""Redaction reads this far past a cut, so a secret up to this long is never kept in part."""


class Caps(NamedTuple):
    """Characters kept of each text."""

    speech: int = 200_000
    tool_input: int = 256_000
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
