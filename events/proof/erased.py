"""A board's Merkle tree across erasures. The record of one carries the tree of what it removed."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

import orjson

from scorekeeper.events.proof.merkle import Tree


def summary_of(tree: Tree) -> dict[str, Any]:
    """A receipt's `erased`."""
    root, *peaks = (b64encode(each).decode() for each in (tree.root(), *tree.peaks))
    return {"size": tree.size, "root": root, "peaks": peaks}


def erased_by(stored: bytes) -> Tree | None:
    """None unless this receipt is the record of an erasure."""
    erased = b'"erased":' in stored and orjson.loads(stored).get("erased")
    return Tree(erased["size"], map(b64decode, erased["peaks"])) if erased else None


def tree_of(receipts: Iterable[bytes], tree: Tree | None = None) -> Tree:
    """Of one board's receipts, in order, as far as they are left. They may continue a `tree`."""
    tree = tree or Tree()
    for stored in receipts:
        tree = erased_by(stored) or tree
        tree.add(stored)
    return tree
