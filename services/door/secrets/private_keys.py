"""Private keys in PEM and PGP armour, whole or in part."""

import re
from collections.abc import Iterator
from itertools import pairwise

from scorekeeper.services.door.secrets.rule import Rule, Secret

_MARKER = re.compile(r"-----(BEGIN|END) [A-Z\d ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----")
_BASE64 = "[A-Za-z0-9+/=]"
# Lines of base64 and armour headers, then perhaps a short last line and PGP's checksum. Nothing else counts, so
# that commands written between two markers stay visible.
_BODY = re.compile(
    rf"(?P<lines>(?:\s*+(?:{_BASE64}{{16,}}+|(?:Proc-Type|DEK-Info): [\w,-]++|(?:Version|Comment): [\w .:/-]++))*+)"
    rf"(?:\s*+{_BASE64}++)?+(?:\s*+={_BASE64}{{4}})?+\s*+"
)
_RUN = re.compile(rf"{_BASE64}++")
_KEY_LINE_CHARACTERS = 40
_MAX_GAP = 200


def _find(text: str) -> Iterator[Secret]:
    for before, after in pairwise([None, *_MARKER.finditer(text), None]):
        start, end = before.end() if before else 0, after.start() if after else len(text)
        closed = after if after and after[1] == "END" else None
        if before and before[1] == "BEGIN" and (body := _BODY.match(text, start, end)):
            if closed and body.end() == end > start:
                yield Secret(before.start(), closed.end())
                continue
            if body["lines"]:
                yield Secret(before.start(), body.end("lines"))
            yield from (Secret(start + first, start + last) for first, last in _key_lines(text[start:end]))
        if closed:
            yield from (Secret(end - last, end - first) for first, last in _key_lines(text[start:end][::-1]))


def _key_lines(text: str) -> Iterator[tuple[int, int]]:
    """The lines of a key that starts near the start of the text, among quotes, line numbers or a diff's marks."""
    position = 0
    for run in _RUN.finditer(text):
        if run.start() - position > _MAX_GAP:
            return
        line = run[0]
        is_padded = len(line) >= 4 and (line[0] == "=") != (line[-1] == "=") and len(line) % 4 == 0
        if (len(line) >= _KEY_LINE_CHARACTERS or is_padded) and line.lower() != line != line.upper():
            yield run.span()
            position = run.end()


RULE = Rule(("private key",), _find)
