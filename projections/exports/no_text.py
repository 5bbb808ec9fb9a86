"""A receipt with nothing that a person, an agent or a tool wrote, but for the names of its board, agent and credential.

Fields are listed to be kept, so one that is added to receipts later is left out.
"""

import re
from typing import Any

from scorekeeper.events.approvals import Approval
from scorekeeper.events.model import canonical
from scorekeeper.events.stages import Receipt, Ruling

_KEPT = """version type board agent credential role receipt_id link sequence time recorded_at prompt_from
previous_hash key_id signature""".split()
_KEPT_OF_APPROVAL = "id status approver asked_at expires_at".split()
_BLANK: dict[str, Any] = dict.fromkeys(("turn_id", "session", "input_hash", "rules_version"), "")
# A caller can put any text where these belong.
_ID = re.compile(r"r-[0-9a-f]{32}|c-[0-9a-f]{12}|a-[0-9a-f]{16}")
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


def without_text(receipt: Receipt) -> tuple[Receipt, bytes]:
    """As an object whose other fields are empty, and as JSON."""
    rulings: list[dict[str, Any]] = [
        {
            "op": each.op,
            "commitment_id": _id(each.commitment_id),
            "against": tuple(filter(_id, each.against)),
            "approval_id": _id(each.approval_id),
        }
        for each in receipt.rulings
    ]
    approvals = [{name: getattr(each, name) for name in _KEPT_OF_APPROVAL} for each in receipt.approvals]
    fields: dict[str, Any] = {name: getattr(receipt, name) for name in _KEPT} | {
        "parent_receipt_id": _id(receipt.parent_receipt_id),
        "relied_on": tuple(filter(_id, receipt.relied_on)),
        "traceparent": receipt.traceparent if _TRACEPARENT.fullmatch(receipt.traceparent) else "",
    }
    objects: dict[str, Any] = {
        "rulings": tuple(Ruling(**each) for each in rulings),
        "approvals": tuple(Approval.model_construct(reason="", **each) for each in approvals),
    }
    reports = [{"kind": each.kind, "status": each.status} for each in receipt.reports]
    return (
        Receipt.model_construct(**_BLANK | fields | objects),
        canonical(fields | {"rulings": rulings, "approvals": approvals, "reports": reports}),
    )


def _id(given: str | None) -> str | None:
    return given if given and _ID.fullmatch(given) else None
