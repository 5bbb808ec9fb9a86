"""What the hooks remember between events. None of it is the record: that is the log."""

import time
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.services.config.home import prepare
from scorekeeper.services.workers.follower import WorkerState

_KEPT_SECONDS = 30 * 86_400
_SCHEMA = """
CREATE TABLE IF NOT EXISTS memos (name TEXT PRIMARY KEY, value BLOB, written REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS spool (id INTEGER PRIMARY KEY, turn BLOB)
"""


class HookState(WorkerState):
    def __init__(self, home: Path) -> None:
        prepare(str(home))
        super().__init__(home / "hooks.db", _SCHEMA)

    def recall(self, *name: str) -> Any:
        row = self.db.execute("SELECT value FROM memos WHERE name = ?", ("\n".join(name),)).fetchone()
        return orjson.loads(row[0]) if row else None

    def remember(self, *name: str, value: object) -> None:
        self.db.execute(
            "INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", ("\n".join(name), orjson.dumps(value), time.time())
        )

    def take(self, *name: str) -> Any:
        rows = self.db.execute("DELETE FROM memos WHERE name = ? RETURNING value", ("\n".join(name),)).fetchall()
        return orjson.loads(rows[0][0]) if rows else None

    def forget_old(self) -> None:
        self.db.execute("DELETE FROM memos WHERE written < ?", (time.time() - _KEPT_SECONDS,))

    def spool(self, turn: object) -> None:
        self.db.execute("PRAGMA synchronous = FULL")  # Unlike a memo, this is the only copy.
        self.db.execute("INSERT INTO spool VALUES (NULL, ?)", (orjson.dumps(turn),))
        self.db.execute("PRAGMA synchronous = NORMAL")

    def spooled(self) -> list[tuple[int, Any]]:
        return [
            (number, orjson.loads(turn)) for number, turn in self.db.execute("SELECT id, turn FROM spool ORDER BY id")
        ]

    def unspool(self, number: int) -> None:
        self.db.execute("DELETE FROM spool WHERE id = ?", (number,))
