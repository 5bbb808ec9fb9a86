"""A key for each board, so that records which Kafka cannot remove can be made unreadable.

FOLDER/<hash of the board>/<generation>.key, or .destroyed. A generation is 0, or the sequence of the erasure that
began it. No key is kept in memory: every use reads its file, so destroying that reaches all processes at once.
"""

import hashlib
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.stages import Header, Verdict
from scorekeeper.events.wire import kafka_headers

_MARK = b"\x00sk1"
_PREFIX = struct.Struct(">4s16sQ12s")
"""The mark, the board's hash, the generation and the nonce. AES-256-GCM's output follows, and covers these too."""
_KEY_BYTES = 32
_PRIVATE_HEADERS = ("ce_subject", "ce_traceparent", "content-type")

Headers = list[tuple[str, bytes]]


class Opened(NamedTuple):
    value: bytes
    generation: int | None = None
    """None if it was not encrypted."""


class BoardKeys:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def seal_event(self, event: Header, value: bytes, generation: int | None = None) -> tuple[bytes, Headers] | None:
        """None if the key is destroyed. The record of an erasure begins a generation, and is itself never encrypted."""
        if isinstance(event, Verdict) and event.erases:
            with self._reported():
                self._create(self._place(event.board), event.sequence)
            return value, kafka_headers(event)
        sealed = self.seal(event.board, value, event.sequence if isinstance(event, Verdict) else generation)
        headers = [each for each in kafka_headers(event) if each[0] not in _PRIVATE_HEADERS]
        return (sealed, [*headers, ("content-type", b"application/octet-stream")]) if sealed else None

    def seal(self, board: str, value: bytes, up_to: int | None = None) -> bytes | None:
        """With the board's latest key, or the latest `up_to` a sequence. None if that is destroyed."""
        place, generation = self._place(board), self.generation(board, up_to)
        with self._reported():
            if generation == 0:
                self._create(place, 0)
            key = self._key(place, generation)
        prefix = _PREFIX.pack(_MARK, bytes.fromhex(place.name), generation, nonce := os.urandom(12))
        return key and prefix + AESGCM(key).encrypt(nonce, value, prefix)

    def open(self, stored: bytes) -> Opened | None:
        """None if it is erased. What is not encrypted, or does not decrypt, is left for its reader to judge."""
        if not stored.startswith(_MARK) or len(stored) < _PREFIX.size:
            return Opened(stored)
        _, board, generation, nonce = _PREFIX.unpack(prefix := stored[: _PREFIX.size])
        with self._reported():
            key = self._key(self.folder / board.hex(), generation)
        try:
            return Opened(AESGCM(key).decrypt(nonce, stored[_PREFIX.size :], prefix), generation) if key else None
        except InvalidTag:
            return Opened(stored)

    def generation(self, board: str, up_to: int | None = None) -> int:
        return max((each for each, _ in self._files(board) if up_to is None or each <= up_to), default=0)

    def earlier(self, board: str, sequence: int) -> list[Path]:
        """The files that still hold a key from before that erasure."""
        with self._reported():
            return [path for each, path in self._files(board) if each < sequence and _size(path)]

    def destroy(self, board: str, sequence: int) -> None:
        """An empty file stays for each, by which a destroyed key is told from a lost one."""
        for path in self.earlier(board, sequence):
            with self._reported(), suppress(FileNotFoundError):  # Another notary is at it.
                with path.rename(path.with_suffix(".destroyed")).open("r+b", buffering=0) as file:
                    file.write(bytes(_KEY_BYTES))
                    os.fsync(file.fileno())
                    file.truncate(0)
                _sync(path.parent)

    def _place(self, board: str) -> Path:
        return self.folder / hashlib.sha256(board.encode()).hexdigest()[:32]

    def _files(self, board: str) -> list[tuple[int, Path]]:
        with self._reported(), suppress(FileNotFoundError):
            return [(int(each.stem), each) for each in self._place(board).iterdir() if each.stem.isdecimal()]
        return []

    def _key(self, place: Path, generation: int) -> bytes | None:
        path, key = place / f"{generation}.key", b""
        with suppress(FileNotFoundError):
            key = path.read_bytes()
        if path.with_suffix(".destroyed").exists():
            return None
        if len(key) != _KEY_BYTES:
            raise Unavailable(
                f"the board key {path} is missing or damaged. Restore it, or give up its records by creating "
                f"{generation}.destroyed beside it"
            )
        return key

    def _create(self, place: Path, generation: int) -> None:
        """Durable before anything is encrypted with it. Of several processes, all end up with the same key."""
        path = place / f"{generation}.key"
        if path.exists() or path.with_suffix(".destroyed").exists():
            return
        place.mkdir(exist_ok=True)  # Never its parent, which may be a volume that is not mounted.
        draft = place / f"draft-{os.urandom(6).hex()}"
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o660), "wb", buffering=0) as file:
                file.write(os.urandom(_KEY_BYTES))
                os.fsync(file.fileno())
            with suppress(FileExistsError):
                os.link(draft, path)
        finally:
            draft.unlink(missing_ok=True)
        _sync(place)
        _sync(self.folder)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unavailable(f"cannot use the board keys in {self.folder}: {error.strerror}") from None


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # It has just been renamed, and is not overwritten yet.
        return _KEY_BYTES


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
