"""No clock outranks the human, and an old history never changes a later commitment."""

import pytest

from scorekeeper.events.inputs import Confirm, Resolve
from scorekeeper.events.stages import Op
from tests.detector.kit import (
    DAY,
    MINUTE,
    MONGO,
    MYSQL,
    POSTGRES,
    PUSH,
    agent,
    command,
    does,
    given,
    human,
    made_in,
    permits,
    pin,
    states,
    use,
    withdraws,
)

YEAR = 365 * DAY


@pytest.mark.parametrize("role", ["agent", "harness", "operator"])
@pytest.mark.parametrize("clock_error", [90, 70 * YEAR])
@pytest.mark.parametrize("order", [human(states(POSTGRES)), pin(POSTGRES)], ids=["prompt", "pin"])
def test_a_turn_dated_in_the_future_does_not_outrank_the_human(role, clock_error, order):
    board = given(agent(states(MONGO), role=role, clock_error=clock_error)).when(order).then(Op.SUPERSEDE)
    assert not board.stops(use(POSTGRES))


def test_a_prompt_dated_in_the_future_does_not_outrank_the_next_one():
    given(human(states(MONGO), clock_error=YEAR)).when(human(states(POSTGRES))).then(Op.SUPERSEDE)


def test_a_slow_clock_does_not_put_the_human_below_an_agent():
    given(agent(states(MONGO))).when(human(states(POSTGRES), clock_error=-DAY / 2)).then(Op.SUPERSEDE)


def test_an_agent_cannot_date_its_act_before_the_ban():
    given(pin("forbid:push")).when(agent(does(PUSH), role="agent", clock_error=-YEAR)).then(Op.BRANCH_CONFLICT)


def test_an_act_in_an_old_history_does_not_break_a_later_ban():
    given(pin("forbid:push")).when(agent(does(PUSH), clock_error=-YEAR)).then()


@pytest.mark.parametrize("later", [human, agent])
def test_a_choice_in_an_old_history_is_stored_as_superseded(later):
    board = given(later(states(POSTGRES))).when(human(states(MONGO), clock_error=-YEAR)).then(Op.ASSERT)
    assert (board.status("#1"), board.status("#2")) == ("active", "superseded")


@pytest.mark.parametrize("claim", [permits("permit:push"), withdraws("forbid:push")])
def test_an_old_history_does_not_lift_a_later_ban(claim):
    assert given(pin("forbid:push")).when(human(claim, clock_error=-YEAR)).then().stops(PUSH)


@pytest.mark.parametrize(
    "again",
    [
        human(states(POSTGRES)),
        pin(POSTGRES),
        command(Confirm(commitment_id=made_in("#1"))),
        command(Resolve(keep=made_in("#1"))),
    ],
    ids=["said", "pinned", "confirmed", "kept"],
)
def test_an_old_history_does_not_undo_what_the_human_has_since_stood_by(again):
    board = given(human(states(POSTGRES), clock_error=-2 * YEAR), agent(states(MYSQL)), again)
    board.when(human(states(MONGO), clock_error=-YEAR))
    assert not board.stops(use(POSTGRES))


def test_within_an_old_history_its_own_order_holds():
    board = given(human(states(POSTGRES), clock_error=-YEAR))
    board.when(human(states(MONGO), clock_error=MINUTE - YEAR)).then(Op.SUPERSEDE)
