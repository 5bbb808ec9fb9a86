"""Erasures and holds, and the removal of an erased board's rows. Every table is named here, as removed or as kept."""

from collections.abc import Mapping
from typing import NamedTuple

from scorekeeper.events.stages import Verdict
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS erasures (
    turn INTEGER PRIMARY KEY, board TEXT NOT NULL, sequence INTEGER NOT NULL, recorded_at TEXT NOT NULL,
    UNIQUE (board, sequence));
CREATE TABLE IF NOT EXISTS holds (board TEXT PRIMARY KEY, receipt_id TEXT NOT NULL);
"""
_OWN = "board = :board"
_ERASED = f"{_OWN} AND sequence NOT IN (SELECT sequence FROM erasures WHERE {_OWN})"
"""The records of erasures stay."""
_TURNS = f"(SELECT id FROM turns WHERE {_OWN})"

STATE = {"turns": _ERASED} | dict.fromkeys(
    "approvals commitment_keys commitments delegations edited_lines facts holders last_reports memories names "
    "nearest_holders outside_links passes past_calls policies projects share_totals shares".split(),
    _OWN,
)
"""The tables that the detector has too, each with the condition on a board's rows."""
VIEWS = (
    {"receipts": f"id IN (SELECT id FROM turns WHERE {_ERASED})"}
    | dict.fromkeys(("reliances", "turn_files", "turn_rulings"), f"turn IN {_TURNS}")
    | dict.fromkeys("finding_keys findings first_findings inbox last_words score_changes scores versions".split(), _OWN)
)
KEPT = {
    "the chain goes on": ("erasures", "holds", "heads", "halts", "source", "positions", "vouched_keys"),
    "the operator's, or shared by all boards": ("policy_versions", "budget_counts", "tokens"),
    "a budget is still to hear of it, and then it goes": ("unsettled",),
    "counted or indexed again": ("inbox_groups", "inbox_totals", "receipt_words", "indexed_receipts"),
}
_ADMINISTRATIVE = "('adopt', 'erase', 'hold', 'inherit', 'release', 'rotation')"


class Erasure(NamedTuple):
    board: str
    sequence: int
    """Of its record. All before it is gone."""
    recorded_at: str


def remove_views(db: Database, board: str) -> None:
    """Call it first, while `turns` still says which rows are the board's."""
    _delete(db, VIEWS, board)


def fold(db: Database, row: int, verdict: Verdict) -> None:
    """Call it once the verdict has its row in `turns`, so that no row number is used twice."""
    board = verdict.board
    if verdict.erases:
        db.execute("INSERT INTO erasures VALUES (?, ?, ?, ?)", (row, board, verdict.sequence, verdict.recorded_at))
        parents = f"SELECT receipt_id FROM turns WHERE {_ERASED}"
        db.execute(f"UPDATE outside_links SET is_found = 0 WHERE parent_receipt_id IN ({parents})", {"board": board})
        _delete(db, STATE, board)
    elif verdict.type in ("hold", "release") and not verdict.problem:
        db.execute("DELETE FROM holds WHERE board = ?", (board,))
        if verdict.type == "hold":
            db.execute("INSERT INTO holds VALUES (?, ?)", (board, verdict.receipt_id))


def _delete(db: Database, tables: Mapping[str, str], board: str) -> None:
    for table, condition in tables.items():
        db.execute(f"DELETE FROM {table} WHERE {condition}", {"board": board})


class Erasures:
    def __init__(self, db: Database) -> None:
        self._db = db

    def last_row(self) -> int:
        """It grows with each erasure that is folded here."""
        return self._db.value("SELECT max(turn) FROM erasures") or 0

    def summary(self) -> list[object]:
        """Unlike `last_row`, it is the same after a rebuild."""
        return list(self._db.execute("SELECT count(*), max(recorded_at) FROM erasures")[0])

    def all(self) -> list[Erasure]:
        query = "SELECT board, sequence, recorded_at FROM erasures ORDER BY recorded_at, board, sequence"
        return [Erasure(*row) for row in self._db.execute(query)]

    def latest(self, board: str) -> Erasure:
        """For a board that was never erased, its sequence is 0."""
        query = "SELECT board, sequence, recorded_at FROM erasures WHERE board = ? ORDER BY sequence DESC LIMIT 1"
        return Erasure(*next(iter(self._db.execute(query, (board,))), (board, 0, "")))

    def unused(self) -> set[str]:
        """The boards that have had no input since they were erased."""
        query = (
            "SELECT board FROM erasures e WHERE NOT EXISTS (SELECT 1 FROM turns t "
            "WHERE t.board = e.board AND t.sequence > e.sequence AND t.type != 'rotation')"
        )
        return {board for (board,) in self._db.execute(query)}

    def hold(self, board: str) -> str | None:
        """The id of the receipt that put the board on hold."""
        receipt_id: str | None = self._db.value("SELECT receipt_id FROM holds WHERE board = ?", (board,))
        return receipt_id

    def holds(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT board, receipt_id FROM holds ORDER BY board"))

    def last_used_before(self, time: str) -> list[tuple[str, int]]:
        """The boards whose latest input is earlier, each with that input's sequence. Administering one is no use."""
        latest = f"SELECT id FROM turns WHERE board = h.board AND type NOT IN {_ADMINISTRATIVE} ORDER BY sequence DESC"
        query = f"SELECT t.board, t.sequence FROM heads h JOIN turns t ON t.id = ({latest} LIMIT 1) WHERE t.time < ?"
        return self._db.execute(f"{query} ORDER BY t.board", (time,))

    def boards_with_copies(self) -> list[str]:
        """Those that have inherited another board's rules."""
        return [
            name for (name,) in self._db.execute("SELECT DISTINCT board FROM turns WHERE type = 'inherit' ORDER BY 1")
        ]
