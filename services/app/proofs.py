"""Proving a history: verifying receipts, and making the checkpoints, proofs and bundles that outsiders can check."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.events.errors import BadInput, BrokenChain, NotFound
from scorekeeper.events.inputs import KeyRotation
from scorekeeper.events.model import canonical
from scorekeeper.events.proof.checkpoints import PROOF_HEADER, Checkpoint, read_checkpoint, read_proof, write_proof
from scorekeeper.events.proof.erased import erased_by, tree_of
from scorekeeper.events.proof.merkle import Tree, inclusion_path
from scorekeeper.events.proof.signing import PublicKey, Trust
from scorekeeper.events.proof.verification import Fault, Verifier
from scorekeeper.events.turn import Caller
from scorekeeper.services.app.service import OPERATOR, BoardService
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.door.text_files import open_text

_ABOUT_AN_ERASURE = ("board", "receipt_id", "agent", "credential", "recorded_at")
_BUNDLE_NOTE = """To check this bundle, get the public key from its owner by some other way, and run:

    scorekeeper verify BUNDLE --key KEY

receipts.jsonl holds the signed receipts, and checkpoints/ says where each board ended.
"""


@dataclass
class Outcome:
    receipts: int = 0
    boards: int = 0
    fault: Fault | None = None
    line: int | None = None
    """Where the fault is, among the receipts read."""
    anchored: list[str] = field(default_factory=list)
    """The boards whose end a checkpoint vouches for."""
    erasures: list[dict[str, Any]] = field(default_factory=list)
    """Who erased which board, and when, with the size and the root hash of what was removed."""


def verify(
    stream: Iterable[bytes],
    trust: Trust,
    notes: Sequence[str] = (),
    *,
    known: dict[str, int] | None = None,
    at_least_once: bool = False,
) -> Outcome:
    """`notes` are checkpoints, and `known` the sequence that each board is otherwise known to have reached."""
    verifier = Verifier(trust, at_least_once=at_least_once)
    checkpoints = [read_checkpoint(note, None) for note in notes]
    trees, roots = {each.board: Tree() for each in checkpoints}, set[Checkpoint]()
    sizes, erasures = {each[:2] for each in checkpoints}, list[dict[str, Any]]()
    erased_sizes: dict[str, int] = {}

    def note_root(board: str) -> None:
        if (board, trees[board].size) in sizes:
            roots.add(Checkpoint(board, trees[board].size, trees[board].root()))

    for line, stored in enumerate(map(bytes.strip, stream), 1):
        before = verifier.count
        if stored and (fault := verifier.check(stored)):
            return Outcome(verifier.count, len(verifier.heads), fault, line)
        if verifier.count == before or not (trees or b'"erased"' in stored):
            continue
        board = (receipt := orjson.loads(stored))["board"]
        if erased := erased_by(stored := canonical(receipt)):
            erasures.append({name: receipt[name] for name in _ABOUT_AN_ERASURE} | receipt["erased"])
            del erasures[-1]["peaks"]
            erased_sizes[board] = erased.size
        if board in trees:
            trees[board] = erased or trees[board]
            note_root(board)
            trees[board].add(stored)
            note_root(board)
    for note in notes:  # Only now: a rotation in the stream may have vouched for the key that signed it.
        read_checkpoint(note, trust)
    expected = [known or {}, *({each.board: each.size} for each in checkpoints)]
    fault = next(filter(None, map(verifier.finish, expected)), None)
    # One from the middle of what was erased can no longer be compared with anything.
    compared = {each[:2] for each in roots}
    checkpoints = [each for each in checkpoints if each[:2] in compared or each.size > erased_sizes.get(each.board, 0)]
    rewritten = (
        Fault("the receipts up to here are not those in the checkpoint", None, each.board, each.size)
        for each in checkpoints
        if each not in roots
    )
    anchored = sorted({each.board for each in checkpoints})
    return Outcome(verifier.count, len(verifier.heads), fault or next(rewritten, None), None, anchored, erasures)


def verify_file(path: Path, trust: Trust, notes: Sequence[str] = ()) -> Outcome:
    """Receipts as JSONL, a bundle, or an inclusion proof."""
    if path.is_file() and zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as bundle, bundle.open("receipts.jsonl") as receipts:
                own = [bundle.read(name).decode() for name in bundle.namelist() if name.startswith("checkpoints/")]
                return verify(receipts, trust, [*notes, *own])
        except (KeyError, ValueError, zipfile.BadZipFile) as error:
            raise BrokenChain(f"{path} is not a whole evidence bundle: {error}") from None
    with open_text(path) as text:
        first = text.readline().lstrip("\ufeff")
        if first.strip() == PROOF_HEADER:
            stored, _ = read_proof(first + text.read(), trust)
            reason = trust.fault(orjson.loads(stored))
            return Outcome(1, 1, Fault(reason) if reason else None)
        return verify((line.encode() for part in ([first], text) for line in part), trust, notes)


def checkpoint(service: BoardService, board: str, size: int | None = None) -> str:
    head = service.views.head(board)
    if not head.sequence:
        raise NotFound(f"board {board!r} has no receipts")
    tree = tree_of(_leaves(service, board, size or head.sequence))
    return Checkpoint(board, tree.size, tree.root()).signed(Keyring(service.settings).private_key(head.key_id))


def prove(service: BoardService, receipt_id: str) -> str:
    receipt = service.views.history.receipt(receipt_id)
    size, index = service.views.head(receipt.board).sequence, receipt.sequence - 1
    if receipt.sequence < (first := service.views.erasures.latest(receipt.board).sequence):
        raise BadInput(f"board {receipt.board!r} was erased again after {receipt_id}, so no proof holds it")
    before = erased_by(service.views.history.stored_at(receipt.board, first) or b"")
    path = inclusion_path(_leaves(service, receipt.board, size, first), index, before)
    return write_proof(
        service.views.history.stored(receipt_id) or b"", index, path, checkpoint(service, receipt.board, size)
    )


def write_bundle(service: BoardService, boards: Sequence[str], path: Path) -> None:
    sizes = {board: service.views.head(board).sequence for board in boards}
    notes = [checkpoint(service, board, size) for board, size in sizes.items()]
    if not notes:
        raise BadInput("there are no receipts to put in a bundle")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("README.txt", _BUNDLE_NOTE)
        for number, note in enumerate(notes, 1):
            bundle.writestr(f"checkpoints/{number}.txt", note)
        with bundle.open("receipts.jsonl", "w", force_zip64=True) as receipts:
            for board, size in sizes.items():
                receipts.writelines(stored + b"\n" for stored in _leaves(service, board, size))


def rotate_key(service: BoardService) -> PublicKey:
    """Each board's last receipt under the old key names the new one."""
    key = Keyring(service.settings).replace_signing_key()
    service.catch_up()
    rotation = KeyRotation(public_key=key.raw.hex())
    service.receipts(
        [service.send(Caller(board=name, agent=OPERATOR), rotation, "operator") for name in service.views.heads()]
    )
    return key


def _leaves(service: BoardService, board: str, size: int, first: int = 1) -> Iterator[bytes]:
    return (stored for sequence, stored in service.views.history.stream(board, first - 1) if sequence <= size)
