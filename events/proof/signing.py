"""Ed25519 over canonical bytes, and one hash chain for each board."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Self

import orjson
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from scorekeeper.events.model import canonical


class PublicKey:
    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        self.id = "ed25519:" + hashlib.sha256(raw).hexdigest()[:16]
        self._key = Ed25519PublicKey.from_public_bytes(raw)

    @classmethod
    def parse(cls, text: str) -> Self:
        """From PEM, or from 64 hex digits."""
        text = text.lstrip("\ufeff").strip()
        try:
            if not text.startswith("-----"):
                return cls(bytes.fromhex(text))
            key = serialization.load_pem_public_key(text.encode())
            if isinstance(key, Ed25519PublicKey):
                return cls(key.public_bytes_raw())
        except (ValueError, UnsupportedAlgorithm):
            pass
        raise ValueError("not an Ed25519 public key in PEM or hex")

    def pem(self) -> str:
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        return self._key.public_bytes(serialization.Encoding.PEM, form).decode()

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            self._key.verify(signature, message)
        except InvalidSignature:
            return False
        return True


class PrivateKey:
    def __init__(self, key: Ed25519PrivateKey | None = None) -> None:
        self._key = key or Ed25519PrivateKey.generate()
        self.public = PublicKey(self._key.public_key().public_bytes_raw())

    @classmethod
    def parse(cls, pem: str) -> Self:
        try:
            key = serialization.load_pem_private_key(pem.encode(), password=None)
            if isinstance(key, Ed25519PrivateKey):
                return cls(key)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            pass
        raise ValueError("not an unencrypted Ed25519 private key in PEM")

    def pem(self) -> str:
        return self._key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message)


def signature_of(document: Mapping[str, Any], key: PrivateKey) -> str:
    return base64.b64encode(key.sign(canonical(document))).decode()


class Trust:
    """The public keys that receipts are checked against. `load` is asked again for a key not yet known."""

    def __init__(self, load: Callable[[], Iterable[PublicKey]] = tuple) -> None:
        self._load = load
        self.keys = {key.id: key for key in load()}

    def add(self, key: PublicKey) -> None:
        self.keys[key.id] = key

    def knows(self, key_id: str) -> bool:
        if key_id not in self.keys:
            self.keys |= {key.id: key for key in self._load()}
        return key_id in self.keys

    def learn(self, stored: bytes) -> None:
        """Trust the key that a receipt hands over to, if a trusted key signed that receipt."""
        with suppress(ValueError):
            document = orjson.loads(stored)
            if isinstance(document, dict) and self.fault(document) is None and document["next_key"]:
                self.add(PublicKey.parse(document["next_key"]))

    def fault(self, document: Mapping[str, Any]) -> str | None:
        """Why this is not a receipt that a trusted key signed. Every field counts, known to us or not."""
        key_id, spelled = document.get("key_id"), document.get("signature")
        if not (isinstance(key_id, str) and self.knows(key_id)):
            return f"it names the key {str(key_id)[:40]!r}, which is not trusted"
        try:
            signature = base64.b64decode(str(spelled), validate=True)
        except ValueError:
            signature = b""
        message = canonical({name: value for name, value in document.items() if name != "signature"})
        # Base64 has spare bits, so one signature has several spellings; only ours is the receipt as signed.
        if base64.b64encode(signature).decode() != spelled or not self.keys[key_id].signed(message, signature):
            return "its signature does not match its content"
        return None
