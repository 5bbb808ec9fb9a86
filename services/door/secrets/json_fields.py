"""Values of any type under a secret's name, in JSON text that may be embedded, cut short or malformed."""

import re
from bisect import bisect_right
from collections.abc import Generator, Iterator

from scorekeeper.events.json_values import decoded
from scorekeeper.services.door.secrets.assignments import may_run_code
from scorekeeper.services.door.secrets.names import (
    DESCRIPTIVE_FIELDS,
    NAME_KEYWORDS,
    PAIR_NAME,
    PAIR_VALUE,
    PLACEHOLDER,
    is_secret_name,
    secret_names,
)
from scorekeeper.services.door.secrets.rule import REDACTED, Rule, Secret

_SHORTEST_NUMBER = 3
_REDACTED_NUMBER = f'"{REDACTED}"'
_CHARACTERS = r'(?:[^"\\\n]++|\\.)*+'
_SCALAR = rf'(?:"{_CHARACTERS}"|[\w.+-]++)'
_STRING = re.compile(f'"({_CHARACTERS})"')
_TOKEN = re.compile(
    rf"""\s*+(?:
        "(?P<key>{_CHARACTERS})"\s*+: | (?P<open>[\[{{]) | (?P<close>[\]}}]) | ,
        | (?:"(?P<string>{_CHARACTERS})(?:"|\Z) | (?P<number>-?\d[\d.eE+-]*+) | true | false | null)
          (?=[ \t]*+(?:[,\]}}\r\n]|\Z))
    )""",
    re.VERBOSE,
)
_COLON = re.compile(r'"\s*+:')
_COMMA = re.compile(r'"\s*+,')
_IN_LIST_OF_PAIRS = re.compile(r'(?:\[|\]\s*+,)\s*+\[\s*+"\Z')
_LAST_IN_LIST = re.compile(rf'\s*+"{_CHARACTERS}"\s*+\]')
_DOCUMENT = re.compile(r'\[{0,9}[\[{]"')

_OTHER_FIELDS = rf'\s*+,\s*+(?:"\w++"\s*+:\s*+{_SCALAR}\s*+,\s*+){{0,4}}?'
_NAME = rf'"{PAIR_NAME.pattern}"\s*+:\s*+"(?P<name>[^"\\\n]++)"'
_VALUE = rf'"{PAIR_VALUE.pattern}"\s*+:(?P<value>)'
_PAIR_ORDERS = (
    re.compile(f"{_NAME}(?={_OTHER_FIELDS}{_VALUE})"),
    re.compile(rf"{_VALUE}(?=\s*+{_SCALAR}{_OTHER_FIELDS}{_NAME})"),
)


def keeping_valid(text: str, secrets: list[Secret]) -> list[Secret]:
    """In a JSON document, a match that runs from one string into the next is no secret, and would break it."""
    if not secrets or decoded(text) is text:
        return secrets
    strings = [(0, 0), *(string.span(1) for string in _STRING.finditer(text))]
    return [
        secret
        for secret in secrets
        if secret.replacement == _REDACTED_NUMBER
        or secret.end <= strings[bisect_right(strings, (secret.start, len(text))) - 1][1]
    ]


def _in_fields(text: str) -> Iterator[Secret]:
    """`"password": ...`, `[["Authorization", ...]]` and `["--token", ...]`."""
    position = 0
    for start, end in secret_names(text):
        if start < position:
            continue
        if colon := _COLON.match(text, end):
            position = yield from _scalars(text, colon.end())
        elif (comma := _COMMA.match(text, end)) and _names_next_item(text, start, comma.end()):
            position = yield from _scalars(text, comma.end())


def _names_next_item(text: str, name: int, item: int) -> bool:
    if text.startswith('"--', name - 1):
        return not text[item : item + 40].lstrip().startswith('"-')
    return bool(_IN_LIST_OF_PAIRS.search(text, max(name - 40, 0), name) and _LAST_IN_LIST.match(text, item))


def _in_pairs(text: str) -> Iterator[Secret]:
    """`{"name": "DB_PASSWORD", "value": ...}`, in either order."""
    for pattern in _PAIR_ORDERS:
        position = 0
        for pair in pattern.finditer(text):
            if pair.start() >= position and is_secret_name(pair["name"]):
                position = yield from _scalars(text, pair.end("value"))


def _scalars(text: str, position: int) -> Generator[Secret, None, int]:
    """The strings and numbers in the value at this position. Returns where the value ends, or stops being JSON."""
    depth, key, is_document = 0, None, _DOCUMENT.match(text)
    while token := _TOKEN.match(text, position):
        position, kind = token.end(), token.lastgroup
        depth += (kind == "open") - (kind == "close")
        if kind == "number" and key not in DESCRIPTIVE_FIELDS and len(token[kind]) >= _SHORTEST_NUMBER:
            yield Secret(*token.span(kind), _REDACTED_NUMBER)
        elif kind == "string" and key not in DESCRIPTIVE_FIELDS:
            value = token[kind]
            if not PLACEHOLDER.fullmatch(value) and (is_document or not may_run_code(value)):
                yield Secret(*token.span(kind))
        if depth <= 0:
            break
        key = token["key"]
    return position


FIELDS = Rule(NAME_KEYWORDS, _in_fields)
PAIRS = Rule(('value"', 'values"'), _in_pairs)
