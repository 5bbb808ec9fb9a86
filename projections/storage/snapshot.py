"""The state of a Kafka worker, which it folds from its own output."""

from pathlib import Path

from scorekeeper.events.proof.merkle import Tree
from scorekeeper.events.stages import Header
from scorekeeper.projections.storage import boards, erasure, progress
from scorekeeper.projections.storage.cache import SqliteCache

_SCHEMA = (
    boards.SCHEMA
    + progress.SCHEMA
    + "CREATE TABLE IF NOT EXISTS marks (board TEXT, sequence INTEGER, mark BLOB, PRIMARY KEY (board, sequence)) "
    "WITHOUT ROWID;"
    + "CREATE TABLE IF NOT EXISTS trees (board TEXT PRIMARY KEY, size INTEGER, peaks BLOB, erased INTEGER);"
    + "CREATE TABLE IF NOT EXISTS erased_inputs (receipt_id TEXT PRIMARY KEY) WITHOUT ROWID"
)


class Snapshot:
    def __init__(self, path: Path) -> None:
        # A shared file whose write-ahead log is damaged loses its last commits in silence, and the worker would then
        # rule again on sequences that it has already used.
        self.cache = SqliteCache(path, _SCHEMA, shared=False)
        self.boards, self.progress = boards.Boards(self.cache), progress.Progress(self.cache)
        self.erasures = erasure.Erasures(self.cache)

    def set_mark(self, board: str, sequence: int, mark: bytes) -> None:
        """A short hash of the verdict at that sequence, by which a repeat is told from a fork."""
        self.cache.execute("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", (board, sequence, mark))

    def mark(self, board: str, sequence: int) -> bytes | None:
        mark: bytes | None = self.cache.value(
            "SELECT mark FROM marks WHERE board = ? AND sequence = ?", (board, sequence)
        )
        return mark

    def tree(self, board: str) -> Tree:
        """Of the receipts that are signed."""
        for size, peaks in self.cache.execute("SELECT size, peaks FROM trees WHERE board = ?", (board,)):
            return Tree(size, (peaks[at : at + 32] for at in range(0, len(peaks), 32)))
        return Tree()

    def set_tree(self, board: str, tree: Tree, *, is_erased: bool) -> None:
        self.cache.execute(
            "INSERT INTO trees VALUES (?1, ?2, ?3, ?4) "
            "ON CONFLICT DO UPDATE SET size = ?2, peaks = ?3, erased = max(erased, ?4)",
            (board, tree.size, b"".join(tree.peaks), tree.size if is_erased else 0),
        )

    def signed_erasures(self) -> dict[str, int]:
        """For each board that has one, the sequence of the latest."""
        return dict(self.cache.execute("SELECT board, erased FROM trees WHERE erased"))

    def note_erased_inputs(self, board: str) -> None:
        self.cache.execute("INSERT OR IGNORE INTO erased_inputs SELECT receipt_id FROM turns WHERE board = ?", (board,))

    def was_erased(self, event: Header) -> bool:
        """Whether Kafka has delivered it again. One that a caller has sent again since has a later stamp."""
        is_known = self.cache.value("SELECT 1 FROM erased_inputs WHERE receipt_id = ?", (event.receipt_id,))
        return bool(is_known) and event.recorded_at <= self.erasures.latest(event.board).recorded_at

    def needs_compacting(self) -> bool:
        return not self.cache.is_compacted(self.erasures.last_row())

    def compact(self) -> None:
        """Outside a transaction."""
        self.cache.compact_through(self.erasures.last_row())
