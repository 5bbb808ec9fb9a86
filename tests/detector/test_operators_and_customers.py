"""The speakers above and below the human: the operator of a deployed agent, and its customers."""

import pytest

from scorekeeper.events.inputs import Resolve, Retract
from scorekeeper.events.stages import Op
from tests.detector.kit import (
    MONGO,
    POSTGRES,
    PUSH,
    YES,
    agent,
    brief,
    command,
    customer,
    given,
    human,
    instructions,
    made_in,
    permits,
    pin,
    proposes,
    states,
    use,
    withdraws,
)

NO_PUSH = "forbid:push"
LIFTS = [permits("permit:push"), permits("permit:push", duration="standing"), withdraws(NO_PUSH)]


@pytest.mark.parametrize("lift", LIFTS)
@pytest.mark.parametrize("speaker", [human, instructions, customer])
def test_nothing_said_in_a_conversation_lifts_a_locked_pin(speaker, lift):
    assert given(pin(NO_PUSH, locked=True)).when(speaker(lift)).then().stops(PUSH)


def test_only_a_locked_permission_is_an_exception_to_a_locked_pin():
    board = given(pin(NO_PUSH, locked=True))
    assert board.when(pin("permit:push")).stops(PUSH)
    assert not board.when(pin("permit:push", locked=True)).stops(PUSH)


def test_a_humans_rival_choice_is_a_conflict_that_only_an_operator_settles():
    board = given(pin(POSTGRES, locked=True)).when(human(states(MONGO))).then(Op.BRANCH_CONFLICT)
    keep = Resolve(keep=made_in("#2"))
    assert board.when(command(keep, role="harness")).then(problem="is locked").stops(use(MONGO))
    assert not board.when(command(keep)).then(Op.SUPERSEDE).stops(use(MONGO))


def test_only_an_operator_retracts_a_locked_pin():
    board, retract = given(pin(NO_PUSH, locked=True)), Retract(commitment_id=made_in("#1"))
    assert board.when(command(retract, role="harness")).then(problem="is locked").stops(PUSH)
    assert not board.when(command(retract)).then(Op.RETRACT).stops(PUSH)


def test_locking_a_rule_that_the_human_gave_takes_it_out_of_their_hands():
    board = given(human(states(NO_PUSH))).when(pin(NO_PUSH, locked=True)).then(Op.REFINE)
    assert board.when(human(withdraws(NO_PUSH))).stops(PUSH)


@pytest.mark.parametrize("lift", LIFTS)
@pytest.mark.parametrize("earlier", [pin(NO_PUSH), human(states(NO_PUSH)), instructions(states(NO_PUSH))])
def test_a_customer_lifts_nobody_elses_rule(earlier, lift):
    assert given(earlier).when(customer(lift)).then().stops(PUSH)


def test_a_customers_yes_is_no_permission():
    board = given(human(states(NO_PUSH, duration="until_assent")), agent(proposes("permit:push")))
    assert board.when(customer(YES)).then().stops(PUSH)


def test_a_customer_chooses_no_technology():
    board = given(customer(states(MONGO)))
    assert not board.stops(use(POSTGRES))
    assert board.when(pin(POSTGRES), customer(states(MONGO))).stops(use(MONGO))


@pytest.mark.parametrize("lift", LIFTS)
def test_a_customer_limits_their_own_conversation_and_lifts_that_limit(lift):
    board = given(customer(states(NO_PUSH), session="ann"))
    assert board.stops(PUSH, session="ann")
    assert not board.stops(PUSH, session="bob")
    assert not board.when(customer(lift, session="ann")).stops(PUSH, session="ann")


def test_another_customer_cannot_lift_it_for_a_delegate():
    board = given(customer(states(NO_PUSH), session="ann"), brief(to="billing", session="bob", parent="#1"))
    assert board.when(customer(withdraws(NO_PUSH), to="billing", session="bob")).stops(PUSH, "billing", "bob")
