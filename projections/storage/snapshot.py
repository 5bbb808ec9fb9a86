"""The state of a Kafka worker, which it folds from its own output."""

from pathlib import Path

from scorekeeper.projections.storage import boards, progress
from scorekeeper.projections.storage.cache import SqliteCache

_SCHEMA = (
    boards.SCHEMA
    + progress.SCHEMA
    + "CREATE TABLE IF NOT EXISTS marks (board TEXT, sequence INTEGER, mark BLOB, PRIMARY KEY (board, sequence)) "
    "WITHOUT ROWID"
)


class Snapshot:
    def __init__(self, path: Path) -> None:
        # A shared file whose write-ahead log is damaged loses its last commits in silence, and the worker would then
        # rule again on sequences that it has already used.
        self.cache = SqliteCache(path, _SCHEMA, shared=False)
        self.boards, self.progress = boards.Boards(self.cache), progress.Progress(self.cache)

    def set_mark(self, board: str, sequence: int, mark: bytes) -> None:
        """A short hash of the verdict at that sequence, by which a repeat is told from a fork."""
        self.cache.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (board, sequence, mark))

    def mark(self, board: str, sequence: int) -> bytes | None:
        mark: bytes | None = self.cache.value(
            "SELECT mark FROM marks WHERE board = ? AND sequence = ?", (board, sequence)
        )
        return mark
