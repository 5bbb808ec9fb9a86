"""Signed checkpoints and inclusion proofs, in the C2SP formats tlog-checkpoint and tlog-proof.

Each board is a log whose leaves are its receipts as stored. A checkpoint shows a cut tail only if it was
kept where the log's writer cannot reach it.
"""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from scorekeeper.events.errors import BrokenChain
from scorekeeper.events.proof.merkle import root_from_path
from scorekeeper.events.proof.signing import PrivateKey, PublicKey, Trust

PROOF_HEADER = "c2sp.org/tlog-proof@v1"
_ORIGIN = "scorekeeper/"
_ED25519 = b"\x01"


class Checkpoint(NamedTuple):
    board: str
    size: int
    root: bytes

    def signed(self, key: PrivateKey) -> str:
        origin = _ORIGIN + quote(self.board, safe="")
        body = f"{origin}\n{self.size}\n{b64encode(self.root).decode()}\n"
        signature = _key_hash(origin, key.public) + key.sign(body.encode())
        return f"{body}\n— {origin} {b64encode(signature).decode()}\n"


def read_checkpoint(note: str, trust: Trust | None) -> Checkpoint:
    """With no `trust`, it is only parsed."""
    body, _, signatures = note.lstrip("\ufeff").replace("\r\n", "\n").partition("\n\n")
    try:
        origin, size, root = body.split("\n")[:3]
        found = Checkpoint(unquote(origin.removeprefix(_ORIGIN)), int(size), b64decode(root, validate=True))
        given = [b64decode(line.split()[-1]) for line in signatures.splitlines() if line.strip()]
    except ValueError:
        raise BrokenChain("it is not a checkpoint") from None
    if trust and not any(
        each[:4] == _key_hash(origin, key) and key.signed(f"{body}\n".encode(), each[4:])
        for each in given
        for key in trust.keys.values()
    ):
        raise BrokenChain(f"the checkpoint of board {found.board!r} is not signed by a trusted key")
    return found


def write_proof(stored: bytes, index: int, path: Sequence[bytes], checkpoint: str) -> str:
    hashes = "".join(b64encode(each).decode() + "\n" for each in path)
    return f"{PROOF_HEADER}\nextra {b64encode(stored).decode()}\nindex {index}\n{hashes}\n{checkpoint}"


def read_proof(proof: str, trust: Trust) -> tuple[bytes, Checkpoint]:
    """The receipt that it proves, and the checkpoint that holds it."""
    head, _, note = proof.replace("\r\n", "\n").partition("\n\n")
    checkpoint = read_checkpoint(note, trust)
    try:
        _, extra, index, *hashes = head.split("\n")
        stored = b64decode(extra.removeprefix("extra "), validate=True)
        root = root_from_path(
            stored, int(index.removeprefix("index ")), checkpoint.size, [b64decode(each) for each in hashes]
        )
    except ValueError:
        raise BrokenChain("it is not an inclusion proof") from None
    if root != checkpoint.root:
        raise BrokenChain("the receipt in this proof is not in its checkpoint")
    return stored, checkpoint


def _key_hash(name: str, key: PublicKey) -> bytes:
    return hashlib.sha256(name.encode() + b"\n" + _ED25519 + key.raw).digest()[:4]
