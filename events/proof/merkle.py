"""RFC 6962 Merkle trees, over a stream of leaves, in memory that grows with the logarithm of their number."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import chain


def leaf_hash(data: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + data).digest()


def _node(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


class Tree:
    def __init__(self, size: int = 0, peaks: Iterable[bytes] = ()) -> None:
        self.size, self.peaks = size, list(peaks)
        """The roots of its complete subtrees, the largest first."""

    def add(self, data: bytes) -> None:
        self.add_subtree(leaf_hash(data), 1)

    def add_subtree(self, peak: bytes, leaves: int) -> None:
        full = self.size // leaves
        while full & 1:
            peak, full = _node(self.peaks.pop(), peak), full >> 1
        self.peaks.append(peak)
        self.size += leaves

    def subtrees(self) -> list[tuple[bytes, int]]:
        """Each peak, with its number of leaves."""
        sizes = [1 << bit for bit in reversed(range(self.size.bit_length())) if self.size >> bit & 1]
        return list(zip(self.peaks, sizes, strict=True))

    def root(self) -> bytes:
        root, *peaks = self.peaks[::-1] or [hashlib.sha256().digest()]
        for peak in peaks:
            root = _node(peak, root)
        return root


def inclusion_path(leaves: Iterable[bytes], index: int, before: Tree | None = None) -> list[bytes]:
    """A leaf's siblings, lowest first. The highest bit in which another's position differs is its level.

    `before` stands for earlier leaves that are gone.
    """
    levels: dict[int, Tree] = {}
    position = 0
    for peak, size in chain(before.subtrees() if before else (), ((leaf_hash(data), 1) for data in leaves)):
        if position != index:
            levels.setdefault((position ^ index).bit_length(), Tree()).add_subtree(peak, size)
        position += size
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
