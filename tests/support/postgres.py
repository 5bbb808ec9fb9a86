"""A real PostgreSQL, started with deploy/postgres/local."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psycopg
import pytest

from scorekeeper.projections import read_models
from scorekeeper.projections.storage.postgres.cache import PostgresCache
from scorekeeper.projections.storage.postgres.connection import Address
from tests.support.processes import ROOT, children

LOCAL = ROOT / "deploy/postgres/local"


def is_installed():
    return not subprocess.run([sys.executable, LOCAL, "check"]).returncode


class Server:
    """Its database sorts as English does, so that no order holds only by the luck of the locale."""

    def __enter__(self):
        if not is_installed():
            pytest.skip("some tests need PostgreSQL's server, which is not installed")
        self.folder = Path(tempfile.mkdtemp(prefix="postgres"))  # Not under pytest's, which is for its owner alone.
        first = self._local("up").strip()
        with psycopg.connect(first, autocommit=True) as admin:
            admin.execute("ALTER SYSTEM SET fsync = off")  # Processes are killed here, and never the machine.
            admin.execute("SELECT pg_reload_conf()")
            admin.execute("CREATE DATABASE tests TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
        self.url = first.removesuffix("postgres") + "tests"
        self.password = (self.folder / "password").read_text()
        return self

    def __exit__(self, *_):
        self._local("down")

    def sql(self, statement):
        with psycopg.connect(self.url, autocommit=True) as admin:
            cursor = admin.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def open(self, fleet, access="write", schema=read_models.SCHEMA):
        return PostgresCache(Address(self.url), fleet, schema, access)

    @contextmanager
    def crashed(self):
        self._local("stop")
        try:
            yield
        finally:
            self._local("start")

    @contextmanager
    def frozen(self):
        """It takes connections and statements, and answers none."""
        first = int((self.folder / "data/postmaster.pid").read_text().split()[0])
        os.kill(first, signal.SIGSTOP)
        others = children(first)
        try:
            _signal(others, signal.SIGSTOP)
            yield
        finally:
            _signal([first, *others], signal.SIGCONT)

    def _local(self, *words):
        return subprocess.check_output([sys.executable, LOCAL, *words, "--dir", self.folder], text=True)


def _signal(processes, number):
    for each in processes:
        with suppress(ProcessLookupError):
            os.kill(each, number)


@contextmanager
def in_place_of_sqlite(server):
    """Read models that this process opens are in PostgreSQL, so that a test of the embedded runtime tests that SQL."""
    run = os.urandom(8).hex()

    def opened(path, schema, *, reads_only):
        cache = server.open(os.urandom(8).hex() if path == ":memory:" else f"{run} {path}", schema=schema)
        if not cache.exists():
            with cache.transaction():
                if not cache.exists():
                    cache.clear()
        return cache

    with patch.object(read_models, "SqliteCache", opened):
        yield


_ROW_NUMBERS = {
    "turns": "id",
    "receipts": "id",
    "receipt_words": "rowid",
    "inbox": "id",
    "inbox_groups": "latest",
    "past_calls": "id",
    "indexed_receipts": "last",
    **dict.fromkeys(("approvals", "commitments", "commitment_keys", "passes", "unsettled", "versions"), "ordinal"),
}


def rows_of(server, schema):
    """Every table, less the numbers that say in which order receipts of different boards happened to be read."""
    found = {}
    with psycopg.connect(server.url) as admin:
        admin.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        for (table,) in admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = %s", [schema]).fetchall():
            turn = "rowid" if table == "receipt_words" else "turn"
            receipt = f"SELECT receipt_id FROM {schema}.turns WHERE id = (to_jsonb(t) ->> '{turn}')::bigint"
            row = f"(to_jsonb(t) - 'turn' - '{_ROW_NUMBERS.get(table, '')}')::text"
            found[table] = sorted(admin.execute(f"SELECT {row}, coalesce(({receipt}), '') FROM {schema}.{table} t"))
    return found
