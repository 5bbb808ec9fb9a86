"""Log events that hold a model call's messages, which some instrumentation sends apart from the call's span.

Each is kept as a fragment: a `Span` with the ids of the span that it belongs to.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from scorekeeper.events.json_values import Json, decoded, first, mapping, mappings, moment, word
from scorekeeper.services.adapters.otlp.spans import LONGEST_NAME, Span, any_value, attributes_of, hex_id, names_in

UNTRACED = "a log event with messages names no span, so it cannot be placed in a conversation"

_FRAGMENT = "scorekeeper.log_event"
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_CHOICE = "gen_ai.choice"


def holds_logs(record: Json) -> bool:
    return "resourceLogs" in record or "resource_logs" in record


def fragments_in(export: Json) -> Iterator[Span]:
    """Log records of other kinds are passed over."""
    for resource in mappings(first(export, "resourceLogs", "resource_logs")):
        names, scopes = names_in(resource), mappings(first(resource, "scopeLogs", "scope_logs"))
        records = (each for scope in scopes for each in mappings(first(scope, "logRecords", "log_records")))
        for position, record in enumerate(records):
            if content := _content(record):
                times = ("timeUnixNano", "time_unix_nano", "observedTimeUnixNano", "observed_time_unix_nano")
                time = moment(next((record[each] for each in times if word(record, each).strip("0")), None)) or ""
                trace_id = hex_id(word(record, "traceId", "trace_id")[:LONGEST_NAME])
                attributes = {"gen_ai.operation.name": "chat"} | names | content | {_FRAGMENT: position}
                yield Span(trace_id, hex_id(word(record, "spanId", "span_id")), "", "", time, time, attributes)


def is_fragment(span: Span) -> bool:
    return _FRAGMENT in span.attributes


def joined(spans: Iterable[Span]) -> list[Span]:
    """Each span with its fragments' messages, unless it has its own. Fragments alone stand for a missing span."""
    whole: dict[str, Span] = {}
    fragments: defaultdict[str, list[Span]] = defaultdict(list)
    for span in spans:
        if is_fragment(span):
            fragments[span.span_id].append(span)
        else:
            whole[span.span_id] = span
    for span_id, parts in fragments.items():
        parts.sort(key=lambda each: (each.start, word(each.attributes, _FRAGMENT).zfill(9)))
        logged = {key: value for each in parts for key, value in each.attributes.items()}
        for side in (_INPUT, _OUTPUT):
            logged[side] = [message for each in parts for message in mappings(decoded(each.attributes.get(side)))]
        span = whole.get(span_id) or parts[0]._replace(end=parts[-1].end, attributes={})
        senders = [sender for each in (span, *parts) for sender in each.senders]
        whole[span_id] = span._replace(attributes=logged | span.attributes, senders=senders)
    return list(whole.values())


def _content(record: Json) -> Json:
    """The current conventions have one event for a call, and the earlier ones an event for each message."""
    given = attributes_of(record.get("attributes"))
    name = word(record, "eventName", "event_name") or word(given, "event.name")
    body = mapping(decoded(any_value(record.get("body"))))
    if name in _ROLES and first(body, "content", "tool_calls"):
        return {_INPUT: [{"role": _ROLES[name], "tool_call_id": body.get("id")} | body]}
    if name == _CHOICE and first(message := mapping(body.get("message")), "content", "tool_calls"):
        return {_OUTPUT: [{"role": "assistant"} | message]}
    return body | given if first(body | given, _INPUT, _OUTPUT) else {}
