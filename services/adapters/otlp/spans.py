"""Spans, from any of the JSON shapes in which exporters and back ends write them."""

import base64
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from scorekeeper.events.json_values import Json, first, mapping, mappings, moment, word

_HOLDERS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "spans",
    "data",
    "trace",
)
_HEX = re.compile(r"(?:0x)?([0-9a-fA-F]{16}|[0-9a-fA-F]{32})")
_MAX_DEPTH = 12
LONGEST_NAME = 1000
_OF_A_RESOURCE = (
    *("service.name", "scorekeeper.board", "scorekeeper.speaker", "session.id", "gen_ai.conversation.id"),
    *("agent.name", "gen_ai.agent.name", "gen_ai.agent.id"),
)
"""Each span gets a copy of its resource's attributes, so only the names that are read are kept."""


class Span(NamedTuple):
    trace_id: str
    span_id: str
    parent_id: str
    name: str
    start: str
    end: str
    attributes: Json
    """Includes the attributes of the span's events, and the names that its resource gives."""
    failed: bool = False
    senders: Sequence[tuple[str, Sequence[str]]] = ()
    """Set by a gateway: each credential that sent a part of it, with the globs of the agents that it may act as."""


def holds_spans(record: Json) -> bool:
    return not record.keys().isdisjoint(_HOLDERS[:3]) or next(spans_in(record), None) is not None


def spans_in(record: Json, resource: Json | None = None, depth: int = 0) -> Iterator[Span]:
    resource = (resource or {}) | names_in(record)
    ids = {**mapping(record.get("context")), **record}
    if span_id := word(ids, "spanId", "span_id", "spanID"):
        events = [attributes_of(each.get("attributes")) for each in mappings(first(record, "events", "span_events"))]
        yield Span(
            trace_id=hex_id(word(ids, "traceId", "trace_id", "traceID")[:LONGEST_NAME]),
            span_id=hex_id(span_id),
            parent_id=hex_id(word(record, "parentSpanId", "parent_span_id", "parent_id")),
            name=word(record, "name", "operationName"),
            start=moment(first(record, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")) or "",
            end=moment(first(record, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")) or "",
            attributes=resource
            | {key: value for each in events for key, value in each.items()}
            | attributes_of(first(record, "attributes", "tags")),
            failed=word(mapping(record.get("status")), "code", "status_code") in ("2", "STATUS_CODE_ERROR", "ERROR"),
        )
    for holder in _HOLDERS if depth < 5 else ():
        for each in mappings(record.get(holder)):
            yield from spans_in(each, resource, depth + 1)


def names_in(holder: Json) -> Json:
    """What is read of the resource that these spans or log records come from."""
    given = attributes_of(mapping(holder.get("resource")).get("attributes"))
    return {key: word(given, key)[:LONGEST_NAME] for key in _OF_A_RESOURCE if key in given}


def hex_id(text: str) -> str:
    """OTLP JSON encodes ids in hex, but protobuf's own JSON uses base64."""
    if found := _HEX.fullmatch(text):
        return found[1].lower()
    with suppress(ValueError):
        return base64.b64decode(text, validate=True).hex() if text.endswith("=") else text
    return text


def attributes_of(given: object, depth: int = 0) -> Json:
    if isinstance(given, dict):
        return given
    return {word(each, "key"): any_value(each.get("value"), depth) for each in mappings(given)}


def any_value(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, dict) or depth > _MAX_DEPTH:
        return value
    if "arrayValue" in value:
        return [any_value(each, depth + 1) for each in mappings(mapping(value["arrayValue"]).get("values"))]
    if "kvlistValue" in value:
        return attributes_of(mapping(value["kvlistValue"]).get("values") or [], depth + 1)
    return next(iter(value.values()), None)
