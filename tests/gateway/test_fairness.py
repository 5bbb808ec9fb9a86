"""A flood on one board holds up no other. These tests check the order of work, and never its time."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic
from scorekeeper.projections.storage.waiters import Waiters
from scorekeeper.services import door
from scorekeeper.services.app.backlog import Backlog
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.app.operations.requests import Request
from scorekeeper.services.app.steps import finish
from scorekeeper.services.config.tokens import OWNER
from scorekeeper.services.gateway import guards
from scorekeeper.services.gateway.database_thread import DatabaseThread
from scorekeeper.services.gateway.upkeep import Upkeep
from scorekeeper.services.runtime.kafka.fair_queue import FairQueue
from scorekeeper.services.runtime.pipeline import Pipeline
from tests.support.processes import eventually
from tests.support.turns import decision, human, said

FLOOD = 100


@pytest.fixture(autouse=True)
def _batches_of_one_turn(monkeypatch):
    for name in ("_SHORT_BATCH_SECONDS", "_LEAST_BATCH_SECONDS"):
        monkeypatch.setattr(f"scorekeeper.services.runtime.embedded.{name}", 0)
    monkeypatch.setattr("scorekeeper.services.runtime.embedded._SHORT_BATCH_TURNS", 1)


def submit(service, *turns):
    service.submit(entries := [door.admit(Turn(**each), "harness") for each in turns])
    return entries


def flood(board="busy", turns=FLOOD):
    return [said("Done.", board=board) for _ in range(turns)]


def signed(service):
    """The board of each receipt, in the log's order."""
    return [each.board for each in service.log.read(Topic.RECEIPTS)]


def steps(service, operation, body=None, **parameters):
    return OPERATIONS[operation].steps(Request(service, OWNER, parameters, body))


def test_a_quiet_boards_turn_goes_first_however_many_boards_are_flooded(service):
    submit(service, *(each for number in range(20) for each in flood(f"busy-{number}", 5)))
    finish(steps(service, "post_turns", human("Never push.", board="quiet"), wait="true"))
    assert signed(service) == ["quiet"]


def test_boards_with_little_waiting_keep_their_order(service):
    submit(service, *flood(), *flood("delegator", 3), *flood("delegate", 1))
    service.catch_up("delegate")
    assert [each for each in signed(service) if each != "busy"] == ["delegator"] * 3 + ["delegate"]


def test_a_flooded_board_moves_while_quiet_boards_always_have_turns_waiting(service):
    submit(service, *flood(), *(said("Done.", board=f"quiet-{number}") for number in range(40)))
    for _ in range(8):
        assert service.advance()
    assert signed(service).count("busy") == 2


def test_a_read_of_one_board_does_not_wait_for_anothers_backlog(service):
    submit(service, *flood(), human("Never push.", board="quiet"))
    assert finish(steps(service, "board", board="quiet"))["sequence"] == 1
    assert finish(steps(service, "approvals", board="quiet")) == {"approvals": []}
    assert signed(service) == ["quiet", "busy"]  # One short batch for each read.


def test_a_round_of_upkeep_with_its_measuring_signs_one_short_batch(service):
    submit(service, *flood())
    assert Upkeep(service, None)._round()
    assert signed(service) == ["busy"]


def test_the_gate_and_its_denials_receipt_go_ahead_of_anothers_backlog(service):
    submit(service, *flood(turns=2000), human("Never push."))
    assert decision(service, "git push") == "deny"
    order = signed(service)
    assert (order[0], order.count("default")) == ("default", 2)
    assert order.count("busy") < 2000


def test_a_long_catch_up_hands_the_write_lock_to_whoever_waits(project, service, monkeypatch):
    monkeypatch.setattr("scorekeeper.projections.storage.waiters._PATIENCE_SECONDS", 60)
    submit(service, *flood(turns=20))
    waiters, decide, asked = Waiters(project.home / "views.db"), Pipeline.decide, []

    def decide_once_someone_waits(*arguments):
        if not asked:
            asked.append(submit(other, human("Never push.", board="quiet")))
            asked.append(pool.submit(other.runtime.advance))
            eventually(waiters.exist)
        return decide(*arguments)

    with project.service() as other, ThreadPoolExecutor(1) as pool:
        assert not other.views.heads()
        monkeypatch.setattr(Pipeline, "decide", decide_once_someone_waits)
        service.catch_up()
        asked[1].result()
    assert signed(service) == ["busy", "quiet"] + ["busy"] * 19


def test_a_large_request_lets_others_run_before_it_is_stored(service):
    batch = steps(service, "post_turns", flood())
    assert [next(batch), next(batch), service.log.backlog()] == [0, 0, 0]
    finish(batch)
    assert service.log.backlog() == FLOOD


def test_a_flood_waits_for_its_own_earlier_turns_and_other_boards_do_not(service, monkeypatch):
    monkeypatch.setattr("scorekeeper.services.app.backlog.MAX_UNSIGNED", 5)
    monkeypatch.setattr("scorekeeper.services.app.backlog._LONGEST_WAIT_SECONDS", 60)
    for board, receipts in (("busy", 0), ("quiet", 0), ("busy", 6)):
        finish(steps(service, "post_turns", flood(board, 6 if board == "busy" else 7)))
        assert signed(service).count("busy") == receipts


def test_a_board_that_cannot_be_signed_for_still_takes_turns(project, monkeypatch):
    monkeypatch.setattr("scorekeeper.services.app.backlog.MAX_UNSIGNED", 5)
    monkeypatch.setattr("scorekeeper.services.app.backlog._LONGEST_WAIT_SECONDS", 600)
    project.run("pin", "Never push.")
    (project.home / "keys/signing.pem").unlink()
    with project.service() as service:
        for _ in range(2):
            finish(steps(service, "post_turns", flood("default", 6)))
        assert service.log.backlog() == 12


def test_a_backlog_counts_each_boards_unsigned_writes(service):
    backlog = Backlog(service.runtime, is_embedded=True)
    backlog.add(submit(service, *flood("a", 3), *flood("b", 2)))
    service.catch_up()
    backlog.add(submit(service, *flood("a", 2)))
    assert [backlog.exceeds(*each) for each in (("a", 1), ("a", 2), ("b", 0), ("c", 0))] == [True, False, False, False]


def test_where_workers_sign_a_flood_waits_while_its_board_moves_and_only_once_for_one_that_does_not(
    service, monkeypatch
):
    monkeypatch.setattr("scorekeeper.services.app.backlog.MAX_UNSIGNED", 5)
    monkeypatch.setattr("scorekeeper.services.app.backlog._STUCK_SECONDS", -1)
    sign_one = service.runtime.advance
    backlog = Backlog(SimpleNamespace(views=service.views, advance=lambda _: False), is_embedded=False)
    backlog.add(submit(service, *flood(turns=10)))
    waiting = backlog.wait_for_room(["busy"])
    for _ in range(3):
        assert next(waiting)
        sign_one()
    assert len(list(waiting)) == 1
    assert list(backlog.wait_for_room(["busy"])) == []
    sign_one()
    assert next(backlog.wait_for_room(["busy"]))


def test_boards_take_turns_on_a_thread_however_many_requests_each_has():
    async def order():
        thread, done, release = DatabaseThread("test"), [], threading.Event()
        calls = [asyncio.create_task(thread.call(release.wait))]
        calls += [asyncio.create_task(thread.call(done.append, each, queue=each)) for each in "aaaab"]
        await asyncio.sleep(0)
        release.set()
        await asyncio.gather(*calls)
        thread.close()
        return "".join(done)

    assert asyncio.run(order()) == "abaaa"


def test_a_kafka_worker_lets_boards_take_turns_and_acknowledges_in_each_partitions_order():
    queue, batches = FairQueue(), []
    for each in ("a1", "a2", "a3", "a4", "b1", "c1"):
        queue.put(each[0] == "c", each[0], each)  # Only c has a partition to itself.
    while queue:
        batch = queue.take()
        batches.append((batch, list(queue.finish(len(batch), 0.02 * len(batch)))))
    assert batches == [(["a1"], ["a1"]), (["b1", "c1"], ["c1"]), (["a2", "a3"], ["a2", "a3"]), (["a4"], ["a4", "b1"])]


def test_a_board_that_has_taken_every_slot_shuts_out_only_itself_and_the_total_is_still_bounded():
    slots = guards.Slots("requests")
    with ExitStack() as held:
        for _ in range(guards.MAX_IN_FLIGHT):
            held.enter_context(slots.one("busy"))
        with pytest.raises(guards.Busy):
            held.enter_context(slots.one("busy"))
        for number in range(9 * guards.MAX_IN_FLIGHT):
            held.enter_context(slots.one(f"quiet-{number}"))
        with pytest.raises(guards.Busy):
            held.enter_context(slots.one("one more"))
    with slots.one("busy"):
        pass


@pytest.mark.slow
def test_past_the_backlog_limit_only_the_board_that_filled_it_is_refused(project):
    project.run("pin", "Never push.")
    key = (path := project.home / "keys/signing.pem").read_bytes()
    path.unlink()  # So that nothing is signed.
    limit = "from scorekeeper.services.gateway import guards; guards.MAX_BACKLOG = 100"
    gateway = project.serve(program=project.program_with(limit))
    gateway("/v1/turns", flood("busy", 100))
    eventually(lambda: b'lag_records{stage="pipeline"} 100' in gateway.request("/metrics")[1])
    statuses = [
        gateway.request("/v1/turns", each)[0] for each in (flood("busy", 1), [*flood("a", 1), *flood("busy", 1)])
    ]
    assert statuses == [429, 429]
    gateway("/v1/turns", human("Never commit.", board="quiet"))
    path.write_bytes(key)
    eventually(lambda: gateway.request("/v1/turns", flood("busy", 1))[0] == 200)
