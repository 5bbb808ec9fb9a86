"""Settings, passwords, lost connections and the schemas of two releases."""

import time
from contextlib import closing

import pytest

from scorekeeper.events.errors import BadConfig, Unavailable
from scorekeeper.projections.storage.postgres.cache import PostgresCache
from scorekeeper.projections.storage.postgres.connection import Address
from tests.support.processes import free_port

NOTES = "CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);"
ADD, ALL = "INSERT INTO notes VALUES (NULL, ?)", "SELECT id, name FROM notes ORDER BY name"


def publish(database, fleet, *names, schema=NOTES):
    with closing(database.open(fleet, "draft", schema)) as draft:
        draft.discard()
        with draft.publishing():
            draft.execute_many(ADD, [(each,) for each in names])


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cr%zzet@127.0.0.1/db",
        "postgresql://me:a@s3cr@127.0.0.1/db",
        "postgresql://me:s3cr/et@127.0.0.1/db",
        "postgresql://me:12/s3cr@127.0.0.1/db",
        "postgresql://me:s3cr@[::1/db",
        "mysql://me:s3cr@127.0.0.1/db",
        "host=127.0.0.1 password=a s3cr",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(url):
    with pytest.raises(BadConfig, match="SCOREKEEPER_POSTGRES must be like") as raised:
        Address(url)
    assert "s3cr" not in str(raised.value)
    assert raised.value.__context__ is None


def test_each_missing_setting_is_named(project):
    url = f"postgresql://me:s3cr@127.0.0.1:{free_port()}/db"
    assert "needs SCOREKEEPER_KAFKA" in project.run("serve", status=2, POSTGRES=url).stderr
    kafka = f"127.0.0.1:{free_port()}"
    assert "set SCOREKEEPER_POSTGRES" in project.run("worker", "projector", status=2, KAFKA=kafka).stderr


@pytest.mark.postgres
def test_a_refusal_names_the_server_and_the_cause_but_not_the_password(database):
    database.sql("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1")
    for url, cause in (
        (database.url.replace(database.password, "s3cr"), "password authentication failed"),
        (f"postgresql://me:s3cr@127.0.0.1:{free_port()}/db", "Connection refused"),
        (database.url.replace("/tests", "/latin"), "must be UTF8"),
        (database.url, "`scorekeeper worker projector` builds them"),
    ):
        with pytest.raises((Unavailable, BadConfig), match=f"PostgreSQL at 127.0.0.1:.*{cause}") as raised:
            PostgresCache(Address(url), "none", NOTES, "read").execute(ALL)
        assert "s3cr" not in str(raised.value)
        assert database.password not in str(raised.value)


@pytest.mark.postgres
def test_a_reader_cannot_write_and_text_sorts_by_its_bytes(database, board):
    names = ["b", "B", "é", "a\1", "a\0z", "a", "_", "a\1\1"]
    publish(database, board, *names)
    with closing(database.open(board, "read", NOTES)) as reader:
        assert [name for _, name in reader.execute(ALL)] == sorted(names)
        with pytest.raises(Unavailable, match="read-only"), reader.transaction():
            reader.execute(ADD, ("mine",))
        assert len(reader.execute(ALL)) == len(names)


@pytest.mark.postgres
def test_a_lost_connection_is_replaced_but_never_within_a_transaction(database, board):
    publish(database, board, "first")
    with closing(database.open(board, "write", NOTES)) as writer:

        def cut():
            database.sql(f"SELECT pg_terminate_backend({writer.value('SELECT pg_backend_pid()')}, 9000)")

        cut()
        assert writer.execute(ALL) == [(1, "first")]
        with pytest.raises(Unavailable), writer.transaction():
            writer.execute(ADD, ("half",))
            cut()
            with pytest.raises(Unavailable):
                writer.execute(ADD, ("the other half",))
            writer.execute(ADD, ("the other half",))
        with writer.transaction():
            writer.execute(ADD, ("second",))
        assert writer.execute(ALL) == [(1, "first"), (2, "second")]


@pytest.mark.postgres
def test_a_slow_statement_ends_at_the_deadline(database):
    with closing(database.open("none", "read", NOTES)) as reader:
        assert reader.value("SELECT 1") == 1
        reader.answer_by(time.monotonic() + 0.1)
        with pytest.raises(Unavailable, match="did not answer in time"):
            reader.execute("SELECT pg_sleep(20)")


@pytest.mark.postgres
def test_two_releases_keep_their_own_tables_until_one_has_no_writer(database, board):
    newer = NOTES + "CREATE INDEX IF NOT EXISTS more ON notes (name, id);"
    publish(database, board, "old")
    publish(database, f"{board} of another fleet", "theirs")
    with (
        closing(database.open(board, "read", NOTES)) as old_reader,
        closing(database.open(board, "write", newer)) as new,
        closing(database.open(board, "draft", newer)) as draft,
    ):
        with closing(database.open(board, "write", NOTES)) as old:
            session = old.value("SELECT pg_backend_pid()")
            draft.discard()
            with pytest.raises(Unavailable, match="another process is building"):
                publish(database, board, schema=newer)
            with pytest.raises(Unavailable, match="no read models of this release"):
                new.execute(ALL)
            assert new.drop_unused() == new.drop_unused() == []
            with draft.publishing():
                draft.execute(ADD, ("new",))
            assert (old_reader.execute(ALL), new.execute(ALL)) == ([(1, "old")], [(1, "new")])
            database.sql(f"SELECT pg_terminate_backend({session}, 9000)")
        assert [new.drop_unused(), new.drop_unused()] == [[], [old.name]]


@pytest.mark.postgres
def test_a_reader_moves_to_rebuilt_tables_by_itself(database, board):
    publish(database, board, "before")
    with closing(database.open(board, "read", NOTES)) as reader:
        assert [reader.execute(ALL) for _ in range(8)] == [[(1, "before")]] * 8  # By now its plan is cached.
        publish(database, board, "after")
        assert reader.execute(ALL) == [(1, "after")]
