"""All read models in one SQLite file, with the position in `receipts` that they have reached.

Delivery is at least once, so only a receipt that extends its board's head is folded: a repeat drops out,
one past a hole waits to come again, and a fork or a forgery halts that board.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import orjson

from scorekeeper.events import sqlite_files
from scorekeeper.events.errors import BadInput
from scorekeeper.events.log.interface import Position, Record
from scorekeeper.events.model import sha256
from scorekeeper.events.proof.signing import Head, PublicKey, Trust
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections import board, chains, history, scores, search, timeline
from scorekeeper.projections.board import Board

_FOLDS = (history.fold, timeline.fold, search.fold, scores.fold)
"""Each is given the connection, the receipt's row in `turns`, the receipt and its bytes."""
_SCHEMA = (
    board.SCHEMA
    + history.SCHEMA
    + chains.SCHEMA
    + timeline.SCHEMA
    + search.SCHEMA
    + scores.SCHEMA
    + """
CREATE TABLE heads (board TEXT PRIMARY KEY, sequence INTEGER, hash TEXT, key_id TEXT) WITHOUT ROWID;
CREATE TABLE halts (board TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE positions (partition INTEGER PRIMARY KEY, next INTEGER NOT NULL);
CREATE TABLE vouched_keys (key TEXT PRIMARY KEY) WITHOUT ROWID
"""
)
_BATCH_RECEIPTS = 1000


class ReadModels:
    """`source` names the log that they follow. With another log, or another layout, they start afresh.

    With no trusted key, receipts are held to their hash chain alone. Where the log holds each receipt
    once and in order, `holes_refill` is false, and a hole halts its board too.
    """

    def __init__(self, path: Path | str, source: str, trust: Trust | None = None, *, holes_refill: bool = True) -> None:
        self._path, self._trust, self._holes_refill = path, trust or Trust(), holes_refill
        self._stamp = zlib.crc32((_SCHEMA + source).encode()) >> 1
        self._moved: dict[str, Head] = {}
        self.db = sqlite_files.connect_to_cache(path)
        self.history, self.chains = history.History(self.db), chains.Chains(self.db)
        if not self._current():
            with self.writing():
                if not self._current():
                    self.clear()

    def _current(self) -> bool:
        with sqlite_files.reported(self._path):
            return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == self._stamp)

    def board(self, name: str) -> Board:
        return Board(self.db, name)

    def heads(self) -> dict[str, Head]:
        return {row[0]: Head(*row[1:]) for row in self.db.execute("SELECT * FROM heads")}

    def head(self, name: str) -> Head:
        if name in self._moved:
            return self._moved[name]
        row = self.db.execute("SELECT sequence, hash, key_id FROM heads WHERE board = ?", (name,)).fetchone()
        return Head(*row or ())

    def last_row(self) -> int:
        """Receipts are numbered in the order in which they were folded here."""
        return int(self.db.execute("SELECT coalesce(max(id), 0) FROM receipts").fetchone()[0])

    def halts(self) -> dict[str, str]:
        """The halted boards, each with the reason."""
        return dict(self.db.execute("SELECT board, reason FROM halts"))

    def position(self) -> Position:
        return dict(self.db.execute("SELECT partition, next FROM positions"))

    def boards_holding(self, commitment_id: str) -> list[str]:
        rows = self.db.execute("SELECT board FROM commitments WHERE id = ?", (commitment_id,))
        return [name for (name,) in rows]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Rows, heads and position change together or not at all. The methods below need it."""
        try:
            with sqlite_files.transaction(self.db, self._path):
                yield
                for name, head in self._moved.items():
                    self.db.execute("INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?)", (name, *head))
        finally:
            self._moved.clear()

    def clear(self) -> None:
        query = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for (table,) in self.db.execute(query).fetchall():
            self.db.execute(f'DROP TABLE IF EXISTS "{table}"')
        sqlite_files.create(self.db, _SCHEMA)
        self.db.execute(f"PRAGMA user_version = {self._stamp}")
        self._moved.clear()

    def fold(self, receipt: Receipt, stored: bytes) -> None:
        """Take in a receipt that is known to extend its board's head."""
        row = self.board(receipt.board).fold(receipt)
        for fold in _FOLDS:
            fold(self.db, row, receipt, stored)
        if receipt.next_key:
            self.db.execute("INSERT OR IGNORE INTO vouched_keys VALUES (?)", (receipt.next_key,))
        self._moved[receipt.board] = Head.after(receipt, stored)

    def advance(self, position: Position) -> None:
        query = "INSERT INTO positions VALUES (?1, ?2) ON CONFLICT DO UPDATE SET next = max(next, ?2)"
        self.db.executemany(query, position.items())

    def follow(self, records: Iterable[Record]) -> int:
        """Take in records of the receipts topic, and say how many were folded."""
        folded, stream = 0, iter(records)
        while batch := list(islice(stream, _BATCH_RECEIPTS)):
            halted = set(self.halts())
            for record, receipt, fault in self._screen(batch):
                if record.board in halted:
                    continue
                if receipt is None or (fault := fault or self._misfit(receipt, record.value)):
                    halted.add(record.board)
                    reason = f"the record at offset {record.offset} of the receipts topic is bad: {fault}"
                    self.db.execute("INSERT INTO halts VALUES (?, ?)", (record.board, reason))
                elif receipt.sequence == self.head(receipt.board).sequence + 1:
                    self.fold(receipt, record.value)
                    folded += 1
            self.advance({record.partition: record.offset + 1 for record in batch})
        return folded

    def _misfit(self, receipt: Receipt, stored: bytes) -> str | None:
        head = self.head(receipt.board)
        if receipt.sequence <= head.sequence:
            same = self.history.stored_at(receipt.board, receipt.sequence) == stored
            return None if same else f"two different receipts have sequence {receipt.sequence}"
        if receipt.sequence > head.sequence + 1:
            return None if self._holes_refill else f"the receipt with sequence {head.sequence + 1} is missing"
        if receipt.previous_hash != head.hash or head.key_id not in (None, receipt.key_id):
            return f"receipt {receipt.receipt_id} does not extend the chain at sequence {head.sequence}"
        return None

    def _screen(self, batch: Sequence[Record]) -> list[tuple[Record, Receipt | None, str | None]]:
        """Decode and authenticate, from the end: a good signature vouches for every hash that leads to it."""
        self._learn_keys(batch)
        screened: list[tuple[Record, Receipt | None, str | None]] = []
        vouched: set[str | None] = set()
        for record in reversed(batch):
            try:
                receipt = decode(Receipt, record.value)
            except BadInput as error:
                screened.append((record, None, str(error)))
                continue
            settled = not self._trust.keys or sha256(record.value) in vouched
            fault = None if settled else self._trust.fault(orjson.loads(record.value))
            if fault is None:
                vouched.add(receipt.previous_hash)
            screened.append((record, receipt, fault))
        return screened[::-1]

    def _learn_keys(self, batch: Sequence[Record]) -> None:
        if not self._trust.keys:
            return
        for (key,) in self.db.execute("SELECT key FROM vouched_keys"):
            self._trust.add(PublicKey.parse(key))
        for record in batch:
            if b'"next_key":"' in record.value:
                self._trust.learn(record.value)

    def close(self) -> None:
        self.db.close()
