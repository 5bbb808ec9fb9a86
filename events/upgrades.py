"""Events that an earlier release wrote, as today's models. Their stored bytes never change.

A signature is checked on those bytes, before any upgrade. Version 2 only adds fields, and most have a default. The rest
are worked out here, but for what takes the rest of a board to tell: see `upgraded` in `projections/storage/boards.py`.
"""

from typing import Any

from scorekeeper.events.json_values import mapping, mappings


def from_version_1(event: dict[str, Any]) -> dict[str, Any]:
    for holder in (event, mapping(event.get("body")), mapping(event.get("command"))):
        for commitment in mappings(holder.get("commitments")):
            commitment["standing"] = "read" if commitment.get("rules") else "noted"
            if str(commitment.get("note")).startswith("the human: "):
                commitment["ended_by"] = "human"
    for claim in mappings(event.get("claims")) if event.get("type") == "pin" else ():
        claim["standing"] = "confirmed" if claim.get("speaker") == "human" else "read"
    return event
