"""Every version of every commitment, so that a board can be seen as it stood."""

from typing import NamedTuple

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.stages import Verdict
from scorekeeper.events.times import parse_instant
from scorekeeper.projections.storage.database import Database
from scorekeeper.projections.storage.history import History, undamaged

SCHEMA = """
CREATE TABLE IF NOT EXISTS versions (
    ordinal INTEGER PRIMARY KEY, board TEXT, id TEXT, sequence INTEGER, commitment TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS versions_by_id ON versions (board, id, sequence);
CREATE INDEX IF NOT EXISTS turns_by_time ON turns (board, time, sequence);
"""


class Change(NamedTuple):
    before: Commitment | None
    after: Commitment | None


def fold(db: Database, _: int, receipt: Verdict, __: bytes) -> None:
    for each in receipt.commitments:
        db.execute(
            "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?)",
            (receipt.board, each.id, receipt.sequence, each.model_dump_json()),
        )


class Timeline:
    def __init__(self, db: Database, board: str) -> None:
        self._db, self._board = db, board

    def sequence_at(self, point: str) -> int:
        """A point is a receipt's id, a sequence or a time."""
        if point.startswith("r-"):
            receipt = History(self._db).starting_with(point)
            if receipt.board != self._board:
                raise NotFound(f"{point} is on board {receipt.board!r}, not {self._board!r}")
            return receipt.sequence
        if point.isdecimal() and len(point) < 9:
            return int(point)
        try:
            time = parse_instant(point)
        except ValueError:
            raise BadInput(f"{point[:60]!r} is not a receipt id, a sequence or a time") from None
        query = "SELECT coalesce(max(sequence), 0) FROM turns INDEXED BY turns_by_time WHERE board = ? AND time <= ?"
        return int(self._db.value(query, (self._board, time)))

    def sequence_before_any_after(self, point: str) -> int:
        """As `sequence_at`, but an old history that was imported late hides no receipt that is after a time."""
        sequence = self.sequence_at(point)
        if point.startswith("r-") or (point.isdecimal() and len(point) < 9):
            return sequence
        query = "SELECT min(sequence) FROM turns WHERE board = ? AND time > ?"
        first = self._db.value(query, (self._board, parse_instant(point)))
        return first - 1 if first else sequence

    def stored_at(self, sequence: int) -> list[str]:
        """Each commitment's JSON as it stood after that receipt, oldest first."""
        rows = self._db.execute(
            "SELECT commitment FROM (SELECT min(ordinal) AS first, max(ordinal) AS last FROM versions "
            "WHERE board = ? AND sequence <= ? GROUP BY id) ends JOIN versions ON ordinal = last ORDER BY first",
            (self._board, sequence),
        )
        return [undamaged(self._db, stored) for (stored,) in rows]

    def at(self, sequence: int) -> list[Commitment]:
        return [Commitment.model_validate_json(stored) for stored in self.stored_at(sequence)]

    def version_at(self, commitment_id: str, sequence: int) -> Commitment | None:
        stored = self._db.value(
            "SELECT commitment FROM versions WHERE board = ? AND id = ? AND sequence <= ? "
            "ORDER BY sequence DESC LIMIT 1",
            (self._board, commitment_id, sequence),
        )
        return Commitment.model_validate_json(stored) if stored else None

    def difference(self, start: int, end: int) -> list[Change]:
        earlier, later = set(self.stored_at(start)), self.stored_at(end)
        before = {each.id: each for each in map(Commitment.model_validate_json, earlier.difference(later))}
        after = [Commitment.model_validate_json(stored) for stored in later if stored not in earlier]
        return [
            *(Change(before.pop(each.id, None), each) for each in after),
            *(Change(each, None) for _, each in sorted(before.items())),
        ]
