"""Nothing acknowledged is lost or doubled, whatever dies and however many write."""

import json
import multiprocessing
import os
import random
import signal
import time

from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.events.log.interface import Record
from scorekeeper.events.wire import Topic
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.adapters.history import find_sources, read_sources
from scorekeeper.services.app import ingest, proofs
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from tests.support.turns import decision, heard, human, lively, record


def _ingest(home, path, acknowledged):
    ingest._BATCH_TURNS = 7  # Many commits, so that a kill often lands inside one.
    with BoardService(Settings(home)) as service, service.runtime.bulk(), acknowledged.open("ab", buffering=0) as file:
        note = lambda entries: file.write("".join(f" {each.turn_id}." for each in entries).encode())  # noqa: E731
        ingest.Ingestion(service, acknowledge=note).run(read_sources(find_sources([path]), None))


def _turn_ids(service, topic):
    return [json.loads(each.value)["turn_id"] for each in service.log.read(topic)]


def _verifies(service):
    stored = (each.value for each in service.log.read(Topic.RECEIPTS))
    return proofs.verify(stored, Keyring(service.settings).trust()).fault is None


def _kill_a_hundred_times(project, acknowledged):
    with BoardService(Settings(project.folder / "warm")) as service:
        record(service, *lively(50))  # So that each child starts at once, and the kill falls in its work.
    draw, turns = random.Random(1), list(lively(20_000, boards=3))
    for _ in range(100):
        done = len({*acknowledged.read_text().split()})
        path = project.write_lines("turns.jsonl", turns[max(done - 20, 0) : done + 1500])
        if not (child := os.fork()):
            _ingest(project.home, path, acknowledged)
            os._exit(0)
        time.sleep(draw.uniform(0, 0.12))
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])


def test_kill_9_at_a_hundred_random_moments_of_an_ingest(project):
    acknowledged = project.write("acknowledged", "")
    killer = multiprocessing.get_context("fork").Process(target=_kill_a_hundred_times, args=(project, acknowledged))
    killer.start()
    killer.join()
    assert killer.exitcode == 0
    promised = {each[:-1] for each in acknowledged.read_text().split() if each.endswith(".")}
    with project.service() as service:
        service.catch_up()
        receipts = _turn_ids(service, Topic.RECEIPTS)
        assert len(promised) > 200
        assert promised <= set(receipts)
        assert receipts == _turn_ids(service, Topic.TURNS)
        assert len(set(receipts)) == len(receipts)
        boards = [list(service.board(f"b{n}").commitments()) for n in range(3)]
        assert _verifies(service)
        assert service.replay() == len(receipts)
        assert boards == [list(service.board(f"b{n}").commitments()) for n in range(3)]


def test_eight_writers_at_once_on_a_new_home(project):
    turns = list(lively(1600))
    writers = [project.start("ingest", project.write_lines(f"{n}.jsonl", turns[n::8] + turns[:20])) for n in range(8)]
    assert [each.wait(120) for each in writers] == [0] * 8
    with project.service() as service:
        assert sorted(_turn_ids(service, Topic.RECEIPTS)) == sorted(each["turn_id"] for each in turns)
        assert _verifies(service)


def test_read_models_that_are_deleted_or_damaged_come_back(project):
    project.run("ingest", project.write_lines("turns.jsonl", lively(100)))
    before = project.json("board")
    (project.home / "views.db").unlink()
    assert project.json("board") == before
    (project.home / "views.db").write_text("not a database, " * 1000)
    assert project.json("board") == before


def test_any_redelivery_gives_the_same_read_model(service):
    record(service, *lively(60, boards=2))
    stored = [(each.board, each.value) for each in service.log.read(Topic.RECEIPTS)]

    @given(st.lists(st.tuples(st.integers(0, 59), st.integers(1, 30)), max_size=6))
    def check(stretches):
        delivered = [each for start, length in stretches for each in stored[start : start + length]] + stored
        views = ReadModels(":memory:", Keyring(service.settings).trust())
        assert views.follow(Record(0, offset, *each) for offset, each in enumerate(delivered)) == 60
        assert views.heads() == service.views.heads()
        assert not views.halts()
        assert list(views.board("b0").commitments()) == list(service.board("b0").commitments())

    check()


def test_limits_and_chains_hold_in_whatever_order_a_lineage_arrives(service):
    turns = [human("Only touch docs/ for this.", agent="a0", turn_id="t0")]
    turns += [
        heard("agent", "Carry on.", agent=f"a{n}", turn_id=f"t{n}", parent_turn_id=f"t{n - 1}") for n in range(1, 5)
    ]

    @given(st.permutations(turns), st.lists(st.sampled_from(turns), max_size=3))
    def check(order, repeats):
        board = os.urandom(6).hex()
        record(service, *({**each, "board": board} for each in order + repeats))
        leaf = record(service, {**turns[-1], "board": board})
        assert service.board(board).sequence == 5
        above = service.views.chains.ancestors(leaf.receipt_id).receipt_ids
        assert [service.views.history.receipt(each).agent for each in above] == ["a0", "a1", "a2", "a3"]
        assert decision(service, "touch src/a.py", board=board, agent="a4") == "deny"
        assert decision(service, "touch src/a.py", board=board, agent="stranger") == "allow"

    check()


def test_a_board_never_holds_a_dangling_conflict_or_two_unordered_rivals(service):
    @given(st.integers(0, 10**6))
    def check(seed):
        prefix = os.urandom(6).hex()
        record(service, *lively(40, seed=seed, prefix=prefix))
        live = {each.id: each for each in service.board(prefix + "0").commitments(live_only=True)}
        contested = {other for each in live.values() for other in each.conflicts_with}
        assert contested == {
            each.id for each in live.values() if each.status == "conflicted" and not each.conflicts_with
        }
        chosen = {rule.value for each in live.values() if each.binds for rule in each.rules if rule.mode == "choose"}
        assert len(chosen) <= 1

    check()
