"""The log in one SQLite file: durable before it acknowledges, and safe under many processes at once."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.events import sqlite_files
from scorekeeper.events.errors import StaleHead, UnknownVersion
from scorekeeper.events.log.interface import Admission, DeadLetter, Position, Record, admissions
from scorekeeper.events.proof.chain import Fit, Head, Seal
from scorekeeper.events.stages import Header, Receipt
from scorekeeper.events.wire import Topic

FORMAT = 1
_PAGE_RECORDS = 200
_SCHEMA = """
CREATE TABLE records (
    position INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, board TEXT NOT NULL,
    receipt_id TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (receipt_id, topic));
CREATE INDEX records_by_topic ON records (topic, position);
CREATE TABLE pending (position INTEGER PRIMARY KEY);
CREATE TABLE dead_letters (id TEXT PRIMARY KEY, letter TEXT NOT NULL);
CREATE TABLE identity (id TEXT NOT NULL)
"""
_RECORD = "0, position, board, CAST(value AS BLOB)"


_BOARD_INDEX = "CREATE INDEX IF NOT EXISTS records_by_board ON records (board, topic, position)"
"""Logs that release 0.1 made lack it. An index is no change of format."""


class SqliteLog:
    """One partition, in which each topic holds an event once."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self._path = path
        self._db = sqlite_files.connect_to_read(path) if read_only else sqlite_files.connect(path, durable=True)
        if self._format() == 0:
            self._create()
        if self._format() != FORMAT:
            raise UnknownVersion(f"{path} has format {self._format()}; upgrade scorekeeper-fleet to open it")
        with sqlite_files.reported(path):
            self.identity: str = self._db.execute("SELECT id FROM identity").fetchone()[0]
            if not read_only:
                self._db.execute(_BOARD_INDEX)

    def _format(self) -> int:
        with sqlite_files.reported(self._path):
            return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _create(self) -> None:
        with sqlite_files.transaction(self._db, self._path):
            if self._format() == 0:
                sqlite_files.create(self._db, _SCHEMA)
                self._db.execute("INSERT INTO identity VALUES (?)", (uuid.uuid4().hex,))
                self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def append(self, topic: Topic, events: Sequence[tuple[Header, bytes]]) -> None:
        with sqlite_files.transaction(self._db, self._path):
            self._insert(topic, events)

    def extend(self, receipts: Sequence[tuple[Receipt, bytes]]) -> tuple[int, int]:
        """Append receipts, each of which must extend its board's chain as it stands in this very transaction.

        That is all that keeps two signers from forking a board. Returns where the topic ended before, and ends now.
        """
        with sqlite_files.transaction(self._db, self._path):
            heads: dict[str, Head] = {}
            for receipt, stored in receipts:
                head = heads.get(receipt.board) or self._head(receipt.board)
                if head.fit(receipt.seal) is not Fit.EXTENDS:
                    raise StaleHead(receipt.board, head.misfit(receipt.seal))
                heads[receipt.board] = Head.after(receipt.seal, stored)
            before = self.end(Topic.RECEIPTS)
            self._insert(Topic.RECEIPTS, receipts)
            for receipt in (each for each, _ in receipts if each.erases):
                self._erase(receipt)
            return before, self.end(Topic.RECEIPTS)

    def _erase(self, record: Receipt) -> None:
        """In the transaction that stores its record, so that no crash leaves one without the other."""
        for topic in (Topic.TURNS, Topic.RECEIPTS):
            self._db.execute(
                "DELETE FROM records WHERE board = ?1 AND topic = ?2 "
                "AND position < (SELECT position FROM records WHERE receipt_id = ?3 AND topic = ?2) "
                "AND CASE WHEN json_valid(value) THEN json_extract(value, '$.erased') END IS NULL",
                (record.board, topic.value, record.receipt_id),
            )

    def _head(self, board: str) -> Head:
        stored = self._last("CAST(value AS BLOB)", Topic.RECEIPTS, board)
        return Head.after(Seal.of(orjson.loads(stored)), stored) if stored else Head()

    def last_receipt_id(self, board: str) -> str | None:
        """The id that the board's latest input has, or will have once it is signed."""
        last: str | None = self._last("receipt_id", Topic.TURNS, board) or self._last(
            "receipt_id", Topic.RECEIPTS, board
        )
        return last

    def _last(self, column: str, topic: Topic, board: str) -> Any:
        query = f"SELECT {column} FROM records WHERE board = ? AND topic = ? ORDER BY position DESC LIMIT 1"
        with sqlite_files.reported(self._path):
            return next((value for (value,) in self._db.execute(query, (board, topic.value)).fetchall()), None)

    def admit(self, turns: Sequence[tuple[Header, bytes]], *, all_or_none: bool) -> list[Admission]:
        """Append the turns that are new, and say what became of each."""
        with sqlite_files.transaction(self._db, self._path):
            outcomes = admissions([entry for entry, _ in turns], self._input_hash, all_or_none=all_or_none)
            self._insert(Topic.TURNS, [t for t, outcome in zip(turns, outcomes, strict=True) if outcome == "new"])
        return outcomes

    def _input_hash(self, entry: Header) -> str | None:
        query = "SELECT value FROM records WHERE receipt_id = ? LIMIT 1"
        row = self._db.execute(query, (entry.receipt_id,)).fetchone()
        return str(orjson.loads(row[0])["input_hash"]) if row else None

    def _insert(self, topic: Topic, events: Sequence[tuple[Header, bytes]]) -> None:
        end = self.end()
        self._db.executemany(
            "INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, CAST(? AS TEXT))",
            [(topic.value, event.board, event.receipt_id, value) for event, value in events],
        )
        if topic is Topic.TURNS:
            self._db.execute("INSERT INTO pending SELECT position FROM records WHERE position >= ?", (end,))
        elif topic is Topic.RECEIPTS:
            self._db.executemany(
                "DELETE FROM pending WHERE position = "
                "(SELECT position FROM records WHERE receipt_id = ? AND topic = 'turns')",
                [(event.receipt_id,) for event, _ in events],
            )

    def end(self, topic: Topic | None = None) -> int:
        """The offset after a topic's last record, or else the next offset, which no removal lowers."""
        with sqlite_files.reported(self._path):
            if topic is None:
                last = self._db.execute("SELECT max(seq) FROM sqlite_sequence")
            else:
                last = self._db.execute("SELECT max(position) FROM records WHERE topic = ?", (topic.value,))
            return int(last.fetchone()[0] or -1) + 1

    def pending(self, limit: int, skipping: Collection[str] = ()) -> list[Record]:
        """The oldest turns that have no receipt yet, but for those of the boards in `skipping`."""
        with sqlite_files.reported(self._path):
            rows = self._db.execute(
                f"SELECT {_RECORD} FROM pending CROSS JOIN records USING (position) "
                "WHERE board NOT IN (SELECT value FROM json_each(?)) ORDER BY pending.position LIMIT ?",
                (orjson.dumps(list(skipping)).decode(), limit),
            )
            return [Record(*row) for row in rows]

    def pending_of_shortest_queues(self, limit: int, skipping: Collection[str], few: int) -> list[Record]:
        """As `pending`, but only of the boards that have the fewest waiting. Any number up to `few` counts alike."""
        with sqlite_files.reported(self._path):
            rows = self._db.execute(
                "WITH queued AS (SELECT position, max(count(*) OVER (PARTITION BY board), ?) AS length "
                "FROM pending CROSS JOIN records USING (position) WHERE board NOT IN (SELECT value FROM json_each(?))) "
                f"SELECT {_RECORD} FROM records WHERE position IN (SELECT position FROM queued "
                "WHERE length = (SELECT min(length) FROM queued) ORDER BY position LIMIT ?) ORDER BY position",
                (few, orjson.dumps(list(skipping)).decode(), limit),
            )
            return [Record(*row) for row in rows.fetchall()]

    def backlog(self) -> int:
        with sqlite_files.reported(self._path):
            return int(self._db.execute("SELECT count(*) FROM pending").fetchone()[0])

    def read(self, topic: Topic, start: Position | None = None, board: str | None = None) -> Iterator[Record]:
        offset, end = (start or {}).get(0, 0), self.end()
        # Page by page: an open cursor would pin a snapshot, and the caller could not append meanwhile.
        while offset < end:
            with sqlite_files.reported(self._path):
                page = self._db.execute(
                    f"SELECT {_RECORD} FROM records WHERE topic = ?1 AND position >= ?2 AND position < ?3 "
                    f"{'' if board is None else 'AND board = ?4'} ORDER BY position LIMIT ?5",
                    (topic.value, offset, end, board, _PAGE_RECORDS),
                ).fetchall()
            yield from map(Record._make, page)
            offset = page[-1][1] + 1 if len(page) == _PAGE_RECORDS else end

    def add_dead_letters(self, letters: Sequence[DeadLetter]) -> None:
        rows = [(letter.id, letter.model_dump_json()) for letter in letters]
        with sqlite_files.transaction(self._db, self._path):
            self._db.executemany("INSERT OR REPLACE INTO dead_letters VALUES (?, ?)", rows)

    def dead_letters(self) -> Iterator[DeadLetter]:
        with sqlite_files.reported(self._path):
            rows = self._db.execute("SELECT letter FROM dead_letters ORDER BY rowid").fetchall()
        return (DeadLetter.model_validate_json(letter) for (letter,) in rows)

    def count_dead_letters(self) -> int:
        with sqlite_files.reported(self._path):
            return int(self._db.execute("SELECT count(*) FROM dead_letters").fetchone()[0])

    def clear_dead_letters(self, ids: Sequence[str]) -> None:
        with sqlite_files.transaction(self._db, self._path):
            self._db.executemany("DELETE FROM dead_letters WHERE id = ?", [(each,) for each in ids])

    def compact(self) -> None:
        sqlite_files.compact(self._db, self._path)

    def is_erasing(self, board: str, sequence: int) -> bool:
        return False

    def remains(self, board: str) -> list[str]:
        return []

    def close(self) -> None:
        self._db.close()
