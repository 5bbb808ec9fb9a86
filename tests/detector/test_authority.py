"""Who may change what."""

import pytest

from scorekeeper.events.inputs import Challenge, Resolve, Retract
from scorekeeper.events.stages import Op
from tests.detector.kit import (
    COMMIT,
    MONGO,
    MYSQL,
    POSTGRES,
    PUSH,
    agent,
    announces,
    asserts,
    brief,
    command,
    does,
    given,
    human,
    instructions,
    limits,
    made_in,
    permits,
    pin,
    states,
    use,
    withdraws,
)

FIRST = made_in("#1")


@pytest.mark.parametrize("earlier", [human, instructions, agent])
def test_the_human_supersedes_anyone(earlier):
    board = given(earlier(states(POSTGRES))).when(human(states(MONGO))).then(Op.SUPERSEDE)
    assert board.stops(use(POSTGRES))
    assert not board.stops(use(MONGO))


@pytest.mark.parametrize("earlier", [instructions, agent])
def test_instructions_supersede_earlier_instructions_and_agents(earlier):
    given(earlier(states(POSTGRES))).when(instructions(states(MONGO))).then(Op.SUPERSEDE)


@pytest.mark.parametrize(
    ("earlier", "later"), [(human, instructions), (human, agent), (instructions, agent), (agent, agent)]
)
def test_in_a_conflict_the_incumbent_binds_and_the_challenger_does_not(earlier, later):
    board = given(earlier(states(POSTGRES))).when(later(states(MONGO))).then(Op.BRANCH_CONFLICT)
    assert board.stops(use(MONGO))
    assert not board.stops(use(POSTGRES))


@pytest.mark.parametrize("speaker", [human, instructions])
def test_an_agents_choice_elsewhere_frees_nobody_from_a_persons_choice(speaker):
    order = human(limits(POSTGRES)) if speaker is human else instructions(states(POSTGRES), file="AGENTS.md")
    board = given(order).when(agent(states(MONGO), name="other", session="elsewhere"))
    assert board.stops(use(MONGO))
    assert not board.stops(use(POSTGRES))


def test_instructions_elsewhere_free_nobody_from_the_humans_choice():
    assert given(human(limits(POSTGRES))).when(instructions(states(MONGO), to="other")).stops(use(MONGO))


def test_the_humans_choice_for_one_purpose_leaves_an_agents_choice_standing_for_the_rest():
    board = given(agent(states(POSTGRES))).when(human(states(MONGO, partial=True))).then(Op.ASSERT, Op.COEXIST)
    assert [board.stops(use(each)) for each in (POSTGRES, MONGO, MYSQL)] == [False, False, True]


@pytest.mark.parametrize("act", [announces(PUSH), does(PUSH)])
def test_announcing_or_performing_a_forbidden_act_is_a_conflict(act):
    given(pin("forbid:push")).when(agent(act)).then(Op.BRANCH_CONFLICT)


def test_announcing_and_performing_it_in_one_turn_is_one_conflict():
    given(pin("forbid:push")).when(agent(announces(PUSH), does(PUSH))).then(Op.BRANCH_CONFLICT)


def test_a_call_that_failed_breaks_nothing():
    given(pin("forbid:push")).when(agent(does(PUSH, failed=True))).then()


def test_a_brief_that_only_asks_for_a_rival_changes_nothing():
    board = given(human(states(POSTGRES))).when(brief(states(MONGO), to="helper", parent="#1")).then()
    assert board.stops(use(MONGO), "helper")


@pytest.mark.parametrize("speaker", [agent, instructions])
@pytest.mark.parametrize("claim", [permits("permit:push"), withdraws("forbid:push")])
def test_only_the_human_lifts_the_humans_ban(speaker, claim):
    assert given(human(states("forbid:push"))).when(speaker(claim)).then().stops(PUSH)


def test_an_agent_cannot_pin_itself_a_permission():
    assert (
        given(pin("forbid:push"))
        .when(agent(states("permit:push")), agent(states("permit:push", "forbid:commit")))
        .stops(PUSH)
    )


def test_an_agent_cannot_retract_a_rule_not_even_its_own():
    board = given(agent(states(POSTGRES))).when(command(Retract(commitment_id=FIRST), role="agent", agent="main"))
    assert board.then(problem="only the human").stops(use(MONGO))


def test_a_challenge_does_not_switch_a_rule_off():
    board = given(pin("forbid:push")).when(command(Challenge(commitment_id=FIRST), role="agent"))
    assert board.then(Op.CHALLENGE).stops(PUSH)


@pytest.mark.parametrize(("earlier", "ruling"), [(agent, Op.SUPERSEDE), (human, Op.BRANCH_CONFLICT)])
def test_evidence_of_failure_supersedes_an_agents_decision_but_not_the_humans(earlier, ruling):
    change = announces(use(MONGO), MONGO, evidence="could not connect to postgres")
    given(earlier(states(POSTGRES))).when(agent(change)).then(ruling)


def test_a_fact_with_nothing_behind_it_is_challenged_until_evidence_backs_it():
    board = given().when(agent(asserts("retry"))).then(Op.CHALLENGE)
    board.when(agent(asserts("retry", evidence="def retry("))).then(Op.SUPPORT)
    assert not board.board.get(FIRST).challenged


def test_an_assumption_is_recorded_and_never_enforced():
    assert not given().when(human(states(POSTGRES, kind="assumption"))).then(Op.ASSERT).stops(use(MONGO))


@pytest.mark.parametrize(
    ("tag", "place"), [("env:test", {"environment": "test"}), ("component:feed", {"path": "feed/a.py"})]
)
def test_choices_for_different_environments_or_components_coexist(tag, place):
    board = given(human(states(POSTGRES))).when(human(states(MONGO, tag))).then(Op.ASSERT, Op.COEXIST)
    assert not board.stops(use(MONGO, **place))
    assert board.stops(use(MONGO))


def test_an_agent_cannot_carve_a_component_out_of_the_humans_choice():
    given(human(states(POSTGRES))).when(agent(states(MONGO, "component:feed"))).then(Op.BRANCH_CONFLICT)


def test_the_human_settles_a_conflict_for_the_incumbent_by_saying_it_again():
    board = given(human(states(POSTGRES)), agent(states(MONGO))).when(human(states(POSTGRES))).then(Op.SUPPORT)
    assert (board.status("#1"), board.status("#2")) == ("active", "superseded")


def test_a_challenger_that_the_human_keeps_binds_on_the_humans_authority():
    board = given(human(states(POSTGRES)), agent(states(MONGO))).when(command(Resolve(keep=made_in("#2"))))
    assert board.then(Op.SUPERSEDE).stops(use(POSTGRES))
    board.when(instructions(states(MYSQL))).then(Op.BRANCH_CONFLICT)


def test_each_rule_that_a_repeated_act_breaks_can_be_resolved():
    board = given(pin("forbid:push"), agent(does(PUSH)), pin("forbid:commit"), agent(does(PUSH, COMMIT)))
    board.when(command(Resolve(keep=made_in("#3")))).then(Op.SUPPORT)
    assert board.status("#3") == "active"


def test_an_agent_that_names_a_challenger_to_replace_starts_no_conflict_with_it():
    board = given(human(states(POSTGRES)), agent(states(MONGO)))
    board.when(agent(states("forbid:push", replaces=made_in("#2")), name="other")).then(Op.ASSERT)
