"""Finding receipts by agent, ruling, file, tool, text and time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from scorekeeper.events.json_values import dumped
from scorekeeper.events.stages import Op, Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.storage.database import Database, json_list
from scorekeeper.projections.storage.history import undamaged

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
    tool: str | None = None
    """A name or a glob, with or without its MCP server."""
    text: str | None = None
    since: str | None = None
    until: str | None = None


_TESTS = {
    "board": "board = :board",
    "agent": "agent = :agent",
    "op": "EXISTS (SELECT 1 FROM turn_rulings WHERE turn = id AND op = :op)",
    "file": (
        "EXISTS (SELECT 1 FROM turn_files WHERE turn = id AND (path = :file OR path GLOB :file OR path GLOB :folder))"
    ),
    "since": "time >= :since",
    "until": "time <= :until",
}


def fold(db: Database, row: int, receipt: Receipt, _: bytes) -> None:
    for path in receipt.files:
        db.execute("INSERT INTO turn_files VALUES (?, ?) ON CONFLICT DO NOTHING", (row, path))
    for ruling in receipt.rulings:
        about = [(row, ruling.op.value, each) for each in (ruling.commitment_id or "", *ruling.against)]
        db.execute_many("INSERT INTO turn_rulings VALUES (?, ?, ?) ON CONFLICT DO NOTHING", about)


class Search:
    def __init__(self, db: Database) -> None:
        self._db = db

    def receipts(self, query: Query, after: int = 0) -> Iterator[tuple[int, bytes]]:
        """(row number, stored receipt), in order. Pass the last row number as `after` to carry on."""
        given = {name: value for name, value in query._asdict().items() if value is not None}
        where = " AND ".join(["id > :after", *(_TESTS[name] for name in given if name in _TESTS)])
        sql = f"SELECT id, stored FROM turns NOT INDEXED JOIN receipts USING (id) WHERE {where} ORDER BY id LIMIT :page"
        given["folder"] = f"{(query.file or '').rstrip('/')}/*"
        while page := self._db.execute(sql, given | {"after": after, "page": _PAGE_RECEIPTS}):
            found = ((row, undamaged(self._db, stored)) for row, stored in page)
            yield from (
                each for each in found if not (query.text or query.tool) or _fits(decode(Receipt, each[1]), query)
            )
            after = page[-1][0]

    def ruled_on(self, board: str, commitment_id: str, limit: int) -> list[str]:
        """The ids of the receipts whose rulings name a commitment."""
        query = (
            "SELECT receipt_id FROM turn_rulings JOIN turns ON id = turn "
            "WHERE about = ? AND board = ? ORDER BY id LIMIT ?"
        )
        return [each for (each,) in self._db.execute(query, (commitment_id, board, limit))]

    def on_boards(self, receipt_ids: list[str], boards: Sequence[str]) -> list[str]:
        """Those of the receipts that are on these boards. With no boards, all."""
        if not boards:
            return receipt_ids
        query = "SELECT receipt_id, board FROM turns WHERE receipt_id IN (SELECT value FROM json_each(?))"
        found, wanted = dict(self._db.execute(query, (json_list(receipt_ids),))), set(boards)
        return [each for each in receipt_ids if found.get(each) in wanted]

    def agents_and_files(self, receipt_ids: Sequence[str]) -> tuple[Counter[str], list[str]]:
        """How many of these receipts each agent has, and the files that were written in them."""
        query = "SELECT turns.id, agent, turns.type FROM json_each(?) CROSS JOIN turns ON receipt_id = value"
        turns = self._db.execute(query, (json_list(receipt_ids),))
        ran = json_list(row for row, _, kind in turns if kind == "turn")  # A denied call wrote nothing.
        query = "SELECT DISTINCT path FROM turn_files WHERE turn IN (SELECT value FROM json_each(?)) ORDER BY 1"
        return Counter(agent for _, agent, _ in turns), [path for (path,) in self._db.execute(query, (ran,))]


def _fits(receipt: Receipt, query: Query) -> bool:
    return (not query.tool or _names(receipt, query.tool)) and (not query.text or _says(receipt, query.text))


def _names(receipt: Receipt, glob: str) -> bool:
    """The gate's finding quotes the call that it stopped, which starts with the tool."""
    stopped = (each.quote.partition(" ")[0] for each in receipt.rulings if each.op in (Op.DENY, Op.WARN))
    tools = (*(each.tool for each in receipt.calls), *stopped)
    return any(fnmatchcase(tool, glob) or fnmatchcase(tool, f"*__{glob}") for tool in tools)


def _says(receipt: Receipt, text: str) -> bool:
    return text.casefold() in "\n".join(words_in(receipt)).casefold()


def words_in(receipt: Receipt) -> list[str]:
    words = [receipt.excerpt, *(part for each in receipt.rulings for part in (each.claim, each.quote, each.reason))]
    for call in receipt.calls:
        words += [call.summary, dumped(call.arguments), call.result or "", *(each.quote for each in call.facts)]
    return words
