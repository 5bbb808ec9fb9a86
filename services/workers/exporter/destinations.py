"""Where receipts are sent, as the environment says, and how each request is made."""

import base64
import gzip
import hmac
import logging
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import unquote

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.stages import Op
from scorekeeper.events.wire import structured
from scorekeeper.projections.exports.otlp import Traced, log_request, trace_request
from scorekeeper.services.config.settings import Settings

_RETRYABLE = frozenset({429, 502, 503, 504})
_MISDIRECTED = frozenset({401, 403, 404, 405, 415})
_ALARMS = frozenset({Op.BRANCH_CONFLICT, Op.DENY, Op.APPROVE, Op.DECLINE})

log = logging.getLogger("scorekeeper.exporter")


class TryLater(Exception):
    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Rejected(Exception):
    """The same request would be rejected again."""


class Destination(NamedTuple):
    name: str
    send: Callable[[Sequence[Traced]], None]
    batch: int


def destinations(settings: Settings) -> list[Destination]:
    found = [*_otlp(settings.environment), *_webhook(settings)]
    if not found:
        raise BadConfig("there is nowhere to export to: set OTEL_EXPORTER_OTLP_ENDPOINT or SCOREKEEPER_WEBHOOK_URL")
    return found


def _otlp(environment: Mapping[str, str]) -> Iterator[Destination]:
    resource = {"service.name": "scorekeeper", **_pairs(environment.get("OTEL_RESOURCE_ATTRIBUTES", ""))}
    resource["service.name"] = environment.get("OTEL_SERVICE_NAME") or resource["service.name"]
    for signal, encode in (("logs", log_request), ("traces", trace_request)):
        base = environment.get("OTEL_EXPORTER_OTLP_ENDPOINT", "").rstrip("/")
        url = environment.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_ENDPOINT") or (base and f"{base}/v1/{signal}")
        if url and environment.get(f"OTEL_{signal.upper()}_EXPORTER") != "none":
            yield Destination(signal, _Collector(signal, url, environment, encode, resource).send, 200)


class _Collector:
    def __init__(
        self,
        signal: str,
        url: str,
        environment: Mapping[str, str],
        encode: Callable[[Sequence[Traced], Mapping[str, str]], bytes],
        resource: Mapping[str, str],
    ) -> None:
        def setting(name: str, default: str = "") -> str:
            return (
                environment.get(f"OTEL_EXPORTER_OTLP_{signal.upper()}_{name}")
                or environment.get(f"OTEL_EXPORTER_OTLP_{name}")
                or default
            )

        if (protocol := setting("PROTOCOL", "http/protobuf")) != "http/protobuf":
            raise BadConfig(f"OTEL_EXPORTER_OTLP_PROTOCOL is {protocol!r}; only http/protobuf is spoken")
        self._url, self._encode, self._resource = _checked(url), encode, resource
        self._gzip = setting("COMPRESSION") == "gzip"
        self._headers = {**_pairs(setting("HEADERS")), "Content-Type": "application/x-protobuf"} | (
            {"Content-Encoding": "gzip"} if self._gzip else {}
        )
        try:
            self._timeout = int(setting("TIMEOUT", "10000")) / 1000
            self._tls = ssl.create_default_context(cafile=setting("CERTIFICATE") or None)
            if certificate := setting("CLIENT_CERTIFICATE"):
                self._tls.load_cert_chain(certificate, setting("CLIENT_KEY") or None)
        except (OSError, ValueError) as error:
            raise BadConfig(f"cannot use the OTEL_EXPORTER_OTLP timeout or certificates: {error}") from None

    def send(self, batch: Sequence[Traced]) -> None:
        body = self._encode(batch, self._resource)
        _post(
            self._url, gzip.compress(body) if self._gzip else body, self._headers, self._timeout, self._tls, _RETRYABLE
        )


def _webhook(settings: Settings) -> Iterator[Destination]:
    """Signed as the Standard Webhooks specification says."""
    url, secret = settings.get("WEBHOOK_URL"), settings.get("WEBHOOK_SECRET")
    if not url:
        return
    if not secret:
        raise BadConfig("a webhook needs SCOREKEEPER_WEBHOOK_SECRET, with which it is signed")
    url, encoded = _checked(url), secret.removeprefix("whsec_")
    try:
        key = secret.encode() if encoded == secret else base64.b64decode(encoded, validate=True)
    except ValueError:
        raise BadConfig("SCOREKEEPER_WEBHOOK_SECRET starts with whsec_, so the rest must be base64") from None

    def send(batch: Sequence[Traced]) -> None:
        for receipt, stored, *_ in batch:
            if _ALARMS.intersection(ruling.op for ruling in receipt.rulings):
                body, now = structured(receipt, stored), str(int(time.time()))
                signature = hmac.digest(key, f"{receipt.receipt_id}.{now}.".encode() + body, "sha256")
                headers = {
                    "webhook-id": receipt.receipt_id,
                    "webhook-timestamp": now,
                    "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
                }
                _post(
                    url,
                    body,
                    headers | {"Content-Type": "application/cloudevents+json"},
                    10,
                    None,
                    frozenset({408, 429, *range(500, 600)}),
                )

    yield Destination("webhook", send, 20)


def _post(
    url: str,
    body: bytes,
    headers: Mapping[str, str],
    timeout: float,
    tls: ssl.SSLContext | None,
    retryable: frozenset[int],
) -> None:
    request = urllib.request.Request(url, body)
    for name, value in headers.items():
        request.add_unredirected_header(name, value)
    try:
        with urllib.request.urlopen(request, timeout=timeout, context=tls) as response:
            if response.url != url:  # A redirect turns a POST into a GET, which delivers nothing.
                raise BadConfig(f"{request.host} redirects the export; give the final address")
    except urllib.error.HTTPError as error:
        after = error.headers.get("Retry-After", "")
        if error.code in retryable:
            raise TryLater(f"it answered {error.code}", int(after) if after.isdecimal() else 0) from None
        if error.code in _MISDIRECTED or error.code < 400:
            raise BadConfig(
                f"{request.host} answered {error.code} for {request.selector.partition('?')[0]}; check the "
                "address and the headers"
            ) from None
        raise Rejected(f"it answered {error.code}") from None
    except (OSError, HTTPException) as error:
        raise TryLater(f"it did not answer: {getattr(error, 'reason', error)}") from None


def _checked(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise BadConfig("an export address must start with http:// or https://")
    return url


def _pairs(listed: str) -> dict[str, str]:
    pairs = (each.partition("=") for each in listed.split(",") if "=" in each)
    return {name.strip(): unquote(value.strip()) for name, _, value in pairs}
