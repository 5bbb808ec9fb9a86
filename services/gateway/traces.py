"""OTLP/HTTP requests and their answers, for traces and for the log events that hold their messages."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
from aiohttp import web
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import Json, label
from scorekeeper.events.turn import Caller
from scorekeeper.services import door
from scorekeeper.services.adapters.otlp import conventions, logs
from scorekeeper.services.adapters.otlp.spans import Span, spans_in
from scorekeeper.services.adapters.otlp.traces import NO_CONTENT
from scorekeeper.services.config.tokens import Grant

PROTOBUF = "application/x-protobuf"


class Signal(NamedTuple):
    request: Any
    response: Any
    read: Callable[[Json], Iterator[Span]]


SIGNALS = {
    "traces": Signal(
        trace_service_pb2.ExportTraceServiceRequest, trace_service_pb2.ExportTraceServiceResponse, spans_in
    ),
    "logs": Signal(
        logs_service_pb2.ExportLogsServiceRequest, logs_service_pb2.ExportLogsServiceResponse, logs.fragments_in
    ),
}


def placed_spans(
    signal: Signal, data: bytes, is_protobuf: bool, named_board: str | None, grant: Grant, default_board: str
) -> list[tuple[str, Span]]:
    """Each span with its board: the header's, its resource's `scorekeeper.board`, or the default."""
    try:
        document = MessageToDict(signal.request.FromString(data)) if is_protobuf else door.parse_json(data)
    except DecodeError:
        raise BadInput("the body is not an OTLP export in protobuf") from None
    if not isinstance(document, dict):
        raise BadInput("an OTLP export is a JSON object with 'resourceSpans' or 'resourceLogs'")
    placed = [(named_board or conventions.board_of(span) or default_board, span) for span in signal.read(document)]
    for board in {board for board, _ in placed}:
        grant.require(board=door.validate(Caller, {"board": board, "agent": grant.name}).board)
        door.require_ordinary(board)
    for agent in {conventions.agent_of(span) for _, span in placed} - {""}:
        grant.require(agent=label(agent))
    return [(board, span._replace(senders=[(grant.name, grant.agents)])) for board, span in placed]


def acknowledgement(signal: Signal, spans: Sequence[tuple[str, Span]], is_protobuf: bool) -> bytes:
    """OTLP's way to warn is a partial success that rejects nothing."""
    models = [span for _, span in spans if conventions.kind_of(span) == "model"]
    response = signal.response()
    if untraced := sum(not span.span_id for _, span in spans):
        response.partial_success.rejected_log_records = untraced
        response.partial_success.error_message = logs.UNTRACED
    elif models and all(map(conventions.lacks_content, models)):
        response.partial_success.error_message = f"This export was stored, but {NO_CONTENT}"
    return bytes(response.SerializeToString()) if is_protobuf else orjson.dumps(MessageToDict(response))


def as_status(failure: web.Response, is_protobuf: bool) -> web.Response:
    """OTLP wants an error as a `google.rpc.Status`, encoded as the request was."""
    said = orjson.loads(failure.text or "")["error"]
    if is_protobuf:  # A partial success also has its message in field 2, so this needs no package for `Status`.
        failure.body = trace_service_pb2.ExportTracePartialSuccess(error_message=said).SerializeToString()
        failure.content_type = PROTOBUF
    else:
        failure.body = orjson.dumps({"error": said, "message": said})
    return failure
