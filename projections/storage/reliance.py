"""Which receipts relied on which."""

from scorekeeper.events.stages import Receipt
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS reliances (source TEXT, turn INTEGER, PRIMARY KEY (source, turn)) WITHOUT ROWID;
"""


def fold(db: Database, row: int, receipt: Receipt, _: bytes) -> None:
    db.execute_many(
        "INSERT INTO reliances VALUES (?, ?) ON CONFLICT DO NOTHING", [(each, row) for each in receipt.relied_on]
    )


class Reliance:
    def __init__(self, db: Database) -> None:
        self._db = db

    def relying_on(self, receipt_id: str, limit: int) -> list[str]:
        """The receipts that relied on this one, directly or through others, nearest first."""
        rows = self._db.execute(
            "WITH RECURSIVE later(id) AS (SELECT CAST(?1 AS TEXT) UNION SELECT receipt_id FROM later "
            "JOIN reliances ON source = later.id JOIN turns ON turns.id = turn) SELECT id FROM later LIMIT ?2 OFFSET 1",
            (receipt_id, limit),
        )
        return [found for (found,) in rows]
