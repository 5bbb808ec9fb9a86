"""Every board's findings as items to work through, each with who settled it.

An item is open until its `closed_at`. An ask's starts as its expiry, so that it closes with no receipt.
"""

from typing import Any, Literal, NamedTuple, get_args

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.policies import POLICY_BOARD
from scorekeeper.events.stages import Op, Receipt, Ruling
from scorekeeper.projections.storage import text_index
from scorekeeper.projections.storage.boards import StoredBoard
from scorekeeper.projections.storage.database import Database, json_list
from scorekeeper.projections.storage.history import History

SCHEMA = """
CREATE TABLE IF NOT EXISTS inbox (
    id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, subject TEXT NOT NULL, board TEXT NOT NULL, agent TEXT NOT NULL,
    receipt_id TEXT NOT NULL, turn INTEGER NOT NULL, sequence INTEGER NOT NULL, time TEXT NOT NULL,
    ruling TEXT NOT NULL, count INTEGER NOT NULL, waits_on TEXT, closed_at TEXT NOT NULL, closed_in TEXT);
CREATE INDEX IF NOT EXISTS inbox_by_closing ON inbox (closed_at);
CREATE INDEX IF NOT EXISTS inbox_by_kind ON inbox (kind, closed_at, subject);
CREATE INDEX IF NOT EXISTS inbox_by_subject ON inbox (subject, kind, closed_at);
CREATE INDEX IF NOT EXISTS inbox_by_board ON inbox (board, kind, closed_at);
CREATE INDEX IF NOT EXISTS inbox_by_agent ON inbox (agent, kind, closed_at);
CREATE INDEX IF NOT EXISTS inbox_by_turn ON inbox (turn);
CREATE INDEX IF NOT EXISTS inbox_waiting ON inbox (waits_on, board) WHERE waits_on IS NOT NULL;
CREATE TABLE IF NOT EXISTS inbox_groups (
    kind INTEGER, subject TEXT, items INTEGER NOT NULL, latest INTEGER NOT NULL,
    PRIMARY KEY (kind, subject)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS inbox_ranking ON inbox_groups (kind, items DESC, latest DESC);
CREATE TABLE IF NOT EXISTS inbox_totals (kind INTEGER PRIMARY KEY, items INTEGER NOT NULL);
"""

Kind = Literal["ask", "conflict", "claim", "breach", "denial", "warning"]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""Most pressing first. A breach is a call that ran against a policy or another agent's work."""
Status = Literal["open", "recorded", "settled"]
"""`recorded`: there is nothing for a person to settle."""
KINDS_WITH: dict[Status, tuple[Kind, ...]] = {"open": KINDS[:3], "recorded": KINDS[3:], "settled": KINDS[:3]}

_ASK = KINDS.index("ask")
_NEVER = "9999"
_KIND_OF_OP: dict[Op, Kind] = {Op.BRANCH_CONFLICT: "breach", Op.DENY: "denial"}


class Filter(NamedTuple):
    now: str
    status: Status = "open"
    kind: Kind | None = None
    boards: tuple[str, ...] = ()
    """Empty means every board."""
    agent: str | None = None
    subject: str | None = None
    match: str | None = None
    """From `TextIndex.match`."""
    sequence: int | None = None
    """On one board: the items that were open after this receipt, which was recorded at `now`."""


class Group(NamedTuple):
    kind: Kind
    subject: str
    """The ids of the rules that its items broke, or `none`, or for claims, what is wrong with them."""
    size: int


class Item(NamedTuple):
    id: int
    kind: Kind
    board: str
    agent: str
    receipt_id: str
    time: str
    count: int  # type: ignore[assignment]
    closed_at: str
    closed_in: str | None
    """The receipt that settled it."""
    ruling: Ruling


def fold(db: Database, row: int, receipt: Receipt, _: bytes) -> None:
    for source, ruling in History(db).findings_in(receipt):
        _add(db, row, source, ruling)
    for approval in receipt.approvals:
        if approval.status != "waiting":
            _close(db, approval.id, receipt.board, receipt)
    changed = [each for each in receipt.commitments if each.receipt_id != receipt.receipt_id or each.policy]
    for commitment in changed:
        if _open_kind(commitment) is None:
            _close(db, commitment.id, receipt.board, receipt)
    if not all(each.is_asked_about for each in changed):
        _close_needless_asks(db, receipt)


def uncount(db: Database, board: str) -> None:
    """For a board whose items are about to be erased."""
    query = "SELECT kind, subject, count(*) FROM inbox WHERE board = ? AND closed_in IS NULL GROUP BY kind, subject"
    for rank, subject, items in db.execute(query, (board,)):
        _count(db, rank, subject, -items, 0)


def _open_kind(commitment: Commitment | None) -> Kind | None:
    if commitment is None or not commitment.live:
        return None
    return "conflict" if commitment.conflicts_with else "claim" if commitment.challenged else None


def _add(db: Database, row: int, receipt: Receipt, ruling: Ruling) -> None:
    board, subject, closed_at = StoredBoard(db, receipt.board), " ".join(sorted(ruling.against)) or "none", _NEVER
    said = board.get(ruling.commitment_id) if ruling.commitment_id else None
    kind: Kind = _KIND_OF_OP.get(ruling.op, "warning")
    waits_on = None
    if ruling.approval_id and (ask := board.approval(ruling.approval_id)) and ask.status == "waiting":
        kind, waits_on, closed_at = "ask", ask.id, ask.expires_at
    elif said and (open_kind := _open_kind(said)):
        kind, waits_on = open_kind, said.id
        subject = subject if kind == "conflict" else said.report.status if said.report else "statement"
    repeat = "UPDATE inbox SET count = count + 1 WHERE waits_on = ? AND board = ? RETURNING id"
    rank = KINDS.index(kind)
    if waits_on and db.execute(repeat, (waits_on, receipt.board)):
        return
    item = db.value(
        "INSERT INTO inbox VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 1, ?, ?, NULL) RETURNING id",
        (rank, subject, receipt.board, receipt.agent, receipt.receipt_id, row, receipt.sequence,
         receipt.effective_time, ruling.model_dump_json(), waits_on, closed_at),
    )  # fmt: skip
    _count(db, rank, subject, 1, item)


def _close(db: Database, waits_on: str, board: str, receipt: Receipt) -> None:
    closed = db.execute(
        "UPDATE inbox SET waits_on = NULL, closed_at = ?1, closed_in = ?2 "
        "WHERE waits_on = ?3 AND board = ?4 AND closed_at > ?1 RETURNING kind, subject",
        (receipt.recorded_at, receipt.receipt_id, waits_on, board),
    )
    for rank, subject in closed:
        _count(db, rank, subject, -1, 0)


def _close_needless_asks(db: Database, receipt: Receipt) -> None:
    """Those whose rules have all been kept, dropped or lifted. A policy's rule ends on every board at once."""
    everywhere, policies = receipt.board == POLICY_BOARD, StoredBoard(db, POLICY_BOARD)
    query = "SELECT waits_on, board, subject FROM inbox WHERE kind = ?1 AND closed_at > ?2 AND subject != 'none' AND "
    query += "?3 IS NOT NULL" if everywhere else "board = ?3"
    for approval_id, board, subject in db.execute(query, (_ASK, receipt.recorded_at, receipt.board)):
        rules = (policies.get(each) or StoredBoard(db, board).get(each) for each in subject.split())
        if not any(each is None or each.is_asked_about for each in rules):
            _close(db, approval_id, board, receipt)


def _count(db: Database, rank: int, subject: str, change: int, item: int) -> None:
    """Asks expire with no receipt, so they are counted when they are read."""
    if rank == _ASK:
        return
    db.execute(
        "INSERT INTO inbox_totals VALUES (?1, ?2) ON CONFLICT (kind) DO UPDATE SET items = inbox_totals.items + ?2",
        (rank, change),
    )
    left = db.value(
        "INSERT INTO inbox_groups AS old VALUES (?1, ?2, ?3, ?4) ON CONFLICT (kind, subject) DO UPDATE "
        "SET items = old.items + ?3, latest = CASE WHEN old.latest > ?4 THEN old.latest ELSE ?4 END RETURNING items",
        (rank, subject, change, item),
    )
    if not left:
        db.execute("DELETE FROM inbox_groups WHERE kind = ? AND subject = ?", (rank, subject))


class Inbox:
    """With no filter, a page costs the same however many items there are, but for the asks that wait."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def groups(self, wanted: Filter, limit: int, offset: int) -> list[Group]:
        """Of items that are not settled: by kind, then the largest, then the latest."""
        query = (
            f"SELECT kind, subject, count(*), max(id) FROM {_source(wanted)} {_asks_if_counted(wanted)} GROUP BY 1, 2"
        )
        if _is_counted(wanted):
            query += f" UNION ALL SELECT * FROM inbox_groups WHERE kind IN ({_ranks(wanted)})"
        rows = self._rows(f"{query} ORDER BY 1, 3 DESC, 4 DESC", wanted, limit, offset)
        return [Group(KINDS[rank], subject, size) for rank, subject, size, _ in rows]

    def totals(self, wanted: Filter) -> dict[Kind, int]:
        """Of items that are not settled."""
        query = f"SELECT kind, count(*) FROM {_source(wanted)} {_asks_if_counted(wanted)} GROUP BY 1"
        if _is_counted(wanted):
            query += f" UNION ALL SELECT * FROM inbox_totals WHERE kind IN ({_ranks(wanted)})"
        found = dict(self._rows(query, wanted))
        return {kind: found.get(KINDS.index(kind), 0) for kind in KINDS_WITH[wanted.status]}

    def items(self, wanted: Filter, limit: int, offset: int = 0) -> list[Item]:
        """The latest first."""
        order = f"{text_index.TABLE}.rowid DESC" if wanted.match else "closed_at DESC, id DESC"
        if wanted.boards and wanted.status != "settled" and not wanted.match:
            order = "id DESC"  # The other order is the same but for asks, and saves sorting every board's items.
        return self._items(
            self._rows(f"SELECT {_COLUMNS} FROM {_source(wanted)} ORDER BY {order}", wanted, limit, offset)
        )

    def of_receipt(self, receipt_id: str) -> list[Item]:
        turn = "(SELECT id FROM turns WHERE receipt_id = ?)"
        return self._items(
            self._db.execute(f"SELECT {_COLUMNS} FROM inbox WHERE turn = {turn} ORDER BY id", (receipt_id,))
        )

    def open_by_board(self, wanted: Filter) -> dict[str, int]:
        return dict(self._rows(f"SELECT board, count(*) FROM {_source(wanted)} GROUP BY 1", wanted))

    def _rows(self, query: str, wanted: Filter, limit: int = -1, offset: int = 0) -> list[Any]:
        values = wanted._asdict() | {"boards": json_list(wanted.boards), "limit": limit, "offset": offset}
        return self._db.execute(f"{query} LIMIT :limit OFFSET :offset", values)

    def _items(self, rows: list[Any]) -> list[Item]:
        return [
            Item._make([number, KINDS[rank], *rest, self._db.parsed(Ruling.model_validate_json, ruling)])
            for number, rank, *rest, ruling in rows
        ]


_COLUMNS = "id, kind, board, agent, receipt_id, time, count, closed_at, closed_in, ruling"
_OPEN_THEN = (
    "sequence <= :sequence AND coalesce((SELECT closing.sequence > :sequence FROM turns closing "
    "WHERE closing.receipt_id = closed_in AND closing.board = inbox.board), closed_at > :now)"
)


def _is_counted(wanted: Filter) -> bool:
    return not wanted.boards and wanted.agent is None


def _asks_if_counted(wanted: Filter) -> str:
    return f"AND kind = {_ASK}" if _is_counted(wanted) else ""


def _ranks(wanted: Filter) -> str:
    ranks = (KINDS.index(each) for each in KINDS_WITH[wanted.status] if wanted.kind in (None, each))
    return ", ".join(map(str, ranks)) or "NULL"


def _source(wanted: Filter) -> str:
    """What follows FROM. It names the narrowest index, as SQLite has no statistics to choose by."""
    is_settled = wanted.status == "settled"
    tests = [f"kind IN ({_ranks(wanted)})", "closed_at <= :now" if is_settled else "closed_at > :now"]
    source = "inbox INDEXED BY inbox_by_closing" if is_settled else "inbox INDEXED BY inbox_by_kind"
    if wanted.sequence is not None:
        tests[1] = _OPEN_THEN
    narrowing = (
        (wanted.agent is not None, "agent = :agent", "inbox INDEXED BY inbox_by_agent"),
        (wanted.subject is not None, "subject = :subject", "inbox INDEXED BY inbox_by_subject"),
        (wanted.boards, "board IN (SELECT value FROM json_each(:boards))", "inbox INDEXED BY inbox_by_board"),
        (
            wanted.match,
            f"{text_index.TABLE} MATCH :match",
            f"{text_index.TABLE} CROSS JOIN inbox INDEXED BY inbox_by_turn ON turn = {text_index.TABLE}.rowid",
        ),
    )
    for applies, test, narrower in narrowing:
        if applies:
            tests, source = [*tests, test], narrower
    return f"{source} WHERE {' AND '.join(tests)}"
