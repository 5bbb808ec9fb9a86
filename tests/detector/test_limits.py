"""No cap drops the human's word in silence, and no input or bug stops a board."""

import pytest

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS
from scorekeeper.events.inputs import Pin, Resolve
from scorekeeper.events.log.kafka import MAX_RECORD_BYTES
from scorekeeper.events.stages import Op
from scorekeeper.events.turn import Caller
from scorekeeper.events.wire import encode
from scorekeeper.services.detector import decider
from tests.detector.kit import (
    MONGO,
    POSTGRES,
    agent,
    command,
    given,
    human,
    made_in,
    permits,
    pin,
    states,
    withdraws,
    write,
)
from tests.support.turns import decision

LEGACY = "forbid:write=legacy/"


@pytest.mark.parametrize("place", [0, 30, 60])
@pytest.mark.parametrize(
    ("claim", "ruling"),
    [(permits("permit:write=vendor/lib.py"), Op.ASSERT), (withdraws("forbid:write=vendor/"), Op.RETRACT)],
)
def test_the_humans_word_finds_its_ban_among_sixty_others(place, claim, ruling):
    bans = [pin(f"forbid:write=*.ext{number}") for number in range(60)]
    bans.insert(place, pin("forbid:write=vendor/"))
    assert not given(*bans).when(human(claim)).then(ruling).stops(write("vendor/lib.py"))


def test_eighty_challengers_all_close_when_the_human_keeps_the_incumbent():
    board = given(pin(POSTGRES), *(agent(states(MONGO), name=f"a{number}") for number in range(80)))
    assert board.board.count(live=True) == 81
    board.when(command(Resolve(keep=made_in("#1")))).then(Op.SUPPORT)
    assert [each.status for each in board.board.commitments(live_only=True)] == ["active"]


def _largest_pin(number):
    """Each of its texts is as long as allowed, in characters of four bytes."""
    starts = [f"{'forbid:write=' if each < 9 else 'topic:'}{number}-{each}" for each in range(63)]
    claim, *tags = (each.ljust(MAX_QUOTE_CHARACTERS, "\U00020000") for each in [str(number), *starts])
    allowed = Pin(claim=claim, scope=(LEGACY, *tags))
    return pin(*allowed.scope, text=allowed.claim)


def test_a_verdict_too_large_for_kafka_is_cut_and_says_so_and_sending_it_again_does_the_rest():
    board, problems = given(*map(_largest_pin, range(40))), []
    while board.stops(write("legacy/a.py")):
        verdict = board.when(human(withdraws(LEGACY))).verdict
        assert verdict.rulings
        assert len(encode(verdict)) < MAX_RECORD_BYTES - 2**16
        problems.append(verdict.problem)
    assert problems.pop() == ""
    assert problems
    assert all("send it again" in each for each in problems)
    assert board.board.count(live=True) == 40


def test_a_bug_in_the_detector_gives_a_receipt_that_says_so_and_stops_no_board(service, monkeypatch):
    def state(claim, draft):
        real(claim, draft)
        if claim.text == "Never commit":
            raise KeyError(claim.text)

    real = decider.state
    monkeypatch.setattr(decider, "state", state)
    pins = [("shop", "commit"), ("shop", "push"), ("other", "push")]
    failed, *later = service.receipts(
        [
            service.send(
                Caller(board=board, agent="operator"), Pin(claim=f"Never {act}", scope=(f"forbid:{act}",)), "operator"
            )
            for board, act in pins
        ]
    )
    assert (failed.rulings, failed.commitments) == ((), ())
    assert failed.problem == "the turn was not judged: the detector raised KeyError"
    assert [each.problem for each in later] == ["", ""]
    assert [decision(service, "git push", board=board) for board in ("shop", "other")] == ["deny", "deny"]
