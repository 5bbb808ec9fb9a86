"""Which names an actor has met in its tool calls, without keeping the names.

A name is a 16-bit hash, and an actor's set is a bitmap of 8 KiB. A receipt lists only the hashes that are new to its
actor. Two names may share a hash, so the set can be wrong in one way only: it may hold a name that was never met.
"""

import base64
import struct
import zlib
from collections.abc import Collection, Iterable

EMPTY = bytes(2**16 // 8)


def hashes(names: Iterable[bytes]) -> set[int]:
    return {each & 0xFFFF for each in map(zlib.crc32, names)}


def pack(found: Collection[int]) -> str:
    return base64.b64encode(struct.pack(f">{len(found)}H", *sorted(found))).decode()


def unpack(packed: str) -> tuple[int, ...]:
    data = base64.b64decode(packed)
    return struct.unpack(f">{len(data) // 2}H", data)


def missing(bitmap: bytes, wanted: Iterable[int]) -> list[int]:
    return [each for each in wanted if not bitmap[each >> 3] >> (each & 7) & 1]


def added(bitmap: bytes, packed: str) -> bytes:
    bits = bytearray(bitmap)
    for each in unpack(packed):
        bits[each >> 3] |= 1 << (each & 7)
    return bytes(bits)
