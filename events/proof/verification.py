"""Checks receipts as they are stored, not as our models would parse them."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import orjson

from scorekeeper.events.model import canonical, sha256
from scorekeeper.events.proof.chain import Fit, Head, Seal
from scorekeeper.events.proof.signing import PublicKey, Trust


class Fault(NamedTuple):
    reason: str
    receipt_id: str | None = None
    board: str | None = None
    sequence: int | None = None


class Verifier:
    """Takes receipts in order, from any number of boards, and keeps one head for each.

    `at_least_once` is for a Kafka topic, where a receipt may come again, or early and then again in its place.
    """

    def __init__(self, trust: Trust, *, at_least_once: bool = False) -> None:
        self._trust, self._at_least_once = trust, at_least_once
        self._early: dict[str, int] = {}
        self.heads: dict[str, Head] = {}
        self.count = 0

    def check(self, stored: bytes) -> Fault | None:
        try:
            document, exact = _parse(stored)
        except ValueError as error:
            return Fault(f"it is not a receipt: {error}")
        reason = self._trust.fault(document) or self._extend(document["board"], Seal.of(document), exact)
        if reason is None:
            return None
        return Fault(reason, document.get("receipt_id"), document.get("board"), document.get("sequence"))

    def finish(self, expected: Mapping[str, int]) -> Fault | None:
        """Check that each board's chain reaches the sequence at which it is known to have stood."""
        for board, sequence in [*expected.items(), *self._early.items()]:
            reached = self.heads.get(board, Head()).sequence
            if reached < sequence:
                reason = f"it was removed: the chain ends at {reached}, but it once reached {sequence}"
                return Fault(reason, None, board, reached + 1)
        return None

    def _extend(self, board: str, seal: Seal, stored: bytes) -> str | None:
        head = self.heads.get(board, Head())
        # Only the head's hash is kept, so a signed receipt from further back is taken for a repeat.
        fit = head.fit(seal, lambda: seal.sequence < head.sequence or sha256(stored) == head.hash)
        if fit is Fit.EXTENDS:
            if seal.next_key:
                self._trust.add(PublicKey.parse(seal.next_key))
            self.heads[board] = Head.after(seal, stored)
            self.count += 1
        elif fit is Fit.FORK or not self._at_least_once:
            return head.misfit(seal)
        else:
            self._early[board] = max(seal.sequence, self._early.get(board, 0))
        return None


def _parse(stored: bytes) -> tuple[dict[str, Any], bytes]:
    document = orjson.loads(stored)
    if not isinstance(document, dict):
        raise ValueError("a JSON object was expected")
    exact = canonical(document)
    if exact != stored:
        # Other spacing or key order is harmless. A repeated key is not: parsers disagree on which counts.
        json.loads(stored, object_pairs_hook=_refuse_repeats)
    return document, exact


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
