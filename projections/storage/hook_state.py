"""What the hooks remember between events, and what they have yet to send to a gateway."""

import time
from typing import Any

import orjson

from scorekeeper.projections.storage.worker_state import WorkerState

_KEPT_SECONDS = 30 * 86_400


class HookState(WorkerState):
    schema = """
    CREATE TABLE IF NOT EXISTS memos (name TEXT PRIMARY KEY, value BLOB, written REAL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS spool (id INTEGER PRIMARY KEY, turn BLOB)
    """

    def recall(self, *name: str) -> Any:
        return self._loaded(self._db.value("SELECT value FROM memos WHERE name = ?", ("\n".join(name),)))

    def remember(self, *name: str, value: object) -> None:
        row = ("\n".join(name), orjson.dumps(value), time.time())
        self._db.execute("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", row)

    def take(self, *name: str) -> Any:
        taken = self._db.value("DELETE FROM memos WHERE name = ? RETURNING value", ("\n".join(name),))
        return self._loaded(taken)

    def forget_old(self) -> None:
        self._db.execute("DELETE FROM memos WHERE written < ?", (time.time() - _KEPT_SECONDS,))

    def spool(self, body: object) -> None:
        self._db.execute("PRAGMA synchronous = FULL")  # Unlike a memo, this is the only copy.
        self._db.execute("INSERT INTO spool VALUES (NULL, ?)", (orjson.dumps(body),))
        self._db.execute("PRAGMA synchronous = NORMAL")

    def spooled(self) -> list[tuple[int, Any]]:
        rows = self._db.execute("SELECT id, turn FROM spool ORDER BY id")
        return [(number, self._loaded(body)) for number, body in rows]

    def unspool(self, number: int) -> None:
        self._db.execute("DELETE FROM spool WHERE id = ?", (number,))
