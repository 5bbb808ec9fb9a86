"""A full-text index of the receipts.

In SQLite it is extended when somebody searches, so that recording a turn never pays. In PostgreSQL a projector does it.
"""

from collections.abc import Iterable, Iterator
from functools import partial

from scorekeeper.events.ids import derive
from scorekeeper.events.stages import FINDINGS, Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.storage import full_text
from scorekeeper.projections.storage.boards import StoredBoard
from scorekeeper.projections.storage.database import Cache
from scorekeeper.projections.storage.history import History, undamaged
from scorekeeper.projections.storage.search import words_in

TABLE = full_text.TABLE
SCHEMA = f"""{full_text.SCHEMA}
CREATE TABLE IF NOT EXISTS indexed_receipts (one INTEGER PRIMARY KEY, last INTEGER NOT NULL);
"""
_BATCH_RECEIPTS = 500
_FINDING = "finding"
_MATCHING = f"SELECT rowid FROM {TABLE} WHERE {TABLE} MATCH ?"


class TextIndex:
    def __init__(self, db: Cache) -> None:
        self._db = db

    def backlog(self) -> int:
        return History(self._db).last_row() - self._last()

    def extend(self, limit: int = _BATCH_RECEIPTS) -> None:
        """By one batch."""
        with self._db.transaction():
            query = "SELECT id, stored FROM receipts WHERE id > ? ORDER BY id LIMIT ?"
            rows = self._db.execute(query, (self._last(), limit))
            for row, stored in rows:
                receipt = decode(Receipt, undamaged(self._db, stored))
                tags = [_tag("board", receipt.board), _tag("agent", receipt.agent)]
                tags += [_FINDING] * any(each.op in FINDINGS for each in receipt.rulings)
                self._db.full_text.add(row, "\n".join(self._words(receipt)), tags)
            if rows:
                query = "INSERT INTO indexed_receipts VALUES (1, ?1) ON CONFLICT (one) DO UPDATE SET last = ?1"
                self._db.execute(query, (rows[-1][0],))

    def forget(self, board: str) -> None:
        is_indexed = self._db.value("SELECT 1 FROM turns WHERE board = ? AND id <= ? LIMIT 1", (board, self._last()))
        if is_indexed and self._db.full_text.forget(board):
            self._db.execute("DELETE FROM indexed_receipts")

    def match(self, text: str, boards: Iterable[str], agent: str | None, *, findings_only: bool = False) -> str:
        """A query for receipts with all of these words, or if there are none, with words that start so."""
        groups = (
            [_tag("board", each) for each in boards],
            [] if agent is None else [_tag("agent", agent)],
            [_FINDING] * findings_only,
        )
        query = partial(self._db.full_text.query, text.split(), [each for each in groups if each])
        whole = query(as_prefixes=False)
        return whole if self._db.execute(f"{_MATCHING} LIMIT 1", (whole,)) else query(as_prefixes=True)

    def receipts(self, match: str, limit: int, offset: int) -> list[bytes]:
        """The latest first."""
        found = f"{_MATCHING} ORDER BY rowid DESC LIMIT ? OFFSET ?"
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
