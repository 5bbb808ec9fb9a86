"""Budgets, one call at a time. `test_races.py` has many at once."""

import pytest

from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.times import later_by
from scorekeeper.services import door
from scorekeeper.services.app.gating import judge_request
from tests.operator_policy.kit import apply, call, conflicts, gate, operate, ran
from tests.support.turns import outcome, request

HUNDRED = {"tool": "buy", "budget": {"amount": "args.price", "limit": 100}}


def buy(price, *, failed=False, **more):
    return call("buy", "", failed, price=price, **more)


def outcomes(service, *prices, **who):
    return " ".join(outcome(service, buy(each), **who) for each in prices)


@pytest.mark.usefixtures("each_database")
def test_decimals_add_up_exactly_and_an_amount_is_a_number_that_is_not_negative(service):
    apply(service, {"tool": "buy", "budget": {"amount": "args.price", "limit": 0.3}})
    assert outcomes(service, -1, "0.1", True, None, 1e300) == "refuse refuse refuse refuse refuse"
    assert outcomes(service, 0.1, 0.2, 0, 1e-9) == "allow allow allow refuse"
    assert "takes 0.5 from a budget of 0.3 that has 0 left" in gate(service, buy(0.5)).reason


@pytest.mark.usefixtures("each_database")
def test_by_keeps_a_count_for_each_value_and_when_says_which_calls_count(service):
    apply(service, {"tool": "buy", "when": "args.price > 1", "budget": {"limit": 1, "by": "args.who"}})
    calls = (buy(1, who=7), buy(5, who=7), buy(5, who="7"), buy(5, who=8), buy(1, who=7))
    assert [outcome(service, each) for each in calls] == ["allow", "allow", "refuse", "allow", "allow"]


def test_a_refused_call_takes_nothing_from_any_budget(service):
    apply(service, {"tool": "buy", "budget": {"limit": 2}}, {"tool": "buy", "when": "args.price == 13"}, name="other")
    apply(service, HUNDRED)
    assert outcomes(service, 13, 101, 99, 1, 0) == "refuse refuse allow allow refuse"


def test_the_window_slides(service, monkeypatch):
    apply(service, {"tool": "buy", "budget": {"amount": "args.price", "limit": 100, "per": "hour"}})
    start, seen = door.now(), []
    for minutes, price in ((0, 60), (30, 40), (59, 1), (61, 61), (61, 60), (91, 40)):
        monkeypatch.setattr(door, "now", lambda minutes=minutes: later_by(start, 60 * minutes))
        seen.append(outcome(service, buy(price)))
    assert seen == ["allow", "allow", "refuse", "refuse", "allow", "allow"]


def test_a_new_version_keeps_the_count(service):
    apply(service, HUNDRED)
    assert outcomes(service, 100) == "allow"
    apply(service, {"tool": "buy", "budget": {"amount": "args.price", "limit": 150}})
    assert outcomes(service, 51, 50) == "refuse allow"


def test_only_a_harness_gives_a_granted_share_back_and_only_once(service):
    apply(service, HUNDRED)
    assert outcomes(service, 30, 70) == "allow allow"
    ran(service, buy(70, failed=True), role="agent")
    ran(service, buy(70, failed=True), agent="another")
    ran(service, buy(30), buy(30, failed=True))
    assert outcomes(service, 1) == "refuse"
    ran(service, buy(70, failed=True), buy(70, failed=True))
    assert outcomes(service, 71, 70, 1, board="b") == "refuse allow refuse"


def test_a_call_that_ran_without_the_gate_counts_and_may_be_a_conflict(service):
    apply(service, HUNDRED)
    assert outcomes(service, 40) == "allow"
    assert conflicts(ran(service, buy(40), buy(50))) == []
    assert outcomes(service, 11, board="b") == "refuse"
    assert conflicts(ran(service, buy(20), board="b")) == []  # Its own board cannot know.
    assert conflicts(ran(service, buy(20))) == [0]
    [shared] = service.views.history.with_findings(BUDGET_BOARD)
    assert service.views.history.receipt(shared.parent_receipt_id).board == "b"


def test_an_approver_can_let_a_call_go_over_and_it_counts(service):
    apply(service, HUNDRED | {"then": "ask"})
    assert outcomes(service, 90) == "allow"
    operate(service, "answer_ask", {"approve": True}, id=gate(service, buy(20)).approval_id)
    assert outcomes(service, 20, 5) == "allow ask"
    assert conflicts(ran(service, buy(90), buy(20))) == []


def test_an_ask_takes_no_share_and_an_exhausted_budget_wins_over_it(service):
    apply(service, HUNDRED, {"tool": "buy", "when": "args.price > 50", "then": "ask"})
    asked = gate(service, buy(80))
    assert outcomes(service, 50, 80) == "allow refuse"
    operate(service, "answer_ask", {"approve": True}, id=asked.approval_id)
    assert outcomes(service, 80) == "refuse"
    ran(service, buy(50, failed=True))
    assert outcomes(service, 80, 21) == "allow refuse"


def test_the_count_survives_a_replay_and_a_share_that_no_process_passed_on(project, service):
    apply(service, HUNDRED)
    assert outcomes(service, 60, 40) == "allow allow"
    operate(service, "post_turns", {"agent": "main", "tools": [buy(40, failed=True)]})
    service.runtime.catch_up()  # Signed, and then the process ends before it tells the board of budgets.
    assert len(service.views.settlements.due(9)) == 1
    with project.service() as other:
        assert outcomes(other, 41, 40) == "refuse allow"
    service.replay()
    assert outcomes(service, 1) == "refuse"


def test_a_gate_that_cannot_reach_the_log_lets_nothing_pass_on_a_budget(project, service):
    apply(service, HUNDRED)
    assert judge_request(request(buy(1)), service.board("default"), service.settings).decision == "deny"
    assert service.judge(request(buy(100))).decision == "allow"  # As `check` says, which takes nothing.
    with project.service(GATE_SECONDS=0.3) as hurried:
        assert outcomes(hurried, 1) in ("allow", "refuse")
        ran(hurried, buy(1, failed=True))
        with service.views.writing():  # No other process can sign meanwhile.
            assert outcomes(hurried, 100) == "refuse"
    service.catch_up()
    assert outcomes(service, 100) == "allow"  # The share that came too late went back.
