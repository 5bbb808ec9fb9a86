"""What the hooks remember between events, and what they have yet to send to a gateway."""

import time
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import orjson

from scorekeeper.projections.storage.worker_state import WorkerState

_KEPT_SECONDS = 30 * 86_400


class HookState(WorkerState):
    schema = """
    CREATE TABLE IF NOT EXISTS memos (name TEXT PRIMARY KEY, value BLOB, written REAL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS spool (id INTEGER PRIMARY KEY, turn BLOB);
    CREATE TABLE IF NOT EXISTS memo_boards (name TEXT PRIMARY KEY, board TEXT NOT NULL) WITHOUT ROWID
    """
    board = ""
    """The board that new memos are about."""

    def recall(self, *name: str) -> Any:
        return self._loaded(self._db.value("SELECT value FROM memos WHERE name = ?", ("\n".join(name),)))

    def remember(self, *name: str, value: object) -> None:
        row = ("\n".join(name), orjson.dumps(value), time.time())
        self._db.execute("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", row)
        if self.board and not isinstance(value, int):
            self._db.execute("INSERT OR REPLACE INTO memo_boards VALUES (?, ?)", (row[0], self.board))

    def take(self, *name: str) -> Any:
        taken = self._db.value("DELETE FROM memos WHERE name = ? RETURNING value", ("\n".join(name),))
        return self._loaded(taken)

    def forget_old(self) -> None:
        self._db.execute("DELETE FROM memos WHERE written < ?", (time.time() - _KEPT_SECONDS,))
        self._db.execute("DELETE FROM memo_boards WHERE name NOT IN (SELECT name FROM memos)")

    def erase(self, until: Mapping[str, str]) -> None:
        """What each board had here by that time. A memo that an earlier release wrote may be any board's.

        Flags and offsets stay. They hold no text, and without them a transcript would be recorded again.
        """

        def is_erased(body: Any) -> bool:
            return body.get("board") in until and body.get("time", "") <= until[body["board"]]

        with self.transaction():
            memos = "SELECT name, value, written, board FROM memos LEFT JOIN memo_boards USING (name)"
            for name, value, written, board in self._db.execute(memos):
                when = until.get(board) if board else max(until.values())
                is_text = not isinstance(self._loaded(value), int)
                if is_text and when and written <= datetime.fromisoformat(when).timestamp():
                    self._db.execute("DELETE FROM memos WHERE name = ?", (name,))
            for number in [number for number, body in self.spooled() if is_erased(body)]:
                self.unspool(number)
            for name, body in self._db.execute("SELECT name, value FROM notes WHERE name LIKE 'refused %'"):
                if is_erased(self._loaded(body)):
                    self._db.execute("DELETE FROM notes WHERE name = ?", (name,))
            self._drop_notes([f"dismissed {board} " for board in until])
        self.forget_old()
        self._db.compact()

    def spool(self, body: object) -> None:
        self._db.execute("PRAGMA synchronous = FULL")  # Unlike a memo, this is the only copy.
        self._db.execute("INSERT INTO spool VALUES (NULL, ?)", (orjson.dumps(body),))
        self._db.execute("PRAGMA synchronous = NORMAL")

    def spooled(self) -> list[tuple[int, Any]]:
        rows = self._db.execute("SELECT id, turn FROM spool ORDER BY id")
        return [(number, self._loaded(body)) for number, body in rows]

    def unspool(self, number: int) -> None:
        self._db.execute("DELETE FROM spool WHERE id = ?", (number,))
