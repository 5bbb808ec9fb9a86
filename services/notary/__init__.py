"""The notary signs each verdict onto its board's chain. It alone needs a private key."""

from collections.abc import Callable

from scorekeeper.events.model import canonical
from scorekeeper.events.proof.signing import Head, PrivateKey, signature_of
from scorekeeper.events.stages import Receipt, Verdict

__all__ = ["notarise"]


def notarise(verdict: Verdict, head: Head, key_for: Callable[[str | None], PrivateKey]) -> tuple[Receipt, bytes]:
    """The receipt that extends `head`, and its stored bytes.

    `key_for` is asked for the board's key by id, or with None for the key that new boards start with.
    """
    if verdict.sequence != head.sequence + 1:
        raise ValueError(f"verdict {verdict.sequence} does not follow receipt {head.sequence}")
    key = key_for(head.key_id)
    seal = {"previous_hash": head.hash, "key_id": key.public.id}
    document = verdict.model_dump() | seal
    seal["signature"] = document["signature"] = signature_of(document, key)
    return Receipt.model_validate(verdict.__dict__ | seal), canonical(document)
