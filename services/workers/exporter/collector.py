"""OTLP over HTTP, set up by OpenTelemetry's own variables."""

import gzip
import ssl
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from scorekeeper.events.errors import BadConfig
from scorekeeper.projections.exports.otlp import Traced, log_request, trace_request
from scorekeeper.services.workers.exporter.posting import Endpoint

_RETRYABLE = frozenset({429, 502, 503, 504})
SIGNALS: dict[str, tuple[Callable[[Sequence[Traced], Mapping[str, str]], bytes], Any, str]] = {
    "logs": (log_request, ExportLogsServiceResponse, "rejected_log_records"),
    "traces": (trace_request, ExportTraceServiceResponse, "rejected_spans"),
}


class PartialSuccess(NamedTuple):
    """With none rejected, the message is a warning."""

    rejected: int = 0
    message: str = ""


def address_of(signal: str, environment: Mapping[str, str]) -> str:
    if environment.get(f"OTEL_{signal.upper()}_EXPORTER") == "none":
        return ""
    base = environment.get("OTEL_EXPORTER_OTLP_ENDPOINT", "").rstrip("/")
    return environment.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT") or (base and f"{base}/v1/{signal}")


class Collector:
    def __init__(self, signal: str, url: str, environment: Mapping[str, str]) -> None:
        def setting(name: str, default: str = "") -> str:
            return (
                environment.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}")
                or environment.get(f"OTEL_EXPORTER_OTLP_{name}")
                or default
            )

        if (protocol := setting("PROTOCOL", "http/protobuf")) != "http/protobuf":
            raise BadConfig(f"OTEL_EXPORTER_OTLP_PROTOCOL is {protocol!r}; only http/protobuf is spoken")
        self._encode, self._response, self._rejected = SIGNALS[signal]
        self._resource = {"service.name": "scorekeeper", **_pairs(environment.get("OTEL_RESOURCE_ATTRIBUTES", ""))}
        self._resource["service.name"] = environment.get("OTEL_SERVICE_NAME") or self._resource["service.name"]
        self._gzip = setting("COMPRESSION") == "gzip"
        self._headers = {**_pairs(setting("HEADERS")), "Content-Type": "application/x-protobuf"} | (
            {"Content-Encoding": "gzip"} if self._gzip else {}
        )
        try:
            timeout = int(setting("TIMEOUT", "10000")) / 1000
            tls = ssl.create_default_context(cafile=setting("CERTIFICATE") or None)
            if certificate := setting("CLIENT_CERTIFICATE"):
                tls.load_cert_chain(certificate, setting("CLIENT_KEY") or None)
        except (OSError, ValueError) as error:
            raise BadConfig(f"cannot use the OTEL_EXPORTER_OTLP timeout or certificates: {error}") from None
        self._endpoint = Endpoint(url, f"the OTLP endpoint for {signal}", _RETRYABLE, timeout, tls).checked()

    def send(self, batch: Sequence[Traced]) -> PartialSuccess:
        body, response = self._encode(batch, self._resource), self._response()
        answer = self._endpoint.post(gzip.compress(body) if self._gzip else body, self._headers)
        try:
            if answer.startswith(b"{"):  # Some back ends answer in JSON, whatever they were sent.
                json_format.Parse(answer, response, ignore_unknown_fields=True)
            else:
                response.ParseFromString(answer)
        except (DecodeError, json_format.ParseError, UnicodeError):
            return PartialSuccess(0, "its answer is not OTLP, so it may be no collector")
        partial = response.partial_success
        return PartialSuccess(min(max(getattr(partial, self._rejected), 0), len(batch)), partial.error_message)


def _pairs(listed: str) -> dict[str, str]:
    pairs = (each.partition("=") for each in listed.split(",") if "=" in each)
    return {name.strip(): unquote(value.strip()) for name, _, value in pairs}
