"""Removes one level of escaping from a text, and maps what is found in the result back to the original."""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence

from scorekeeper.services.door.secrets.rule import Secret

# JSON's escapes, an escaped single quote, and a terminal's colour codes.
ESCAPE = re.compile(r"""\\(?:["'\\/bfnrt]|u[0-9a-fA-F]{4})|\x1b\[[\d;]{0,20}m""")
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "[": " "}


def unescaped(text: str) -> str:
    return ESCAPE.sub(_character, text)


def in_original(text: str, secrets: Sequence[Secret]) -> list[Secret]:
    """Secrets found in `unescaped(text)`, as they are written in `text`. No escape is split."""
    if not secrets:
        return []
    offsets, removed = [], [0]
    for escape in ESCAPE.finditer(text):
        offsets.append(escape.start() - removed[-1])
        removed.append(removed[-1] + len(escape[0]) - 1)
    return [
        Secret(
            start + removed[bisect_left(offsets, start)],
            end + removed[bisect_left(offsets, end)],
            json.dumps(replacement)[1:-1],
        )
        for start, end, replacement in secrets
    ]


def _character(escape: re.Match[str]) -> str:
    kind = escape[0][1]
    return chr(int(escape[0][2:], 16)) if kind == "u" else _CONTROLS.get(kind, kind)
