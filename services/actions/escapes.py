"""Decodes backslash escapes in shell, sed and JavaScript strings."""

import json
import re

# An escaped quote opens no string. Otherwise each one would start another search for a missing closing quote.
JS_STRING = r"""(?<!\\)("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""

_ESCAPE = re.compile(r"\\(.)")
_WHITE_SPACE = {"n": "\n", "t": "\t"}
_IN_SHELL = _WHITE_SPACE | {each: each for each in "\\'\""}
_IN_SED = _WHITE_SPACE | {"b": ""}


def shell_text(text: str) -> str:
    """Decode as `printf`, `echo -e` and `$'…'` do: an unknown escape keeps its backslash."""
    return _ESCAPE.sub(lambda escape: _IN_SHELL.get(escape[1], escape[0]), text)


def sed_text(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _IN_SED.get(escape[1], escape[1]), text)


def js_text(literal: str) -> str:
    """Decode a match of JS_STRING, which includes its quotes."""
    try:
        return str(json.loads(literal, strict=False)).encode(errors="replace").decode()
    except ValueError:
        return _ESCAPE.sub(lambda escape: _WHITE_SPACE.get(escape[1], escape[1]), literal[1:-1])
