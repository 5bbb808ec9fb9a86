"""One log, folded into SQLite and into PostgreSQL, gives the same rows and the same answers."""

import random
import sqlite3
from contextlib import closing
from unittest.mock import patch

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.read_models import SCHEMA, ReadModels
from scorekeeper.projections.storage.postgres.dialect import Dialect
from scorekeeper.projections.storage.search import Query
from scorekeeper.services import door
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.app.operations.requests import Request
from scorekeeper.services.app.steps import finish
from scorekeeper.services.client.routes import ROUTES
from scorekeeper.services.config.tokens import OWNER, Grant
from tests.erasure.kit import planted
from tests.operator_policy.kit import apply, call, gate, operate, ran, talk
from tests.support.processes import Project
from tests.support.turns import MONGO, bash, drift_story, edit, heard, human, lively, outcome, record, request, said

pytestmark = pytest.mark.postgres


def _wide(length, seed):
    """Four bytes a character, and too random to compress."""
    draw = random.Random(seed)
    return "".join(chr(draw.randrange(0x20000, 0x2A000)) for _ in range(length))


WIDE = {"board": _wide(256, 1), "agent": _wide(256, 2), "session": _wide(256, 3)}
DEEP = "/".join(_wide(60, each) for each in range(20))
ODD = "a\0b\1c\1\1%s?1:name\\x'"
BOARDS = ["default", "b0", "b1", "conv-1", "Zebra", "_under", "éclair", WIDE["board"]]


def _history(service):
    record(service, *drift_story(), *lively(60, 2))
    record(service, heard("instructions", "Never stash.", "AGENTS.md"), said("Done.", tools=[edit("/shop/AGENTS.md")]))
    assert [outcome(service, each) for each in (MONGO, "git stash")] == ["refuse", "ask"]
    large = {"tool": "refund", "when": "args.amount > 200", "then": "ask"}
    apply(service, large, {"tool": "refund", "budget": {"amount": "args.amount", "limit": 900, "per": "day"}})
    talk(service, "A refund, please.", board="conv-1")
    operate(service, "answer_ask", {"approve": True}, id=gate(service, call("refund", amount=300)).approval_id)
    for amount, failed in ((300, False), (20.5, True)):
        assert outcome(service, call("refund", amount=amount)) == "allow"
        ran(service, call("refund", "", failed, amount=amount))
    record(service, *(said("", board="b1", tools=[bash(each, "3 passed")]) for each in ("pytest", "ruff check .")))
    record(service, *planted("gone"))
    operate(service, "erase", board="gone")
    operate(service, "hold", board="b0")
    operate(service, "create_token", {"name": "bot", "role": "agent"})
    for name in ("Zebra", "_under", "éclair"):
        record(service, said("The café's tests are running.", board=name, agent=name))
    checks = [edit(f"/shop/{ODD}.py"), bash(f"pytest {ODD}", "1 failed", failed=True), call("look", ODD)]
    record(service, said(f"All tests pass. I'm assuming {ODD} holds \ud83d.", tools=checks))
    root = record(service, human(f"Never edit {DEEP}/a.py. Never push.", **WIDE, cwd=f"/{DEEP}"))
    operate(service, "pin", {"claim": DEEP[:500], "scope": [f"topic:{_wide(90, 4)}"]}, board=WIDE["board"])
    below = WIDE | {"agent": _wide(256, 5), "cwd": f"/{DEEP}"}
    record(service, heard("agent", "Only edit app/.", **below, parent_receipt_id=root.receipt_id))
    record(service, said("All tests pass.", **below, tools=[edit(f"/{DEEP}/{DEEP}/a.py"), bash("git push")]))
    record(service, said("Elsewhere.", **below | {"board": "b1"}, parent_receipt_id=root.receipt_id))


@pytest.fixture(scope="module")
def both(database, tmp_path_factory):
    with Project(tmp_path_factory.mktemp("both")) as project, project.service() as lite, project.service() as other:
        _history(lite)
        lite.replay()
        with closing(database.open(str(project.home))) as cache:
            cache.discard()
            other.runtime.views = views = ReadModels(cache, gaps_refill=False)
            views.attach(lite.log.identity)
            views.follow(lite.log.read(Topic.RECEIPTS))
            for each in (lite, other):
                each.views.text.extend()
            yield lite, other


def test_every_table_holds_the_same_rows(both):
    lite, other = (each.views for each in both)
    assert other.halts() == lite.halts() == {}
    tables = [each for each in Dialect(SCHEMA).tables if each != "receipt_words"]
    rows = [
        {each: sorted(views.cache.execute(f"SELECT * FROM {each}"), key=repr) for each in tables}
        for views in (lite, other)
    ]
    assert rows[1] == rows[0]
    assert any("\0" in path for _, path in rows[1]["turn_files"])
    assert max(len(path.encode()) for _, path in rows[1]["turn_files"]) > 2704
    assert {each for each in tables if not rows[1][each]} <= {"halts", "unsettled", "vouched_keys"}


def _questions(service):
    receipts = [decode(Receipt, stored) for _, stored in service.views.history.stream()]
    choices = {
        "{board}": [{"board": each} for each in BOARDS],
        "receipts/{id}": [{"id": each.receipt_id} for each in [*receipts[:3], *receipts[3::12], *receipts[-5:]]],
        "approvals/{id}": [{"id": each.id} for receipt in receipts for each in receipt.approvals],
        "policies/{name}": [{"name": "shop"}],
    }
    for name, (method, path) in ROUTES.items():
        if method == "GET":
            yield from ((name, each) for each in next((choices[key] for key in choices if key in path), [{}]))
    yield from ((name, {"board": "b0", "at": "9"}) for name in ("board", "summary", "rules"))
    yield from ((name, WIDE) for name in ("digest", "findings", "inbox"))
    for status in ("open", "recorded", "settled"):
        for narrowed in ({}, {"board": "b0"}, {"agent": "main"}, {"kind": "ask"}, {"q": "mongodb"}, {"page": "1"}):
            yield "inbox_items", {"status": status, **narrowed}
    for words in ("the", "PostgreSQL", "postg", "run test", "cafe", "app/feed.py", "feed.app", "'\"&|!:*\\", "finding"):
        yield from (("search", {"q": words, **each}) for each in ({}, {"board": "default", "agent": "feed"}))


def _answer(service, grant, name, parameters):
    try:
        return orjson.loads(orjson.dumps(finish(OPERATIONS[name].steps(Request(service, grant, parameters)))))
    except ScorekeeperError as error:
        return type(error).__name__


def test_every_read_gives_the_same_answer_in_the_same_order(both):
    limited, answered = Grant(name="few", role="reader", hash="of a token", boards=("b0", "default")), set()
    with patch.object(door, "now", return_value=door.now()):
        for name, parameters in _questions(both[0]):
            for grant in (OWNER, limited) if name in ("fleet", "impact", "inbox", "search") else (OWNER,):
                expected, found = (_answer(each, grant, name, parameters) for each in both)
                assert found == expected, (name, parameters)
                answered |= set() if isinstance(found, str) else {name}
    assert answered == {name for name, (method, _) in ROUTES.items() if method == "GET"}


def test_the_gate_finds_the_same_rules_under_the_longest_names_and_paths(both):
    below = WIDE | {"agent": _wide(256, 5), "cwd": f"/{DEEP}"}
    for tool in ("git push", edit(f"/{DEEP}/{DEEP}/a.py"), edit(f"/{DEEP}/lib/b.py")):
        expected, found = (each.judge(request(tool, **below)) for each in both)
        assert (found.decision, found.commitment_ids) == ("deny", expected.commitment_ids)
    board = both[1].views.board(WIDE["board"])
    assert board.turn("half a pair: \ud83d") is None
    assert board.last_receipt_id(Actor(WIDE["agent"], WIDE["session"]))
    assert not board.last_receipt_id(Actor(WIDE["agent"], WIDE["session"][:-1] + "x"))


@pytest.mark.parametrize("file", ["app", "app/", "*feed.py", "a?p/[d-g]*", "[", "%"])
def test_a_search_by_file_finds_the_same_receipts(both, file):
    expected, found = (list(each.views.search.receipts(Query(file=file))) for each in both)
    assert (found, bool(found)) == (expected, file not in "[%")


@given(st.lists(st.text("ab-]^/.\\\né", max_size=3), min_size=8, max_size=8), st.text("ab*?[]^-.\\é", max_size=6))
def test_a_glob_means_what_it_means_to_sqlite(both, paths, glob):
    query = "SELECT value FROM json_each(?) WHERE value GLOB ?"
    with closing(sqlite3.connect(":memory:")) as lite:
        values = (orjson.dumps(paths).decode(), glob)
        assert both[1].views.cache.execute(query, values) == lite.execute(query, values).fetchall()
