"""Receipts as OpenTelemetry log records, and causal chains as traces.

Ids derive from receipt ids, so a repeat is the same span.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.logs.v1 import logs_pb2 as logs
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2 as trace

from scorekeeper.events.ids import derive
from scorekeeper.events.stages import FINDINGS, Op, Receipt, Ruling

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}")
_SCOPE = InstrumentationScope(name="scorekeeper")
_RELIED_ON = {"scorekeeper.link": "relied_on"}
_EVENTS = {
    Op.ASSERT: "commitment.asserted", Op.SUPERSEDE: "commitment.superseded",
    Op.BRANCH_CONFLICT: "conflict.detected", Op.CHALLENGE: "challenge.raised",
}  # fmt: skip


class Traced(NamedTuple):
    receipt: Receipt
    stored: bytes
    trace_id: str
    parent_trace_id: str | None
    source_trace_ids: tuple[str | None, ...] = ()
    """Of the receipts that it relied on."""


def trace_id_of(receipt: Receipt, inherited: str | None) -> str:
    """The caller's trace if the turn names one, or else its parent's, or else one that starts at the chain's root."""
    caller = _TRACEPARENT.fullmatch(receipt.traceparent)
    return caller[1] if caller else inherited or derive(receipt.parent_receipt_id or receipt.receipt_id, length=32)


def span_id_of(receipt_id: str) -> bytes:
    return bytes.fromhex(derive("span", receipt_id, length=16))


def log_request(batch: Sequence[Traced], resource: Mapping[str, str]) -> bytes:
    records = [
        logs.LogRecord(
            time_unix_nano=_nanos(each.receipt.time),
            observed_time_unix_nano=_nanos(each.receipt.recorded_at),
            severity_number=logs.SEVERITY_NUMBER_WARN if _findings(each.receipt) else logs.SEVERITY_NUMBER_INFO,
            event_name="scorekeeper.receipt",
            body=AnyValue(string_value=each.stored.decode()),
            attributes=_attributes(_about(each.receipt)),
            trace_id=bytes.fromhex(each.trace_id),
            span_id=span_id_of(each.receipt.receipt_id),
        )
        for each in batch
    ]
    scoped = logs.ResourceLogs(
        resource=Resource(attributes=_attributes(resource)),
        scope_logs=[logs.ScopeLogs(scope=_SCOPE, log_records=records)],
    )
    return bytes(ExportLogsServiceRequest(resource_logs=[scoped]).SerializeToString())


def trace_request(batch: Sequence[Traced], resource: Mapping[str, str]) -> bytes:
    spans = trace.ScopeSpans(scope=_SCOPE, spans=map(_span, batch))
    scoped = trace.ResourceSpans(resource=Resource(attributes=_attributes(resource)), scope_spans=[spans])
    return bytes(ExportTraceServiceRequest(resource_spans=[scoped]).SerializeToString())


def _span(traced: Traced) -> trace.Span:
    receipt, findings = traced.receipt, _findings(traced.receipt)
    caller = _TRACEPARENT.fullmatch(receipt.traceparent)
    cause = span_id_of(receipt.parent_receipt_id) if receipt.parent_receipt_id else b""
    # A span has one parent. The cause takes that place where it is in the same trace, and the other is a link.
    cause_is_parent = bool(cause) and (not caller or traced.parent_trace_id == traced.trace_id)
    links = []
    if caller and cause_is_parent:
        links.append(trace.Span.Link(trace_id=bytes.fromhex(caller[1]), span_id=bytes.fromhex(caller[2])))
    elif cause and not cause_is_parent and traced.parent_trace_id:
        links.append(trace.Span.Link(trace_id=bytes.fromhex(traced.parent_trace_id), span_id=cause))
    links += [
        trace.Span.Link(
            trace_id=bytes.fromhex(trace_id), span_id=span_id_of(source), attributes=_attributes(_RELIED_ON)
        )
        for source, trace_id in zip(receipt.relied_on, traced.source_trace_ids, strict=False)
        if trace_id
    ]
    time = _nanos(receipt.time)
    return trace.Span(
        trace_id=bytes.fromhex(traced.trace_id),
        span_id=span_id_of(receipt.receipt_id),
        parent_span_id=cause if cause_is_parent else bytes.fromhex(caller[2]) if caller else b"",
        name=" ".join([receipt.type, *dict.fromkeys(each.op.value for each in receipt.rulings)]),
        kind=trace.Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=time,
        end_time_unix_nano=time,
        attributes=_attributes(
            {**_about(receipt), "openinference.span.kind": "GUARDRAIL", "input.value": receipt.excerpt}
        ),
        events=[_event(ruling, time) for ruling in receipt.rulings],
        links=links,
        status=trace.Status(code=trace.Status.STATUS_CODE_ERROR, message=findings[0].reason) if findings else None,
    )


def _event(ruling: Ruling, time: int) -> trace.Span.Event:
    said = {
        "gen_ai.evaluation.name": "scorekeeper",
        "gen_ai.evaluation.score.label": ruling.op.value,
        "gen_ai.evaluation.explanation": ruling.reason or ruling.claim,
    }
    return trace.Span.Event(
        name=_EVENTS.get(ruling.op, f"ruling.{ruling.op.lower()}"), time_unix_nano=time, attributes=_attributes(said)
    )


def _about(receipt: Receipt) -> dict[str, str]:
    return {
        "scorekeeper.board": receipt.board,
        "scorekeeper.receipt_id": receipt.receipt_id,
        "scorekeeper.parent_receipt_id": receipt.parent_receipt_id or "",
        "scorekeeper.relied_on": ",".join(receipt.relied_on),
        "scorekeeper.rulings": ",".join(ruling.op for ruling in receipt.rulings),
        "scorekeeper.credential": receipt.credential,
        "scorekeeper.role": receipt.role,
        "gen_ai.agent.name": receipt.agent,
        "session.id": receipt.session,
    }


def _findings(receipt: Receipt) -> list[Ruling]:
    return [ruling for ruling in receipt.rulings if ruling.op in FINDINGS]


def _attributes(values: Mapping[str, str]) -> list[KeyValue]:
    return [KeyValue(key=key, value=AnyValue(string_value=value)) for key, value in values.items() if value]


def _nanos(instant: str) -> int:
    moment = datetime.fromisoformat(instant)
    return min(max(int(moment.timestamp()) * 10**9 + moment.microsecond * 1000, 0), 2**64 - 1)
