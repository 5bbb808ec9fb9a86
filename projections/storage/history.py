"""Every receipt as it was signed, and each actor's findings."""

from collections.abc import Iterator
from typing import AnyStr

import orjson

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.stages import FINDINGS, Op, Receipt, Ruling
from scorekeeper.events.wire import decode
from scorekeeper.projections.storage.database import Database
from scorekeeper.projections.storage.delegations import Delegations

SCHEMA = """
CREATE TABLE IF NOT EXISTS receipts (id INTEGER PRIMARY KEY, stored BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS findings (
    board TEXT, agent TEXT, session TEXT, sequence INTEGER, op TEXT, against TEXT,
    PRIMARY KEY (board, agent, session, sequence, op, against)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS findings_by_commitment ON findings (board, agent, session, against, op, sequence);
CREATE TABLE IF NOT EXISTS last_words (
    board TEXT, sequence INTEGER, last_word INTEGER NOT NULL, PRIMARY KEY (board, sequence)) WITHOUT ROWID;
"""
_PAGE_RECEIPTS = 500


def fold(db: Database, row: int, receipt: Receipt, stored: bytes) -> None:
    db.execute("INSERT INTO receipts VALUES (?, ?)", (row, stored))
    for ruling in receipt.rulings:
        if ruling.op in FINDINGS:
            found = (receipt.board, *receipt.actor, receipt.sequence, ruling.op.value)
            rows = [(*found, against) for against in ruling.against or ("",)]
            db.execute_many("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", rows)
    if any(each.op in FINDINGS for each in receipt.rulings):  # Stored, so that a later delegation recounts nothing.
        heard = (receipt.board, receipt.sequence, History(db).last_word(receipt))
        db.execute("INSERT INTO last_words VALUES (?, ?, ?)", heard)


def undamaged(db: Database, stored: AnyStr) -> AnyStr:
    """SQLite does not check the pages that hold the end of a long value."""
    db.parsed(orjson.loads, stored)
    return stored


class History:
    def __init__(self, db: Database) -> None:
        self._db = db

    def stored(self, receipt_id: str) -> bytes | None:
        query = "SELECT stored FROM turns JOIN receipts USING (id) WHERE receipt_id = ?"
        stored: bytes | None = self._db.value(query, (receipt_id,))
        return stored and undamaged(self._db, stored)

    def stored_at(self, board: str, sequence: int) -> bytes | None:
        query = "SELECT stored FROM turns JOIN receipts USING (id) WHERE board = ? AND sequence = ?"
        stored: bytes | None = self._db.value(query, (board, sequence))
        return stored and undamaged(self._db, stored)

    def at(self, board: str, sequence: int) -> Receipt:
        stored = self.stored_at(board, sequence)
        if stored is None:
            if self._db.value("SELECT 1 FROM erasures WHERE board = ? AND sequence > ?", (board, sequence)):
                raise NotFound(f"receipt {sequence} of board {board!r} was erased")
            raise NotFound(f"board {board!r} has no receipt with sequence {sequence}")
        return decode(Receipt, stored)

    def receipt(self, receipt_id: str) -> Receipt:
        stored = self.stored(receipt_id)
        if stored is None:
            raise NotFound(f"no receipt has the id {receipt_id!r}")
        return decode(Receipt, stored)

    def complete(self, prefix: str) -> str:
        """The receipt id that starts with `prefix`, as people copy it from a listing."""
        query = "SELECT receipt_id FROM turns WHERE receipt_id >= ?1 AND receipt_id < ?1 || 'z' LIMIT 2"
        matches = [receipt_id for (receipt_id,) in self._db.execute(query, (prefix,))]
        if not matches:
            raise NotFound(f"no receipt has the id {prefix!r}")
        if len(matches) > 1:
            raise BadInput(f"several receipts start with {prefix!r}; give more of the id")
        return str(matches[0])

    def starting_with(self, prefix: str) -> Receipt:
        return self.receipt(self.complete(prefix))

    def stream(self, board: str | None = None, after: int = 0) -> Iterator[tuple[int, bytes]]:
        """(cursor, stored receipt) in order. The cursor is one board's sequence, or else a local row number."""
        query = "SELECT id, stored FROM receipts WHERE id > ?2 ORDER BY id LIMIT ?3"
        if board is not None:
            query = (
                "SELECT sequence, stored FROM turns JOIN receipts USING (id) "
                "WHERE board = ?1 AND sequence > ?2 ORDER BY sequence LIMIT ?3"
            )
        while page := self._db.execute(query, (board, after, _PAGE_RECEIPTS)):
            yield from ((cursor, undamaged(self._db, stored)) for cursor, stored in page)
            after = page[-1][0]

    def findings(self, board: str, actor: Actor, after_sequence: int = 0, limit: int = 20) -> list[bytes]:
        """The latest receipts that count against an actor, oldest first."""
        rows = self._db.execute(
            "SELECT stored FROM turns JOIN receipts USING (id) WHERE board = ?1 AND sequence IN ("
            "SELECT DISTINCT sequence FROM findings WHERE board = ?1 AND agent = ?2 AND session = ?3 "
            "AND sequence > ?4 ORDER BY sequence DESC LIMIT ?5) ORDER BY sequence",
            (board, *actor, after_sequence, limit),
        )
        return [undamaged(self._db, stored) for (stored,) in rows]

    def first_denial(self, board: str, actor: Actor, commitment_id: str) -> str | None:
        first: str | None = self._db.value(
            "SELECT receipt_id FROM turns WHERE board = ?1 AND sequence = (SELECT sequence FROM findings "
            "WHERE board = ?1 AND agent = ?2 AND session = ?3 AND against = ?4 AND op = ?5 ORDER BY sequence LIMIT 1)",
            (board, *actor, commitment_id, Op.DENY.value),
        )
        return first

    def human_prompt_before(self, board: str, actor: Actor, sequence: int) -> int:
        """The sequence of the human's last prompt to the actor, up to and including that one, or 0."""
        query = (
            "SELECT sequence FROM turns INDEXED BY human_prompts WHERE board = ? AND agent = ? AND session = ? "
            "AND prompt_from IN ('human', 'customer') AND sequence <= ? ORDER BY sequence DESC LIMIT 1"
        )
        return self._db.value(query, (board, *actor, sequence)) or 0

    def last_word(self, receipt: Receipt) -> int:
        """The sequence of the human's last prompt to its actor or a delegator."""
        hearers = (receipt.actor, *Delegations(self._db, receipt.board).delegators(receipt.actor))
        return max(self.human_prompt_before(receipt.board, each, receipt.sequence) for each in hearers)

    def repeat_keys(self, receipt: Receipt, ruling: Ruling) -> list[tuple[str, ...]]:
        """One actor's breaches of one rule, with no human word between them, have one key and are one finding."""
        query = "SELECT last_word FROM last_words WHERE board = ? AND sequence = ?"
        if (last_word := self._db.value(query, (receipt.board, receipt.sequence))) is None:
            last_word = self.last_word(receipt)
        subjects = filter(None, ruling.against or [ruling.commitment_id])
        return [(receipt.board, *receipt.actor, str(last_word), ruling.op.value, each) for each in subjects]

    def findings_in(self, receipt: Receipt) -> list[tuple[Receipt, Ruling]]:
        """Each with the turn that it is about. One on the board of budgets is about a call on another board."""
        found = [each for each in receipt.rulings if each.op in FINDINGS]
        if not (found and receipt.type == "settle" and self.stored(receipt.parent_receipt_id or "")):
            return [(receipt, each) for each in found]
        turn, index = self.receipt(receipt.parent_receipt_id or ""), receipt.passes[0].call
        cited = {"calls": (index,), "quote": "".join(each.shown for each in turn.calls[index : index + 1])}
        return [(turn, each.model_copy(update=cited)) for each in found]

    def with_findings(self, board: str) -> Iterator[Receipt]:
        rows = self._db.execute("SELECT DISTINCT sequence FROM findings WHERE board = ? ORDER BY 1", (board,))
        return (self.at(board, sequence) for (sequence,) in rows)

    def last_row(self) -> int:
        """Receipts are numbered in the order in which they were folded here."""
        return self._db.value("SELECT max(id) FROM receipts") or 0
