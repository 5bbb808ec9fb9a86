"""Text to JSON records, one at a time: JSON Lines, one array, or indented documents."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple, TextIO

import orjson

from scorekeeper.services.app.items import Notice, Rejected

MAX_RECORD_CHARACTERS = 64 * 2**20
_CHUNK = 2**18
_FIRST_WINDOW = 2**12
_TOO_LARGE = f"a record is past the limit of {MAX_RECORD_CHARACTERS // 2**20} MiB"
_TOO_DEEP = "JSON is nested too deeply"
_TRUNCATED = "the last record is cut short, so it was left for a later import"

_ARRAY = re.compile(r"\[\s*[\[{\]]")
_INDENTED = re.compile(r"\{[ \t]*\n|\{.*[,\[{][ \t]*\n[ \t]+[\"\[{]")
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_HALF_A_TOKEN = re.compile(r"[\w.+\\-]{0,12}")
_PADDING = " \t\n\ufeff\x00\x1a\x1e\xa0"
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


class Record(NamedTuple):
    origin: str
    value: Any


Parsed = Record | Rejected | Notice


def read_records(stream: TextIO, name: str) -> Iterator[Parsed]:
    text = _Buffer(stream, name)
    text.skip_separators()
    head = text.held[text.at :]
    line, _, rest = head.partition("\n")
    one_a_line = bool(rest.strip()) and isinstance(_record("", line), Record)
    if not one_a_line and (_ARRAY.match(head) or _INDENTED.match(head)):
        return _documents(text)
    return _lines(text)


class _Buffer:
    """Buffers part of a stream, and tracks the line number."""

    def __init__(self, stream: TextIO, name: str) -> None:
        self._stream, self._name, self._line = stream, name, 1
        self.held, self.at = "", 0

    @property
    def origin(self) -> str:
        return f"{self._name}:{self._line}"

    @property
    def full(self) -> bool:
        return len(self.held) - self.at > MAX_RECORD_CHARACTERS

    def extend(self) -> bool:
        more = self._stream.read(max(_CHUNK, min(len(self.held) - self.at, MAX_RECORD_CHARACTERS // 4)))
        if more:
            self.held, self.at = self.held[self.at :] + more, 0
        return bool(more)

    def take(self, end: int) -> str:
        taken, self.at = self.held[self.at : end], end
        self._line += taken.count("\n")
        return taken

    def skip_separators(self) -> bool:
        """Returns whether any text is left."""
        while True:
            if gap := _BETWEEN.match(self.held, self.at):
                self.take(gap.end())
            if self.at < len(self.held):
                return True
            if not self.extend():
                return False

    def take_until(self, mark: str) -> str:
        """Take text up to and including the first character of `mark`. Past the size limit, the excess is dropped."""
        kept = ""
        while (found := self.held.find(mark, self.at)) < 0:
            if self.full:
                dropped = self.take(len(self.held))
                kept = kept or dropped
            if not self.extend():
                break
        rest = self.take(found + 1 if found >= 0 else len(self.held))
        return kept or rest


def _lines(text: _Buffer) -> Iterator[Parsed]:
    while text.skip_separators():
        origin = text.origin
        line = text.take_until("\n")
        if content := line.strip(_PADDING).removesuffix(","):
            if isinstance(parsed := _record(origin, content), Record):
                yield parsed
            elif not line.endswith("\n") and _is_truncated(content):
                yield Notice(origin, _TRUNCATED)
            else:
                yield from [_record(origin, each) for each in _joined_objects(content)] or [parsed]


def _joined_objects(line: str) -> list[str]:
    """If the line is nothing but objects, their texts. Appending to a file with no final newline joins two."""
    ends = [0]
    with suppress(ValueError, RecursionError):
        while line.startswith("{", ends[-1]):
            ends.append(_DECODER.raw_decode(line, ends[-1])[1])
    return [line[start:end] for start, end in pairwise(ends)] if ends[-1] == len(line) else []


def _documents(text: _Buffer) -> Iterator[Parsed]:
    """A top-level array is read one element at a time, so that its size does not matter."""
    in_array = False
    while text.skip_separators():
        if text.held[text.at] == ("]" if in_array else "["):
            in_array = not in_array
            text.take(text.at + 1)
        else:
            yield _document(text)


def _document(text: _Buffer) -> Parsed:
    """Decodes from a window that grows, since a decoding error costs as much as the text that it was given."""
    origin, window = text.origin, _FIRST_WINDOW
    before = text.held[max(0, text.at - _FIRST_WINDOW) : text.at]
    while True:
        try:
            length = _DECODER.raw_decode(text.held[text.at : text.at + window])[1]
            return _record(origin, text.take(text.at + length))
        except (ValueError, RecursionError) as error:
            if not _needs_more_text(error):
                break
            if text.at + window < len(text.held):
                window *= 4
            elif text.full:
                break
            elif not text.extend():
                if not _is_truncated(text.held[text.at :].rstrip()):
                    break
                text.take(len(text.held))
                return Notice(origin, _TRUNCATED)
    # The next record starts where a line is indented as this one was.
    indent = before.rpartition("\n")[2]
    return _record(origin, text.take_until("\n" + (indent if indent.isspace() else "") + "{"))


def _record(origin: str, text: str) -> Record | Rejected:
    if len(text) > MAX_RECORD_CHARACTERS:
        return Rejected(origin, _TOO_LARGE, text[:_CHUNK])
    try:
        return Record(origin, _parse(text))
    except json.JSONDecodeError as error:
        place = f"column {error.colno}" if error.lineno == 1 else f"line {error.lineno} of this record"
        reason = _TOO_DEEP if "depth" in error.msg else f"not valid JSON: {error.msg.removesuffix(' at')} at {place}"
        return Rejected(origin, reason, text)
    except RecursionError:
        return Rejected(origin, _TOO_DEEP, text)
    except ValueError:
        return Rejected(origin, "not valid JSON: a number is too long", text)


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Python writes NaN, and JavaScript cuts strings in the middle of an emoji.
        return orjson.loads(json.dumps(_DECODER.decode(text), ensure_ascii=False).encode(errors="replace"))


def _is_truncated(text: str) -> bool:
    """Whether the text is the start of a well-formed JSON object."""
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        unfinished = error.msg.startswith("Unterminated") or _HALF_A_TOKEN.fullmatch(text, error.pos)
        return text.startswith("{") and bool(unfinished)
    except (ValueError, RecursionError):
        pass
    return False


def _needs_more_text(error: Exception) -> bool:
    """Whether more text could fix the error. The margin allows for a cut inside `false` or a `\\u` escape."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(error.doc) - error.pos <= len("\\u0000")
    )
