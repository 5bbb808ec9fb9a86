"""Crashes, harm to a cache's files, and the points in the production code at which they strike."""

from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

from scorekeeper.events import sqlite_files
from scorekeeper.events.log.sqlite import SqliteLog
from scorekeeper.projections.storage.sqlite import SqliteDatabase
from scorekeeper.services.runtime.pipeline import Pipeline

_PAGE_BYTES, _WAL_HEADER, _FRAME_HEADER = 4096, 32, 24


class Crash(BaseException):
    """A process is killed. No handler of the product's catches it, and open transactions are rolled back."""


def harm(database, draw):
    """Delete, overwrite or cut short some of a cache's three files. Returns what it did."""
    kind = draw.choice(["delete", "delete", "overwrite", "overwrite a page", "cut"])
    paths = [Path(f"{database}{each}") for each in draw.choice([sqlite_files.SUFFIXES, [""], ["-wal"], ["-shm"]])]
    filler, place = draw.choice([b"\0", b"\xa5"]), draw.random()
    for path in paths:
        with suppress(FileNotFoundError):
            if kind == "delete":
                path.unlink()
            elif path.name.endswith("-shm"):
                # SQLite maps this file and trusts it like its own memory: to cut it is SIGBUS, and noise is undefined.
                _overwrite(path, "overwrite", b"\0", 0)
            else:
                _overwrite(path, kind, filler, place)
    return f"{kind} {' '.join(each.name for each in paths)}"


def _overwrite(path, kind, filler, place):
    """Whole pages only. SQLite keeps no checksums of a page in use, and reads part of one as missing or empty rows."""
    size = path.stat().st_size
    first, step = (
        (_WAL_HEADER + _FRAME_HEADER, _FRAME_HEADER + _PAGE_BYTES) if path.name.endswith("-wal") else (0, _PAGE_BYTES)
    )
    page = first + int(place * size) // step * step
    with path.open("r+b") as file:
        if kind == "cut":
            file.truncate(min(page, size))
        elif kind == "overwrite":
            file.write(filler * size)
        else:
            file.seek(page)
            file.write(filler * _PAGE_BYTES)


@contextmanager
def dangerous_points(reached):
    """Calls `reached(name, weight)` around each commit, read of the log and decision, and before each query."""

    def around(owner, name):
        def wrapped(*arguments, **options):
            reached(f"before {name}", 1)
            result = real(*arguments, **options)
            reached(f"after {name}", 1)
            return result

        real = getattr(owner, name)
        return patch.object(owner, name, wrapped)

    def execute(database, sql, parameters=()):
        if not sql.startswith("ROLLBACK"):
            reached(f"before {sql[:30]}", 1 if sql == "COMMIT" else 0.03)
        rows = real_execute(database, sql, parameters)
        if sql == "COMMIT":
            reached("after COMMIT", 1)
        return rows

    real_execute = SqliteDatabase.execute
    with ExitStack() as stack:
        for each in ("admit", "extend", "pending", "read"):
            stack.enter_context(around(SqliteLog, each))
        stack.enter_context(around(Pipeline, "decide"))
        stack.enter_context(patch.object(SqliteDatabase, "execute", execute))
        # There is one thread, so whoever meets a lock gives up, where a real process would wait.
        stack.enter_context(patch.object(sqlite_files, "BUSY_SECONDS", 0))
        yield
