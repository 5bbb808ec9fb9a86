"""Ids are derived, never random, so that every replica and every replay agrees on them."""

import hashlib

DEFAULT_BOARD = "default"


def derive(*parts: str, length: int) -> str:
    # Length prefixes keep ("ab", "c") apart from ("a", "bc").
    joined = "".join([f"{len(part)}:{part}" for part in parts])
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:length]


def receipt_id(board: str, turn_id: str) -> str:
    """Known before the pipeline has run, so a parent can hand it to a child at once."""
    return "r-" + derive(board, turn_id, length=32)


def turn_key(*parts: str) -> str:
    """An id for a turn that has none of its own, from what tells it apart."""
    return "t-" + derive(*parts, length=24)


def commitment_id(receipt_id: str, ordinal: int) -> str:
    return "c-" + derive(receipt_id, str(ordinal), length=12)


def approval_id(board: str, call_key: str, previous_id: str) -> str:
    """The same at every gate that asks about this call, until the ask is settled."""
    return "a-" + derive(board, call_key, previous_id, length=16)


def pass_id(*parts: str) -> str:
    return "p-" + derive(*parts, length=24)


def line_id(line: str) -> str:
    """Names a line of an instruction file, whatever its spacing."""
    return derive(" ".join(line.split()), length=16)


def model_turn_id(receipt_id: str) -> str:
    """One id for every answer to a turn, so that the first in the log wins."""
    return f"model:{receipt_id}"
