"""How far a follower of the log has come: its position, each board's head, and the boards that it has halted."""

from typing import Any

from scorekeeper.events.log.interface import Position
from scorekeeper.events.proof.chain import Head
from scorekeeper.projections.storage.database import Database, Parameters

SCHEMA = """
CREATE TABLE IF NOT EXISTS source (identity TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS positions (partition INTEGER PRIMARY KEY, next INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS heads (board TEXT PRIMARY KEY, sequence INTEGER, hash TEXT, key_id TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS halts (board TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vouched_keys (key TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class Progress:
    def __init__(self, db: Database) -> None:
        self._db = db

    def source(self) -> str | None:
        """The identity of the log that is followed."""
        identity: str | None = self._db.value("SELECT identity FROM source")
        return identity

    def set_source(self, identity: str) -> None:
        self._db.execute("INSERT INTO source VALUES (?)", (identity,))

    def position(self) -> Position:
        return dict(self._numbered("SELECT partition, next FROM positions"))

    def advance(self, position: Position) -> None:
        query = (
            "INSERT INTO positions VALUES (?1, ?2) "
            "ON CONFLICT (partition) DO UPDATE SET next = ?2 WHERE positions.next < ?2"
        )
        self._db.execute_many(query, position.items())

    def skip_own(self, partition: int, first: int, end: int) -> None:
        """A writer need not read its own records back, unless another's unread record lies before them."""
        if self.position().get(partition, 0) == first:
            self.advance({partition: end})

    def heads(self) -> dict[str, Head]:
        return {row[0]: Head(*row[1:]) for row in self._numbered("SELECT * FROM heads ORDER BY board")}

    def head(self, board: str) -> Head:
        rows = self._numbered("SELECT * FROM heads WHERE board = ?", (board,))
        return Head(*rows[0][1:]) if rows else Head()

    def set_head(self, board: str, head: Head) -> None:
        self._db.execute(
            "INSERT INTO heads VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT (board) DO UPDATE SET sequence = ?2, hash = ?3, key_id = ?4",
            (board, *head),
        )

    def halts(self) -> dict[str, str]:
        """The halted boards, each with the reason."""
        return dict(self._db.execute("SELECT board, reason FROM halts ORDER BY board"))

    def halt(self, board: str, reason: str) -> None:
        self._db.execute("INSERT INTO halts VALUES (?, ?) ON CONFLICT DO NOTHING", (board, reason))

    def vouched_keys(self) -> list[str]:
        """The public keys that signed receipts have handed over to."""
        return [key for (key,) in self._db.execute("SELECT key FROM vouched_keys")]

    def add_vouched_key(self, key: str) -> None:
        self._db.execute("INSERT INTO vouched_keys VALUES (?) ON CONFLICT DO NOTHING", (key,))

    def _numbered(self, query: str, parameters: Parameters = ()) -> list[Any]:
        """Rows whose second column is a number. SQLite reads the lost end of a cut file as NULLs, with no error."""
        return self._db.parsed(_with_numbers, self._db.execute(query, parameters))


def _with_numbers(rows: list[Any]) -> list[Any]:
    if not all(isinstance(row[1], int) for row in rows):
        raise ValueError("a position or a sequence is not a number")
    return rows
