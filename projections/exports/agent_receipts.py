"""Agent Receipts. Their schema is closed, so this is a new chain, bound to ours by each receipt's hash."""

import base64
import uuid
from collections.abc import Iterable, Iterator
from typing import Any

from scorekeeper.events.model import canonical, sha256
from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.events.stages import FINDINGS, Op, Receipt
from scorekeeper.events.wire import decode

_CONTEXT = ["https://www.w3.org/ns/credentials/v2", "https://agentreceipts.ai/context/v1"]


def agent_receipts(stored_receipts: Iterable[bytes], key: PrivateKey) -> Iterator[dict[str, Any]]:
    issuer, previous = f"did:agent:scorekeeper-{key.public.id.partition(':')[2]}", None
    erased = 0
    for stored in stored_receipts:
        receipt = decode(Receipt, stored)
        if receipt.erased:  # Their chains start at 1 and have no holes, so an erasure starts another.
            erased, previous = receipt.erased.size, None
        name, ops = uuid.uuid5(uuid.NAMESPACE_URL, receipt.receipt_id), {ruling.op for ruling in receipt.rulings}
        action = {
            "id": f"act_{name}",
            "type": f"dev.scorekeeper.{receipt.type}",
            "risk_level": "high" if ops & FINDINGS else "low",
            "timestamp": receipt.time,
            "parameters_hash": sha256(stored),
        }
        subject = {
            "principal": {"id": f"did:agent:{uuid.uuid5(uuid.NAMESPACE_URL, receipt.agent)}"},
            "action": action,
            "outcome": {"status": "failure" if Op.DENY in ops else "success"},
            "chain": {
                "sequence": receipt.sequence - erased,
                "previous_receipt_hash": previous,
                "chain_id": f"scorekeeper/{receipt.board}" + (f"/after-{erased}" if erased else ""),
            },
        }
        if receipt.credential:
            subject["authorization"] = {
                "scopes": [receipt.role],
                "granted_at": receipt.recorded_at,
                "grant_ref": receipt.credential,
            }
        credential = {
            "@context": _CONTEXT,
            "id": f"urn:receipt:{name}",
            "type": ["VerifiableCredential", "AgentReceipt"],
            "version": "0.4.0",
            "issuer": {"id": issuer},
            "issuanceDate": receipt.recorded_at,
            "credentialSubject": subject,
        }
        previous = sha256(signed := canonical(credential))
        proof = {
            "type": "Ed25519Signature2020",
            "created": receipt.recorded_at,
            "verificationMethod": f"{issuer}#key-1",
            "proofPurpose": "assertionMethod",
            "proofValue": "u" + base64.urlsafe_b64encode(key.sign(signed)).decode().rstrip("="),
        }
        yield credential | {"proof": proof}
