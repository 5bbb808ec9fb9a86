"""Answers for release 0.1's hooks, commands and MCP server, which fail on any field that they do not know.

Its hook copies a board's receipts after each gate call. On meeting a version 2 receipt it would drop the gate's answer,
and let the call run. So it gets only the receipts that it can read, and commitments without their newer fields.
"""

from itertools import takewhile
from typing import Any

import orjson
from aiohttp import web

_COMMITMENT_FIELDS = (
    "id claim kind status scope rules agent session reach duration entitlement time receipt_id challenged "
    "conflicts_with excepts supersedes superseded_by note"
).split()


def is_from_release_0_1(request: web.Request) -> bool:
    """It alone sends no User-Agent, and a Content-Type with a GET."""
    return request.method == "GET" and "User-Agent" not in request.headers and "Content-Type" in request.headers


def _old_commitment(commitment: dict[str, Any]) -> dict[str, Any]:
    """A rule that is narrowed to some files is left out, and still shows among the scope tags."""
    return {name: commitment[name] for name in _COMMITMENT_FIELDS} | {
        "rules": [rule for rule in commitment["rules"] if "files" not in rule],
        "reach": {"sessions": "board"}.get(commitment["reach"], commitment["reach"]),
        "duration": {"until_request": "until_assent"}.get(commitment["duration"], commitment["duration"]),
    }


def for_release_0_1(operation: str, answer: Any) -> Any:
    answer = orjson.loads(orjson.dumps(answer))
    if operation == "board":
        answer["commitments"] = list(map(_old_commitment, answer["commitments"]))
    elif operation == "receipts":
        readable = list(takewhile(lambda each: each["version"] == 1, answer["receipts"]))
        if len(readable) < len(answer["receipts"]):
            return {
                "receipts": readable,
                "next": None,
                "withheld": "later receipts need a newer client, or a User-Agent",
            }
    return answer
