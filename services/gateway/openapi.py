"""The OpenAPI and AsyncAPI documents, generated from the routes and the models."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from scorekeeper.events.json_values import dumped
from scorekeeper.events.log.interface import DeadLetter
from scorekeeper.events.stages import Entry, Reading, Receipt, Verdict
from scorekeeper.events.turn import Turn
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.client.routes import ROUTES
from scorekeeper.services.gateway.answers import ALWAYS_PRESENT, ANSWERS, Error, Pending, StoredTurns

_ERRORS = {
    "400": "The request is malformed.",
    "401": "The token is missing or unknown.",
    "403": "The token does not allow it.",
    "404": "Nothing has that name.",
    "409": "The turn id is in use with other content.",
    "413": "It is past a limit.",
    "429": "Try again shortly.",
    "503": "The log cannot be reached, or the board is halted.",
}
_TOPICS: dict[str, tuple[type[BaseModel], str]] = {
    "inbox": (Turn, "Turns from any Kafka client. They pass through the door on to `turns`."),
    "turns": (Entry, "Every accepted input, redacted and stamped."),
    "claims": (Reading, "What the extractor read in each."),
    "rulings": (Verdict, "What the detector decided."),
    "receipts": (Receipt, "The signed record. It may hold repeats: accept only what extends a board's chain."),
    "dead-letters": (DeadLetter, "Input that was not accepted, keyed by its id."),
}


def openapi() -> dict[str, Any]:
    paths: dict[str, Any] = {}
    for name, (method, path) in ROUTES.items():
        paths.setdefault(path, {})[method.lower()] = _operation(name, path)
    anything = {"content": {"application/json": {"schema": {"type": "object"}}, "application/x-protobuf": {}}}
    for signal in ("traces", "logs"):
        summary = f"OTLP/HTTP {signal}. Role: harness."
        paths[f"/v1/{signal}"] = {"post": {"summary": summary, "requestBody": anything, "responses": _responses()}}
    stream = {"200": {"description": "CloudEvents.", "content": {"text/event-stream": {}}}}
    parameters = _parameters("query", ("board", "after", "follow"))
    paths["/v1/events"] = {
        "get": {
            "summary": "Receipts as a resumable stream. Role: reader.",
            "parameters": parameters,
            "responses": _responses() | stream,
        }
    }
    for path, summary in (
        ("/healthz", "Healthy while inputs are stored and get their receipts."),
        ("/readyz", "Ready once it has caught up."),
        ("/livez", "Alive while it makes progress."),
        ("/metrics", "Prometheus text."),
    ):
        paths[path] = {
            "get": {
                "summary": summary,
                "security": [],
                "responses": {"200": {"description": summary}, "503": {"description": "Not so."}},
            }
        }
    schemas = _for_generators(
        _schemas([Error, Pending, *ANSWERS.values(), *(each.body for each in OPERATIONS.values() if each.body)])
    )
    return {
        "openapi": "3.1.0",
        "info": _info("gateway"),
        "paths": paths,
        "security": [{"token": []}],
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def asyncapi() -> dict[str, Any]:
    key = {"kafka": {"key": {"type": "string", "description": "The board's name."}, "bindingVersion": "0.5.0"}}
    channels = {
        name: {
            "address": f"scorekeeper.{name}",
            "description": text,
            "messages": {model.__name__: {"payload": _reference(model), "bindings": key}},
        }
        for name, (model, text) in _TOPICS.items()
    }
    operations = {
        f"{action}-{name}": {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
        for action, name in (("receive", "inbox"), ("send", "receipts"))
    }
    schemas = _schemas(model for model, _ in _TOPICS.values())
    for schema in schemas.values():  # AsyncAPI spells a discriminator otherwise, and `oneOf` says enough.
        for each in schema.get("properties", {}).values():
            for part in (each, *each.get("anyOf", ())):
                part.pop("discriminator", None)
    return {
        "asyncapi": "3.0.0",
        "info": _info("topics"),
        "defaultContentType": "application/json",
        "channels": channels,
        "operations": operations,
        "components": {"schemas": schemas},
    }


def _operation(name: str, path: str) -> dict[str, Any]:
    operation, answer = OPERATIONS[name], ANSWERS.get(name)
    described = {
        "operationId": name,
        "summary": f"{operation.handler.__doc__} Role: {operation.role}.",
        "parameters": _parameters("path", re.findall(r"\{(\w+)\}", path)) + _parameters("query", operation.query),
        "responses": _responses(answer, may_be_late=ROUTES[name][0] != "GET" and answer in (Receipt, StoredTurns)),
    }
    if operation.body:
        one = _reference(operation.body)
        schema = {"anyOf": [one, {"type": "array", "items": one}]} if operation.body is Turn else one
        described["requestBody"] = {"required": _needs_body(operation.body), **_json(schema)}
    return described


def _responses(model: type[BaseModel] | None = None, *, may_be_late: bool = False) -> dict[str, Any]:
    responses = {"200": {"description": "Done.", **_json(_reference(model) if model else {"type": "object"})}}
    if may_be_late:
        responses["202"] = {"description": "Stored, but no receipt came in time.", **_json(_reference(Pending))}
    return responses | {status: {"description": text, **_json(_reference(Error))} for status, text in _ERRORS.items()}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _needs_body(model: type[BaseModel]) -> bool:
    return any(each.is_required() for each in model.model_fields.values())


def _for_generators(schemas: dict[str, Any]) -> dict[str, Any]:
    """Code generators take a field with a default to be always there, and a closed object to be closed for ever."""
    del schemas["Answer"]["properties"]["approval"]  # It never leaves the process.
    for name, schema in schemas.items():
        if always := ALWAYS_PRESENT.get(name):
            schema["required"] = list(dict.fromkeys([*schema["required"], *always.split()]))
        if schema.get("additionalProperties") is False:
            del schema["additionalProperties"]
        for field in schema.get("properties", {}).values():
            if (default := field.pop("default", None)) not in (None, "", []):
                field["description"] = f"{field.get('description', '')} Default: {dumped(default)}.".lstrip()
    return schemas


def _parameters(place: str, names: Iterable[str]) -> list[dict[str, Any]]:
    return [{"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}} for name in names]


class _Generator(GenerateJsonSchema):
    def tagged_union_schema(self, schema: Any) -> dict[str, Any]:
        """Where code and no one field tells the kinds apart, a value may fit several, which `oneOf` forbids."""
        union = super().tagged_union_schema(schema)
        return union if "discriminator" in union else {"anyOf": union["oneOf"]}


def _schemas(models: Iterable[type[BaseModel]]) -> dict[str, Any]:
    _, document = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Generator,
    )
    return dict(document["$defs"])


def _reference(model: type[BaseModel]) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{model.__name__}"}


def _info(part: str) -> dict[str, str]:
    return {"title": f"scorekeeper-fleet {part}", "version": version("scorekeeper-fleet")}
