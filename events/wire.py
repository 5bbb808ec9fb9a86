"""Events as bytes, and as CloudEvents 1.0."""

from enum import StrEnum
from typing import Any, TypeVar
from urllib.parse import quote

import orjson
from pydantic import ValidationError

from scorekeeper.events.errors import BadInput, UnknownVersion
from scorekeeper.events.model import canonical
from scorekeeper.events.stages import VERSION, Header, Verdict
from scorekeeper.events.upgrades import from_version_1

Event = TypeVar("Event", bound=Header)


class Topic(StrEnum):
    TURNS = "turns"
    CLAIMS = "claims"
    RULINGS = "rulings"
    RECEIPTS = "receipts"


def encode(event: Header) -> bytes:
    return canonical(event.model_dump())


def decode(model: type[Event], data: bytes) -> Event:
    try:
        event = model.model_validate_json(data)
        return model.model_validate(from_version_1(orjson.loads(data))) if event.version == 1 else event
    except ValidationError as error:
        for problem in error.errors():
            version = problem["input"]
            if problem["loc"] == ("version",) and isinstance(version, int) and version > VERSION:
                raise UnknownVersion(
                    f"this event has version {version}, and this release reads up to version {VERSION}; "
                    "upgrade scorekeeper-fleet"
                ) from None
        raise BadInput(f"not a stored {model.__name__.lower()}: {describe(error)}") from None


def describe(error: ValidationError) -> str:
    """Name each field and what is wrong with it, without echoing the value: it may be a secret."""
    reasons = []
    for problem in error.errors(include_input=False, include_url=False)[:5]:
        field = ".".join(map(str, problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ")
        reasons.append(f"field '{field}': {reason}" if field else reason)
    return "; ".join(reasons)


def cloud_attributes(event: Header) -> dict[str, str]:
    """The context attributes. Their names may hold only lower-case letters and digits."""
    attributes = {
        "specversion": "1.0",
        "id": event.receipt_id,
        "source": f"/scorekeeper/{quote(event.board, safe='')}/{type(event).__name__.lower()}",
        # Readers route by the type, so it stays the same while new versions only add fields.
        "type": f"scorekeeper.{type(event).__name__.lower()}.v1",
        "subject": event.agent,
        "time": event.time,
        "recordedtime": event.recorded_at,
        "partitionkey": event.board,
    }
    if event.parent_receipt_id:
        attributes["causationid"] = event.parent_receipt_id
    if event.traceparent:
        attributes["traceparent"] = event.traceparent
    if isinstance(event, Verdict):
        attributes["sequence"] = f"{event.sequence:016d}"  # It is compared as text.
    return attributes


def kafka_headers(event: Header) -> list[tuple[str, bytes]]:
    """Binary mode: the record's value stays our own JSON."""
    headers = [(f"ce_{name}", value.encode()) for name, value in cloud_attributes(event).items()]
    return [*headers, ("content-type", b"application/json")]


def structured(event: Header, stored: bytes) -> bytes:
    """Structured mode, with the event's stored bytes as the data, so that a signature still holds."""
    envelope: dict[str, Any] = {**cloud_attributes(event), "datacontenttype": "application/json"}
    return orjson.dumps({**envelope, "data": orjson.Fragment(stored)})
