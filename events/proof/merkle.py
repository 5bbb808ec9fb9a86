"""RFC 6962 Merkle trees, over a stream of leaves, in memory that grows with the logarithm of their number."""

import hashlib
from collections.abc import Iterable, Sequence


def leaf_hash(data: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + data).digest()


def _node(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


class Tree:
    def __init__(self) -> None:
        self.size = 0
        self._peaks: list[bytes] = []

    def add(self, data: bytes) -> None:
        peak, full = leaf_hash(data), self.size
        while full & 1:
            peak, full = _node(self._peaks.pop(), peak), full >> 1
        self._peaks.append(peak)
        self.size += 1

    def root(self) -> bytes:
        root, *peaks = self._peaks[::-1] or [hashlib.sha256().digest()]
        for peak in peaks:
            root = _node(peak, root)
        return root


def inclusion_path(leaves: Iterable[bytes], index: int) -> list[bytes]:
    """A leaf's siblings, lowest first. The highest bit in which another's position differs is its level."""
    levels: dict[int, Tree] = {}
    for position, data in enumerate(leaves):
        if position != index:
            levels.setdefault((position ^ index).bit_length(), Tree()).add(data)
    return [levels[level].root() for level in sorted(levels)]


def root_from_path(data: bytes, index: int, size: int, path: Sequence[bytes]) -> bytes | None:
    """None if the path does not fit a tree of that size."""
    levels = [level for level in range((size - 1).bit_length()) if ((index >> level) ^ 1) << level < size]
    if not 0 <= index < size or len(levels) != len(path):
        return None
    node = leaf_hash(data)
    for level, sibling in zip(levels, path, strict=True):
        node = _node(sibling, node) if index >> level & 1 else _node(node, sibling)
    return node
