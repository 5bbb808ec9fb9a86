"""A worker's state, folded from its own output. It is a cache: delete it, and it is folded again."""

import fcntl
import hashlib
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path

from scorekeeper.events import sqlite_files
from scorekeeper.events.log.interface import Record
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.wire import Topic

_SCHEMA = """
CREATE TABLE IF NOT EXISTS positions (partition INTEGER PRIMARY KEY, next INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS seen (board TEXT, sequence INTEGER, mark BLOB, PRIMARY KEY (board, sequence)) WITHOUT ROWID;
"""
_COMMIT_RECORDS = 5000


def mark_of(verdict: bytes) -> bytes:
    return hashlib.blake2b(verdict, digest_size=8).digest()


class Snapshot:
    """It follows every partition, not just this copy's, so that taking over another's after a rebalance is quick."""

    def __init__(self, folder: Path, log: KafkaLog, topic: Topic, schema: str, fold: Callable[[Record], None]) -> None:
        self._log, self._topic, self._fold = log, topic, fold
        folder.mkdir(parents=True, exist_ok=True)
        self.path = self._claim(folder / f"{topic}-{log.identity[:8]}-{mark_of(schema.encode()).hex()[:8]}")
        self.db = sqlite_files.connect_to_cache(self.path)
        with sqlite_files.transaction(self.db, self.path):
            sqlite_files.create(self.db, _SCHEMA + schema)

    def _claim(self, stem: Path) -> Path:
        """Copies that share a home each take a file of their own, or a frozen one would block the rest."""
        for slot in count():
            self._lock = Path(f"{stem}-{slot}.lock").open("w")  # noqa: SIM115
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._lock.close()
        return Path(f"{stem}-{slot}.db")

    def follow(self) -> None:
        records = self._log.read(self._topic, dict(self.db.execute("SELECT * FROM positions")))
        while batch := list(islice(records, _COMMIT_RECORDS)):
            with sqlite_files.transaction(self.db, self.path):
                for record in batch:
                    self._fold(record)
                self.db.executemany(
                    "INSERT OR REPLACE INTO positions VALUES (?, ?)",
                    {each.partition: each.offset + 1 for each in batch}.items(),
                )

    def wrote(self, partition: int, first: int, last: int) -> None:
        """Its own records need not be read back, if nothing unread lies before them."""
        self.db.execute("INSERT OR IGNORE INTO positions VALUES (?, 0)", (partition,))
        self.db.execute("UPDATE positions SET next = ? WHERE partition = ? AND next = ?", (last + 1, partition, first))

    def note(self, board: str, sequence: int, mark: bytes) -> None:
        self.db.execute("INSERT OR REPLACE INTO seen VALUES (?, ?, ?)", (board, sequence, mark))

    def mark(self, board: str, sequence: int) -> bytes | None:
        row = self.db.execute("SELECT mark FROM seen WHERE board = ? AND sequence = ?", (board, sequence)).fetchone()
        return bytes(row[0]) if row else None

    def discard(self) -> None:
        self.db.close()
        self.path.unlink()
