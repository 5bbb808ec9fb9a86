"""The notary signs each verdict onto its board's chain. It alone needs a private key."""

from collections.abc import Callable
from typing import Any

from scorekeeper.events.model import canonical
from scorekeeper.events.proof.chain import Head
from scorekeeper.events.proof.erased import summary_of
from scorekeeper.events.proof.merkle import Tree
from scorekeeper.events.proof.signing import PrivateKey, signature_of

__all__ = ["notarise", "verdict_in"]

_SEAL = ("previous_hash", "key_id", "signature", "erased")


def notarise(
    verdict: dict[str, Any], head: Head, key_for: Callable[[str | None], PrivateKey], erased: Tree | None = None
) -> dict[str, Any]:
    """The receipt that extends `head`. It signs the verdict as it was written, whatever its version.

    `key_for` is asked for the board's key by id, or with None for the key that new boards start with. If the verdict
    erases its board, `erased` is the tree of the receipts up to `head`.
    """
    key = key_for(head.key_id)
    receipt = verdict | {"previous_hash": head.hash, "key_id": key.public.id}
    receipt |= {"erased": summary_of(erased)} if erased else {}
    return receipt | {"signature": signature_of(receipt, key)}


def verdict_in(receipt: dict[str, Any]) -> bytes:
    """The bytes of the verdict that a receipt signs."""
    return canonical({name: value for name, value in receipt.items() if name not in _SEAL})
