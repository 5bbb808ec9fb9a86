"""Finding receipts by agent, ruling, file, text and time."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode

SCHEMA = """
CREATE TABLE IF NOT EXISTS turn_files (turn INTEGER, path TEXT, PRIMARY KEY (turn, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS turn_rulings (
    turn INTEGER, op TEXT, about TEXT, PRIMARY KEY (turn, op, about)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS rulings_by_commitment ON turn_rulings (about);
"""
_PAGE_RECEIPTS = 500


class Query(NamedTuple):
    """Each field that is set must hold."""

    board: str | None = None
    agent: str | None = None
    op: str | None = None
    file: str | None = None
    """A path, a folder or a glob."""
    text: str | None = None
    since: str | None = None
    until: str | None = None


_TESTS = {
    "board": "board = :board",
    "agent": "agent = :agent",
    "op": "EXISTS (SELECT 1 FROM turn_rulings WHERE turn = id AND op = :op)",
    "file": (
        "EXISTS (SELECT 1 FROM turn_files WHERE turn = id AND (path = :file OR path GLOB :file OR path GLOB "
        "rtrim(:file, '/') || '/*'))"
    ),
    "since": "time >= :since",
    "until": "time <= :until",
}


def fold(db: sqlite3.Connection, row: int, receipt: Receipt, _: bytes) -> None:
    for path in receipt.files:
        db.execute("INSERT OR IGNORE INTO turn_files VALUES (?, ?)", (row, path))
    for ruling in receipt.rulings:
        about = [(row, ruling.op.value, each) for each in (ruling.commitment_id or "", *ruling.against)]
        db.executemany("INSERT OR IGNORE INTO turn_rulings VALUES (?, ?, ?)", about)


def search(db: sqlite3.Connection, query: Query, after: int = 0) -> Iterator[tuple[int, bytes]]:
    """(row number, stored receipt), in order. Pass the last row number as `after` to carry on."""
    given = {name: value for name, value in query._asdict().items() if value is not None}
    where = " AND ".join(["id > :after", *(_TESTS[name] for name in given if name in _TESTS)])
    sql = (
        f"SELECT id, stored FROM turns NOT INDEXED JOIN receipts USING (id) WHERE {where} ORDER BY id LIMIT "
        f"{_PAGE_RECEIPTS}"
    )
    while page := db.execute(sql, given | {"after": after}).fetchall():
        yield from (each for each in page if query.text is None or _says(decode(Receipt, each[1]), query.text))
        after = page[-1][0]


def _says(receipt: Receipt, text: str) -> bool:
    words = (receipt.excerpt, *(part for each in receipt.rulings for part in (each.claim, each.quote, each.reason)))
    return text.casefold() in "\n".join(words).casefold()
