"""A flood on one board holds up no other. These tests check the order of work, and never its time."""

from concurrent.futures import ThreadPoolExecutor

from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic
from scorekeeper.projections.storage.waiters import Waiters
from scorekeeper.services import door
from scorekeeper.services.runtime.pipeline import Pipeline
from tests.support.processes import eventually
from tests.support.turns import human, said

FLOOD = 120


def submit(service, *turns):
    service.submit(entries := [door.admit(Turn(**each), "harness") for each in turns])
    return entries


def flood(service, board="busy", turns=FLOOD):
    return submit(service, *(said("Done.", board=board) for _ in range(turns)))


def signed(service):
    """The board of each receipt, in the log's order."""
    return [each.board for each in service.log.read(Topic.RECEIPTS)]


def test_a_short_batch_has_the_quiet_boards_turn_however_many_boards_are_flooded(service):
    for number in range(20):
        flood(service, f"busy-{number}", 5)
    submit(service, human("Never push.", board="quiet"))
    assert service.runtime.advance()
    assert "quiet" in signed(service)
    assert len(signed(service)) <= 32


def test_a_flooded_board_moves_while_quiet_boards_fill_every_batch(service):
    flood(service, turns=20)
    for _ in range(2):
        submit(service, *(said("Done.", board=f"quiet-{number}") for number in range(40)))
        service.runtime.advance()
    assert signed(service).count("busy") == 20


def test_a_long_catch_up_hands_the_write_lock_to_whoever_waits(project, service, monkeypatch):
    monkeypatch.setattr("scorekeeper.projections.storage.waiters._PATIENCE_SECONDS", 60)
    flood(service)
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
    assert signed(service).index("quiet") <= 32
    assert len(signed(service)) == FLOOD + 1
