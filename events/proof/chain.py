"""The one check of whether a record extends its board's chain. The log, its readers and `verify` all use it."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from scorekeeper.events.model import sha256
from scorekeeper.events.proof.signing import PublicKey


class Fit(Enum):
    EXTENDS = auto()
    REPEAT = auto()
    """The chain already holds this very record."""
    GAP = auto()
    """Records before it are missing."""
    FORK = auto()
    """It contradicts the chain."""


class Seal(NamedTuple):
    """The fields that tie a receipt into its chain. Every version of a receipt has them."""

    sequence: int
    previous_hash: str | None
    key_id: str
    next_key: str | None
    erases: bool

    @classmethod
    def of(cls, receipt: Mapping[str, Any]) -> Self:
        return cls._make([*(receipt[name] for name in cls._fields[:-1]), bool(receipt.get("erased"))])


def fit_in_order(last: int, sequence: int, is_repeat: Callable[[], bool], *, erases: bool = False) -> Fit:
    """By sequence alone, as for verdicts. `is_repeat` says whether it equals the record that holds its sequence.

    The record of an erasure accounts for whatever is missing before it.
    """
    if sequence <= last:
        return Fit.REPEAT if is_repeat() else Fit.FORK
    return Fit.EXTENDS if sequence == last + 1 or erases else Fit.GAP


class Head(NamedTuple):
    """The end of a board's chain: what its next receipt must extend."""

    sequence: int = 0
    hash: str | None = None
    key_id: str | None = None

    @classmethod
    def after(cls, seal: Seal, stored: bytes) -> Self:
        return cls(seal.sequence, sha256(stored), PublicKey.parse(seal.next_key).id if seal.next_key else seal.key_id)

    def fit(self, seal: Seal, is_repeat: Callable[[], bool] = lambda: False) -> Fit:
        fit = fit_in_order(self.sequence, seal.sequence, is_repeat, erases=seal.erases)
        is_linked = seal.previous_hash == self.hash and self.key_id in (None, seal.key_id)
        return Fit.FORK if seal.sequence == self.sequence + 1 and not is_linked else fit

    def misfit(self, seal: Seal) -> str:
        """Why a receipt does not extend this head."""
        if seal.sequence > self.sequence + 1:
            return f"sequence {self.sequence + 1} should stand before it, and was removed or moved"
        if seal.sequence <= self.sequence:
            return f"another receipt has sequence {seal.sequence}: it is repeated, out of order, or a fork"
        if seal.previous_hash != self.hash:
            return "its previous_hash is not the hash of the receipt before it"
        return f"it is signed by {seal.key_id}, but this board's key is {self.key_id}"
