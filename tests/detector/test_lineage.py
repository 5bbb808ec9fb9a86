"""Whom a limit or a permission reaches. Authority only narrows down a chain."""

import pytest

from scorekeeper.events.stages import Op
from tests.detector.kit import (
    COMMIT,
    MONGO,
    POSTGRES,
    PUSH,
    YES,
    agent,
    brief,
    does,
    given,
    human,
    instructions,
    limits,
    permits,
    pin,
    proposes,
    states,
    use,
    withdraws,
    write,
)

APP, API, DOCS = write("app/a.py"), write("app/api/a.py"), write("docs/a.md")
ORDER = human(limits("path:app/"), to="lead", turn_id="order")
STRANGER = agent(name="stranger", turn_id="note")


def test_a_limit_binds_the_actor_and_all_below_it_and_nobody_else():
    board = given(ORDER, brief(to="a", parent="order", turn_id="a"), brief(to="b", parent="a"))
    assert [board.stops(DOCS, name) for name in ("lead", "a", "b", "stranger")] == [True, True, True, False]
    assert not board.stops(DOCS, "lead", session="another")


def test_a_limit_binds_a_delegates_very_first_call():
    assert given(ORDER).stops(DOCS, "a", parent="order")
    given(ORDER).when(agent(does(DOCS), name="a", parent="order")).then(Op.BRANCH_CONFLICT)


def test_a_parent_that_arrives_late_binds_its_child_from_then_on():
    board = given().when(agent(does(DOCS), name="a", parent="order")).then()
    assert board.when(ORDER).stops(DOCS, "a")


def test_naming_another_parent_takes_no_limit_away():
    board = given(ORDER, brief(to="a", parent="order"), STRANGER)
    assert board.stops(DOCS, "a", parent="note")
    board.when(agent(does(DOCS), name="a", parent="note")).then(Op.BRANCH_CONFLICT)
    assert board.stops(DOCS, "a")


def test_a_second_delegator_adds_its_limits():
    board = given(ORDER, human(limits("forbid:push"), to="other", turn_id="other"))
    board.when(brief(to="a", parent="order"), brief(to="a", parent="other"))
    assert [board.stops(each, "a") for each in (DOCS, PUSH, APP)] == [True, True, False]


@pytest.mark.parametrize("parent", ["note", "not here yet", None])
@pytest.mark.parametrize("claim", [limits("path:docs/"), permits("permit:write=docs/"), withdraws("path:app/")])
def test_a_second_delegator_cannot_lift_the_first_ones_limit(parent, claim):
    board = given(
        agent(name="lead"), brief(limits("path:app/"), to="a", parent="#1"), STRANGER, brief(to="a", parent="note")
    )
    assert board.when(brief(claim, to="a", parent=parent)).stops(DOCS, "a")


@pytest.mark.parametrize("parent", ["#1", None])
def test_a_delegator_replaces_its_own_limit(parent):
    board = given(agent(name="lead"), brief(limits("path:app/"), to="a", parent="#1"))
    board.when(brief(limits("path:docs/"), to="a", parent=parent)).then(Op.SUPERSEDE)
    assert (board.stops(APP, "a"), board.stops(DOCS, "a")) == (True, False)


@pytest.mark.parametrize("link", [None, "delegation", "continuation"])
def test_a_delegator_that_carries_on_from_its_delegates_report_takes_none_of_its_limits(link):
    board = given(agent(name="lead"), brief(limits("path:app/"), to="a", parent="#1", turn_id="report"))
    assert not board.stops(DOCS, "lead", parent="report")
    board.when(agent(does(DOCS), name="lead", parent="report", link=link)).then()
    assert board.verdict.link == "continuation"


def test_parents_that_form_a_cycle_lose_no_limit():
    board = given(human(limits("path:app/"), to="a", turn_id="a", parent="b"), agent(name="b", turn_id="b", parent="a"))
    assert [board.stops(DOCS, name) for name in "ab"] == [True, True]


def test_a_brief_narrows_its_delegate_and_not_its_sender():
    board = given(ORDER).when(brief(limits("path:app/api/"), to="a", parent="order")).then(Op.ASSERT)
    assert [board.stops(APP, "a"), board.stops(API, "a"), board.stops(APP, "lead")] == [True, False, False]


@pytest.mark.parametrize("claim", [limits("path:docs/"), permits("permit:write=docs/"), withdraws("path:app/")])
def test_a_brief_cannot_free_a_delegate_from_what_binds_its_sender(claim):
    assert given(ORDER).when(brief(claim, to="a", parent="order")).stops(DOCS, "a")


def test_a_narrower_limit_from_the_human_refines_the_last():
    given(ORDER).when(human(limits("path:app/api/"), to="lead")).then(Op.REFINE)


def test_a_path_limit_leaves_scratch_files_outside_the_project_free():
    assert not given(ORDER).stops(write("/tmp/scratch.py"), "lead")


def test_an_agents_choice_binds_the_board_and_its_promise_only_itself():
    board = given(agent(states(POSTGRES), states("forbid:push")))
    assert [board.stops(use(MONGO), "other"), board.stops(PUSH, "other"), board.stops(PUSH)] == [True, False, True]


def test_an_instruction_file_binds_the_sessions_that_loaded_it_and_their_delegates():
    board = given(instructions(states("forbid:push"), file="AGENTS.md"), brief(to="a", session="own", parent="#1"))
    assert [board.stops(PUSH, "b"), board.stops(PUSH, "a", "own"), board.stops(PUSH, "b", "own")] == [True, True, False]


def test_a_permission_covers_what_was_asked_in_that_lineage_until_the_next_prompt():
    board = given(pin("forbid:push", "forbid:commit")).when(human(permits("permit:commit"))).then(Op.ASSERT)
    assert [board.stops(COMMIT), board.stops(COMMIT, "a", parent="#2")] == [False, False]
    assert [board.stops(PUSH), board.stops(COMMIT, "other")] == [True, True]
    assert not board.when(human(to="other")).stops(COMMIT)
    assert board.when(human()).stops(COMMIT)


def test_a_permission_whose_words_say_that_it_lasts_ends_that_ban_and_leaves_the_others():
    board = given(pin("forbid:push", "forbid:commit")).when(human(permits("permit:commit", duration="standing")))
    assert not board.then(Op.SUPERSEDE).when(human()).stops(COMMIT)
    assert board.stops(PUSH)


def test_a_yes_adopts_what_that_actor_proposed():
    board = given(pin(POSTGRES), agent(proposes(MONGO)))
    board.when(human(YES, to="other")).then()
    board.when(human(YES)).then(Op.SUPERSEDE)
    assert board.stops(use(POSTGRES))


def test_a_yes_does_not_reach_back_past_another_prompt():
    given(pin(POSTGRES), agent(proposes(MONGO)), human()).when(human(YES)).then()
