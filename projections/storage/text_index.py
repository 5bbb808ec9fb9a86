"""A full-text index of the receipts. It is extended when somebody searches, so that recording a turn never pays."""

from collections.abc import Iterable, Iterator

from scorekeeper.events.ids import derive
from scorekeeper.events.stages import FINDINGS, Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.storage.boards import StoredBoard
from scorekeeper.projections.storage.database import Database
from scorekeeper.projections.storage.history import History, undamaged
from scorekeeper.projections.storage.search import words_in

TABLE = "receipt_words"
SCHEMA = f"""
CREATE VIRTUAL TABLE IF NOT EXISTS {TABLE} USING fts5(words, tags, content='', columnsize=0, tokenize='porter');
CREATE TABLE IF NOT EXISTS indexed_receipts (one INTEGER PRIMARY KEY, last INTEGER NOT NULL);
"""
_BATCH_RECEIPTS = 500
_FINDING = "finding"


class TextIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def backlog(self) -> int:
        return History(self._db).last_row() - self._last()

    def extend(self) -> None:
        """By one batch."""
        with self._db.transaction():
            query = "SELECT id, stored FROM receipts WHERE id > ? ORDER BY id LIMIT ?"
            rows = self._db.execute(query, (self._last(), _BATCH_RECEIPTS))
            for row, stored in rows:
                receipt = decode(Receipt, undamaged(self._db, stored))
                tags = [_tag("board", receipt.board), _tag("agent", receipt.agent)]
                tags += [_FINDING] * any(each.op in FINDINGS for each in receipt.rulings)
                entry = (row, "\n".join(self._words(receipt)), " ".join(tags))
                self._db.execute(f"INSERT INTO {TABLE} (rowid, words, tags) VALUES (?, ?, ?)", entry)
            if rows:
                query = "INSERT INTO indexed_receipts VALUES (1, ?1) ON CONFLICT (one) DO UPDATE SET last = ?1"
                self._db.execute(query, (rows[-1][0],))

    def forget(self, board: str) -> None:
        """The index cannot tell which words were a receipt's, so if it has any of this board's, it starts again."""
        if self._db.value("SELECT 1 FROM turns WHERE board = ? AND id <= ? LIMIT 1", (board, self._last())):
            self._db.execute(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('delete-all')")
            self._db.execute("DELETE FROM indexed_receipts")

    def match(self, text: str, boards: Iterable[str], agent: str | None, *, findings_only: bool = False) -> str:
        """A query for receipts with all of these words, or if there are none, with words that start so."""
        tags = [
            " OR ".join(_tag("board", each) for each in boards),
            "" if agent is None else _tag("agent", agent),
            _FINDING * findings_only,
        ]
        quoted = ['"' + each.replace('"', '""') + '"' for each in text.split()]
        whole, starts = (
            " AND ".join(
                [f"words : ({' '.join(each + end for each in quoted)})", *(f"tags : ({e})" for e in tags if e)]
            )
            for end in ("", "*")
        )
        return whole if self._db.execute(f"SELECT rowid FROM {TABLE}(?) LIMIT 1", (whole,)) else starts

    def receipts(self, match: str, limit: int, offset: int) -> list[bytes]:
        """The latest first."""
        found = f"SELECT rowid FROM {TABLE}(?) ORDER BY rowid DESC LIMIT ? OFFSET ?"
        query = f"SELECT stored FROM receipts WHERE id IN ({found}) ORDER BY id DESC"
        return [undamaged(self._db, stored) for (stored,) in self._db.execute(query, (match, limit, offset))]

    def _last(self) -> int:
        return self._db.value("SELECT last FROM indexed_receipts") or 0

    def _words(self, receipt: Receipt) -> Iterator[str]:
        """A finding is also found by the words of the rules that it broke."""
        yield from (receipt.board, receipt.agent, *words_in(receipt))
        broken = (each for ruling in receipt.rulings if ruling.op in FINDINGS for each in ruling.against)
        yield from (each.claim for each in map(StoredBoard(self._db, receipt.board).get, broken) if each)


def _tag(field: str, name: str) -> str:
    """One token for any name. It ends in a digit, which stemming leaves alone."""
    return f"{derive(field, name, length=24)}0"
