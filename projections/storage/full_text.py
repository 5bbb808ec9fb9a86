"""Full-text search in SQLite. The other form is in `postgres/full_text.py`."""

from collections.abc import Sequence

from scorekeeper.projections.storage.database import Database

TABLE = "receipt_words"
SCHEMA = f"""
CREATE VIRTUAL TABLE IF NOT EXISTS {TABLE} USING fts5(words, tags, content='', columnsize=0, tokenize='porter');
"""


class SqliteFullText:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, row: int, text: str, tags: Sequence[str]) -> None:
        self._db.execute(f"INSERT INTO {TABLE} (rowid, words, tags) VALUES (?, ?, ?)", (row, text, " ".join(tags)))

    def forget(self, board: str) -> bool:
        """The index cannot tell which words were a receipt's."""
        self._db.execute(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('delete-all')")
        return True

    def query(self, phrases: Sequence[str], tags: Sequence[Sequence[str]], *, as_prefixes: bool) -> str:
        quoted = " ".join('"' + each.replace('"', '""') + '"' + "*" * as_prefixes for each in phrases)
        return " AND ".join([f"words : ({quoted})", *(f"tags : ({' OR '.join(each)})" for each in tags)])
