"""Nothing acknowledged is lost or doubled, whatever dies or is deleted, and however many write."""

import json
import multiprocessing
import os
import random
import shutil
import signal
from contextlib import contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.log.interface import Record
from scorekeeper.events.stages import Entry
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.adapters.history import find_sources, read_sources
from scorekeeper.services.app import ingest, proofs
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from tests.simulator.faults import dangerous_points, harm
from tests.support.turns import bash, decision, heard, human, lively, record, said

FORKING = multiprocessing.get_context("fork")


@pytest.fixture
def warm(tmp_path):
    """Loads the rules here, so that a forked process starts work at once."""
    with BoardService(Settings(tmp_path / "warm")) as service:
        record(service, *lively(20))


@contextmanager
def _processes(work, *arguments):
    """One for each argument. Gives them, and a pipe into which `work(report, argument)` puts a byte at each report."""
    reading, writing = os.pipe()
    started = [FORKING.Process(target=work, args=(lambda: os.write(writing, b"."), each)) for each in arguments]
    for each in started:
        each.start()
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as progress:
            yield started, progress
    finally:
        for each in started:
            each.kill()
            each.join()


def _turn_ids(service, topic):
    return [json.loads(each.value)["turn_id"] for each in service.log.read(topic)]


def _verifies(service):
    stored = (each.value for each in service.log.read(Topic.RECEIPTS))
    return proofs.verify(stored, Keyring(service.settings).trust()).fault is None


def _assert_as_with_no_fault(project):
    """Every stored turn has the very receipt that a home with the same key gives it, and the boards are the same."""
    shutil.copytree(project.home / "keys", project.folder / "calm" / "keys")
    with project.service() as service, BoardService(Settings(project.folder / "calm")) as calm:
        service.catch_up()
        calm.submit([decode(Entry, each.value) for each in service.log.read(Topic.TURNS)])
        calm.catch_up()
        assert _verifies(service)
        stored, expected = ({each.value for each in home.log.read(Topic.RECEIPTS)} for home in (service, calm))
        assert stored == expected
        assert (service.views.heads(), service.views.halts()) == (calm.views.heads(), {})
        for board in calm.views.heads():
            assert list(service.board(board).commitments()) == list(calm.board(board).commitments())
        return set(_turn_ids(service, Topic.RECEIPTS))


@pytest.mark.parametrize("kills", [15, pytest.param(100, marks=pytest.mark.slow)])
def test_kill_9_at_random_moments_of_an_ingest(project, warm, monkeypatch, kills):
    """The kill follows a drawn number of steps: from the start, or in every other round from the first new turn."""

    def work(report, is_counting):
        def acknowledge(entries):
            nonlocal is_counting
            with acknowledged.open("ab", buffering=0) as file:
                file.write("".join(f" {each.turn_id}." for each in entries).encode())
            is_counting = True

        with dangerous_points(lambda _, weight: is_counting and weight == 1 and report()), project.service() as service:
            ingest.Ingestion(service, acknowledge=acknowledge).run(read_sources(find_sources([path]), None))
            signal.pause()

    monkeypatch.setattr(ingest, "_BATCH_TURNS", 3)  # Many commits, so that a kill often lands inside one.
    acknowledged, promised = project.write("acknowledged", ""), set()
    draw, turns = random.Random(1), list(lively(30 * kills, boards=3))
    for number in range(kills):
        path = project.write_lines("turns.jsonl", turns[max(len(promised) - 1, 0) :][:30])
        with _processes(work, number % 2) as ([child], progress):
            assert len(progress.read(steps := draw.randint(1, 40))) == steps
            child.kill()
            child.join()
        assert child.exitcode == -signal.SIGKILL
        promised = {each[:-1] for each in acknowledged.read_text().split() if each.endswith(".")}
    assert len(promised) >= kills
    assert promised <= _assert_as_with_no_fault(project)


@pytest.mark.parametrize(
    "damage", ["positions SET next = x'00'", "heads SET sequence = NULL", "names SET bitmap = zeroblob(8192)"]
)
def test_read_models_with_a_silently_damaged_value_are_rebuilt(service, damage):
    turn = said("", tools=[bash("grep -r load_orders app/views.py", "load_orders(account)")])
    assert record(service, turn).names
    service.views.cache.execute(f"UPDATE {damage}")
    again = record(service, turn)
    assert (again.sequence, again.names) == (2, "")


@pytest.mark.parametrize("seed", [0, *(pytest.param(each, marks=pytest.mark.slow) for each in range(1, 6))])
def test_read_models_may_be_deleted_or_damaged_while_three_processes_write(project, warm, seed):
    def work(report, waiting):
        with project.service() as service:
            while waiting:
                with suppress(Unavailable):  # The caller is told to try again.
                    record(service, waiting[0])
                    waiting.pop(0)
                    report()

    draw, turns = random.Random(seed), list(lively(120, boards=2, seed=seed))
    with _processes(work, turns[0::3], turns[1::3], turns[2::3]) as (writers, progress):
        while progress.read(draw.randint(1, 8)):
            harm(project.home / "views.db", draw)
        for each in writers:
            each.join()
        assert [each.exitcode for each in writers] == [0, 0, 0]
    assert _assert_as_with_no_fault(project) == {each["turn_id"] for each in turns}


@pytest.mark.slow
def test_eight_writers_at_once_on_a_new_home(project):
    turns = list(lively(1600))
    writers = [project.start("ingest", project.write_lines(f"{n}.jsonl", turns[n::8] + turns[:20])) for n in range(8)]
    assert [each.wait(120) for each in writers] == [0] * 8
    with project.service() as service:
        assert sorted(_turn_ids(service, Topic.RECEIPTS)) == sorted(each["turn_id"] for each in turns)
        assert _verifies(service)


@pytest.mark.parametrize("damage", [b"", b"not a database, " * 1000], ids=["emptied", "overwritten"])
def test_read_models_that_were_damaged_while_closed_come_back(project, damage):
    with project.service() as service:
        record(service, *lively(40))
        before = list(service.board("b0").commitments())
    (project.home / "views.db").write_bytes(damage)
    with project.service() as service:
        assert list(service.board("b0").commitments()) == before


def test_read_models_that_contradict_the_log_are_rebuilt_and_halt_no_board(service):
    record(service, *lively(5))
    for table in ("receipts", "positions"):  # As when some of a file's pages are older than the others.
        service.views.cache.execute(f"DELETE FROM {table}")
    service.views.progress.advance({0: 1})
    assert record(service, human("Hello.", board="b0")).sequence == 6


def test_a_receipt_that_was_damaged_in_the_read_models_is_never_served(project):
    with project.service() as service:
        receipt = record(service, human("Hello.", turn_id="the-one"))
    views = project.home / "views.db"
    views.write_bytes(views.read_bytes().replace(b"the-one", bytes(7)))
    with project.service() as service:
        with pytest.raises(Unavailable, match="is being rebuilt"):
            list(service.views.history.stream())
        service.catch_up()
        assert service.views.history.receipt(receipt.receipt_id) == receipt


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


@pytest.mark.slow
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
