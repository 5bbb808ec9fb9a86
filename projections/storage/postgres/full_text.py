"""Full-text search in PostgreSQL. Words are split here, as SQLite splits them: the server would keep a path whole."""

import re
import unicodedata
from collections.abc import Sequence

from scorekeeper.projections.storage.database import Database
from scorekeeper.projections.storage.full_text import TABLE

DEFINITIONS = (
    "CREATE TEXT SEARCH DICTIONARY stems (TEMPLATE = snowball, LANGUAGE = english)",  # With no stop words.
    "CREATE TEXT SEARCH CONFIGURATION stems (COPY = pg_catalog.simple)",
    "ALTER TEXT SEARCH CONFIGURATION stems ALTER MAPPING FOR asciiword, word WITH stems",
    f"CREATE TABLE {TABLE} (rowid bigint PRIMARY KEY, words tsvector NOT NULL)",
    f"CREATE INDEX ON {TABLE} USING gin (words)",
    f"ALTER TABLE {TABLE} ALTER words SET STATISTICS 20",
    f"INSERT INTO {TABLE} VALUES (0, '')",  # The statistics of a table that has become empty are never replaced.
)
MAX_BYTES = 250_000
"""Of a receipt's words. What is stored for them must stay under 1 MB."""
_WORD = re.compile(r"([^\W_]{1,200})[^\W_]*")
_ACCENT = re.compile("[\u0300-\u036f]")


class PostgresFullText:
    """A tag starts with `#`, so no word in a receipt can pass for one."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, row: int, text: str, tags: Sequence[str]) -> None:
        words = " ".join(_words(text)).encode()[:MAX_BYTES].decode(errors="ignore")
        self._db.execute(
            f"INSERT INTO {TABLE} VALUES (?, to_tsvector('stems', ?) || CAST(? AS tsvector))",
            (row, words, " ".join(f"#{each}" for each in tags)),
        )

    def forget(self, board: str) -> bool:
        """The planner's statistics list common words. The records of earlier erasures stay."""
        erased = "SELECT id FROM turns WHERE board = ? AND id NOT IN (SELECT turn FROM erasures)"
        self._db.execute(f"DELETE FROM {TABLE} WHERE rowid IN ({erased})", (board,))
        self._db.execute(f"ANALYZE {TABLE}")
        return False

    def query(self, phrases: Sequence[str], tags: Sequence[Sequence[str]], *, as_prefixes: bool) -> str:
        wanted = " & ".join(" <-> ".join(words) + ":*" * as_prefixes for words in map(_words, phrases) if words)
        stems = wanted and self._db.value("SELECT CAST(to_tsquery('stems', ?) AS varchar)", (wanted,))
        return " & ".join([stems or "#", *(f"({' | '.join(f'#{tag}' for tag in each)})" for each in tags)])


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text.lower()))))
