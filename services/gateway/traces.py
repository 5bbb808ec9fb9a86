"""OTLP/HTTP requests and their answers."""

from collections.abc import Sequence

import orjson
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from scorekeeper.events.errors import BadInput
from scorekeeper.events.turn import Caller
from scorekeeper.services import door
from scorekeeper.services.adapters.otlp import conventions
from scorekeeper.services.adapters.otlp.spans import Span, spans_in
from scorekeeper.services.adapters.otlp.traces import NO_CONTENT
from scorekeeper.services.config.tokens import Grant


def placed_spans(
    data: bytes, is_protobuf: bool, named_board: str | None, grant: Grant, default_board: str
) -> list[tuple[str, Span]]:
    """Each span with its board: the header's, its resource's `scorekeeper.board`, or the default."""
    try:
        document = MessageToDict(ExportTraceServiceRequest.FromString(data)) if is_protobuf else door.parse_json(data)
    except DecodeError:
        raise BadInput("the body is not an OTLP trace export in protobuf") from None
    if not isinstance(document, dict):
        raise BadInput("an OTLP export is a JSON object with 'resourceSpans'")
    placed = [(named_board or conventions.board_of(span) or default_board, span) for span in spans_in(document)]
    for board in {board for board, _ in placed}:
        grant.require(board=door.validate(Caller, {"board": board, "agent": grant.name}).board)
    return placed


def acknowledgement(spans: Sequence[tuple[str, Span]], is_protobuf: bool) -> bytes:
    """OTLP's way to warn is a partial success that rejects nothing."""
    models = [span for _, span in spans if conventions.kind_of(span) == "model"]
    response = ExportTraceServiceResponse()
    if models and not any(any(conventions.messages(span)) for span in models):
        response.partial_success.error_message = f"This export was stored, but {NO_CONTENT}"
    return bytes(response.SerializeToString()) if is_protobuf else orjson.dumps(MessageToDict(response))
