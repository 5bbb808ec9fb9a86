"""Files and folders in, turns out. The format is detected from the content."""

import heapq
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import orjson

from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import first, mapping, moment
from scorekeeper.projections.text import listed
from scorekeeper.services.adapters import formats, legacy
from scorekeeper.services.adapters.claude_code.transcript import subagent_files
from scorekeeper.services.adapters.common.files import files_in, may_be_history
from scorekeeper.services.adapters.common.records import Parsed, Record, read_records
from scorekeeper.services.adapters.common.sink import Delegations, Known, Reader, Sink
from scorekeeper.services.adapters.formats import Format
from scorekeeper.services.adapters.native import resembles_turn
from scorekeeper.services.app.items import Imported, Item, Notice, Rejected
from scorekeeper.services.door.text_files import STDIN, UNREADABLE, open_text

_RECORDS_TO_DETECT = 200
_MAX_NAMED = 10
_UNDATED = "this prompt has no time that can be read, so it counts as said now, after the dated turns that follow it"


class Source(NamedTuple):
    path: Path
    named: bool
    """Whether the user named this file. One that was only found in a folder may not be a history."""
    skipped: tuple[str, ...] = ()
    """For a folder: the files in it that are not read, as their names are not those of histories."""


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """Each file once, including the sub-agent files of each session."""
    found: dict[Path, Source] = {}
    for path in paths:
        if path == STDIN or legacy.is_board(path):
            within = [Source(path, True)]
        elif path.is_dir():
            files = list(files_in(path))
            within = [Source(file, False) for file in files if may_be_history(file)]
            if within and (skipped := tuple(str(each.relative_to(path)) for each in files if not may_be_history(each))):
                within.append(Source(path, False, skipped))
        elif path.exists():
            within = [Source(path, True), *(Source(file, False) for file in subagent_files(path))]
        else:
            raise BadInput(f"{path}: no such file or folder")
        if not within:
            raise BadInput(f"{path}: this folder has no .jsonl, .json, .ndjson, .traj or .log files")
        for source in within:
            found.setdefault(source.path.absolute(), source)
    return list(found.values())


def size_of(sources: Iterable[Source]) -> int:
    """In bytes on disk. A pipe counts as none."""
    return sum(each.path.stat().st_size for each in sources if each.path.is_file())


def read_sources(
    sources: Sequence[Source],
    board: str | None = None,
    known: Known = lambda board, turn_id: False,
    on_read: Callable[[int], None] | None = None,
    delegations: Delegations | None = None,
) -> Iterator[Item]:
    """Files in the order given; then the files of concurrent agents, merged by time."""
    shared = Sink(STDIN, board, known, delegations or Delegations())
    dated = []
    for source in sources:
        items = _read_source(source, replace(shared, path=source.path, items=[]), on_read)
        if len(sources) > 1 and (start := start_time(source.path)):
            dated.append((start, items))
        else:
            yield from items
    yield from _merged_by_time(dated)


def _merged_by_time(streams: list[tuple[str, Iterator[Item]]]) -> Iterator[Item]:
    """Opens each file only when the merge reaches its start time, so that few are open at once."""
    heap: list[tuple[str, int, Item | None, Iterator[Item]]] = [
        (start, order, None, items) for order, (start, items) in enumerate(sorted(streams, key=lambda s: s[0]))
    ]
    while heap:
        time, order, item, items = heapq.heappop(heap)
        if item is not None:
            yield item
        if (following := next(items, None)) is not None:
            when = following.turn.time if isinstance(following, Imported) else None
            heapq.heappush(heap, (max(time, when or time), order, following, items))


def start_time(path: Path) -> str | None:
    """For a session in a format whose agents run concurrently, each with its own file."""
    if not path.is_file():  # A pipe can be read only once.
        return None
    try:
        with open_text(path) as stream:
            interleaved, start = False, None
            for record in islice(read_records(stream, ""), _RECORDS_TO_DETECT):
                row = mapping(record.value) if isinstance(record, Record) else {}
                if (found := formats.detect(row)) and not (interleaved := interleaved or found.interleaved):
                    return None
                if (start := start or moment(first(row, "timestamp", "startTime"))) and interleaved:
                    return start
    except UNREADABLE:
        pass  # It is reported when the file is read.
    return None


def _read_source(source: Source, sink: Sink, on_read: Callable[[int], None] | None) -> Iterator[Item]:
    if names := source.skipped:
        yield Notice(str(source.path), f"skipped, as they are not named like histories: {listed(names, _MAX_NAMED)}")
        return
    if source.path.is_dir():
        yield from legacy.read_board(source.path, sink.board)
        return
    name = "stdin" if source.path == STDIN else str(source.path)
    records = _records(source.path, name, on_read)
    head, found = _detect(records, source.named)
    if found:
        yield from _noting_undated(_read(chain(head, records), found, sink))
    elif problems := [item for item in head if isinstance(item, Rejected) and _is_broken_json(item)]:
        yield from (item for item in chain(problems, records) if isinstance(item, Rejected))
    elif source.named and head:
        cause = " (its first line is not JSON)" if isinstance(head[0], Rejected) else ""
        yield Rejected(name, f"the format is not one that can be read{cause}; {formats.EXPECTED}")
    else:
        yield Notice(name, "skipped, as it is not an agent's history" if head else "it is empty")


def _noting_undated(items: Iterable[Item]) -> Iterator[Item]:
    undated: dict[str, str] = {}
    for item in items:
        if isinstance(item, Imported):
            if item.turn.time is None and item.turn.prompt:
                undated.setdefault(item.turn.board, item.origin)
            elif item.turn.time and (origin := undated.pop(item.turn.board, None)):
                yield Notice(origin, _UNDATED)
        yield item


def _records(path: Path, name: str, on_read: Callable[[int], None] | None) -> Iterator[Parsed]:
    try:
        with open_text(path, on_read) as stream:
            yield from read_records(stream, name)
    except UNREADABLE as error:
        yield Rejected(name, f"cannot be read to its end: {getattr(error, 'strerror', None) or error}")


def _is_broken_json(problem: Rejected) -> bool:
    """Whether the text was meant as JSON, in which case its error is more useful than a list of formats."""
    return not problem.payload or problem.payload.startswith(('{"', "{\n", "{ ", "{'", "[["))


def _detect(records: Iterator[Parsed], named: bool) -> tuple[list[Parsed], Format | None]:
    head: list[Parsed] = []
    for record in islice(records, _RECORDS_TO_DETECT):
        head.append(record)
        if isinstance(record, Record) and (found := formats.detect_within(record.value)):
            return head, found
    near = named and any(isinstance(each, Record) and resembles_turn(mapping(each.value)) for each in head)
    return head, formats.TURNS if near else None


def _read(records: Iterable[Parsed], form: Format, sink: Sink) -> Iterator[Item]:
    reader, positions = form.reader(sink), count()
    for record in records:
        if not isinstance(record, Record):
            next(positions)
            yield record
            continue
        sink.origin = record.origin
        wrapped = form.unwrap(record.value)
        own = reader if wrapped is None else form.reader(sink)
        for value in [record.value] if wrapped is None else wrapped:
            sink.position = next(positions)
            _feed(own, value, sink)
            yield from sink.drain()
        if own is not reader:
            own.finish()
    reader.finish()
    yield from sink.drain()


def _feed(reader: Reader, value: object, sink: Sink) -> None:
    try:
        if not isinstance(value, dict):
            raise BadInput("a record must be a JSON object")
        reader.feed(value)
    except BadInput as error:
        sink.items.append(Rejected(sink.origin, str(error), json.dumps(value)))
    except (RecursionError, orjson.JSONEncodeError):
        sink.items.append(Rejected(sink.origin, "JSON is nested too deeply"))
