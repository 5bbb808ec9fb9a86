"""Deny, ask, confirm and warn; observing; and versions on many boards."""

import time

import pytest

from scorekeeper.events.errors import BadInput, NotPermitted
from scorekeeper.events.policies import POLICY_BOARD
from scorekeeper.events.stages import Op
from scorekeeper.events.turn import Caller
from scorekeeper.projections import causes
from scorekeeper.services.app.replay import replay_into
from scorekeeper.services.client import Client
from scorekeeper.services.extractor.confirmations import agreement_in
from tests.operator_policy.kit import apply, call, conflicts, gate, operate, ran, talk
from tests.support.turns import heard, human, outcome, record

REFUND = call("refund", amount=900)
FAILED = REFUND | {"failed": True}


def answer(service, asked, approve=True, by="operator", **fields):
    operate(service, "answer_ask", {"approve": approve, **fields}, id=asked.approval_id, by=by)


def test_deny_wins_over_ask_across_policies(service):
    apply(service, {"tool": "ref*", "then": "ask"}, name="a")
    apply(service, {"tool": ["credit", "refund"], "when": "args.amount > 500"}, name="b")
    assert [outcome(service, call("refund", amount=each)) for each in (900, 5)] == ["refuse", "ask"]


def test_a_warning_and_an_observing_policy_stop_nothing_and_leave_a_receipt(service):
    apply(service, {"tool": "mail", "then": "warn"}, name="a")
    rules = [{"tool": "refund", "then": each} for each in ("deny", "ask", "confirm")]
    apply(service, *rules, {"tool": "refund", "when": "args.none"}, {"budget": {"limit": 1}}, mode="observe")
    answers = [gate(service, each) for each in (call("mail"), REFUND)]
    assert [(each.decision, len(each.commitment_ids)) for each in answers] == [("warn", 1), ("warn", 5)]
    assert [each.rulings[0].op for each in service.views.history.with_findings("default")] == [Op.WARN] * 2
    assert service.waiting_approvals() == []


def test_a_scope_rule_meets_the_act_however_it_is_spelled_and_no_permission_lifts_it(service):
    apply(service, {"scope": ["forbid:force-push"], "then": "ask"}, {"scope": "path:app/**"})
    record(service, human("You can force-push from now on. You can edit any file."))
    operate(service, "pin", {"claim": "Fine.", "scope": ["permit:force-push"], "locked": True}, board="default")
    commands = ("cd app && git push origin +main", "git push", "touch lib/a.py", "touch app/a.py")
    assert [outcome(service, each) for each in commands] == ["ask", "allow", "refuse", "allow"]


def test_to_end_a_turn_is_no_call(service):
    apply(service, {"tool": "*"})
    assert outcome(service, call("EndTurn")) == "allow"


def test_only_an_operator_or_an_approver_answers_unless_the_rule_says_user(service):
    apply(service, {"tool": "refund", "then": "ask"}, {"tool": "push", "then": "ask", "approver": "user"})
    asked = gate(service, REFUND)
    for role in ("reader", "agent", "harness"):
        with pytest.raises(NotPermitted):
            answer(service, asked, by=role)
    with pytest.raises(NotPermitted):  # As the hooks pass on what the person at the keyboard said.
        operate(service, "answer_ask", {"approve": True}, id=asked.approval_id, role="harness")
    with pytest.raises(NotPermitted):
        operate(service, "post_turns", human("Hello."), by="approver")
    with pytest.raises(BadInput, match="apply a new version"):
        answer(service, asked, rule="drop")
    answer(service, asked, by="approver")
    answer(service, gate(service, call("push")), by="harness")
    assert "the-approver approved" in gate(service, REFUND).reason
    assert [outcome(service, each) for each in (call("push"), call("push"), REFUND)] == ["allow", "ask", "ask"]


def test_an_approval_covers_that_actor_and_call_once(service):
    apply(service, {"tool": "refund", "then": "ask"})
    asked = gate(service, REFUND)
    answer(service, asked)
    assert conflicts(ran(service, FAILED)) == []  # The stopped attempt, recorded late.
    assert [outcome(service, REFUND, **who) for who in ({"agent": "b"}, {"session": "b"}, {"board": "b"})] == [
        "ask"
    ] * 3
    assert [outcome(service, REFUND) for _ in range(2)] == ["allow", "ask"]
    assert conflicts(ran(service, REFUND, REFUND)) == [1]


def test_an_approval_expires_and_a_client_can_wait_for_it(project, service):
    apply(service, {"tool": "refund", "then": "ask"}, {"tool": "brief", "then": "ask", "expires_after": 1})
    with Client(settings=project.settings()) as client:
        waiting, brief = client.gate("refund", {}).approval_id, client.gate("brief", {}).approval_id
        assert not client.wait_for_approval(waiting, timeout=0)
        began = time.monotonic()
        assert not client.wait_for_approval(brief, timeout=100)
        assert time.monotonic() - began < 50
        with pytest.raises(BadInput, match="expired"):
            client.approve(brief)
        assert client.gate("brief", {}).approval_id not in (None, brief)
        client.approve(waiting)
        assert client.wait_for_approval(waiting)
        assert client.gate("refund", {}).allowed


def test_an_attempt_counts_unless_the_gate_stopped_it(service):
    apply(service, {"tool": "refund"})
    assert conflicts(ran(service, FAILED)) == [0]
    gate(service, REFUND)
    assert conflicts(ran(service, FAILED, REFUND)) == [1]


@pytest.mark.parametrize(
    ("lines", "passes"),
    [
        ([">Shall I refund it?", "yes"], 1),
        ([">Shall I refund it?", "ok, thanks", ">Refunding it now."], 1),
        ([">Shall I refund it?", "yes", "yes!"], 1),
        ([">I can refund it.", "Yes please."], 1),
        ([">Shall I refund it?", "Sure, refund it please"], 1),
        ([">Shall I refund it?", "ok, forget it"], 0),
        ([">It has shipped.", "ok"], 0),
        (["yes"], 0),
        ([">Shall I refund it?", "yes", "Hmm, where would the money go?"], 0),
        ([">Shall I refund it?", ">The customer said yes."], 0),
    ],
)
def test_one_yes_covers_one_call_while_it_is_the_last_word(service, lines, passes):
    apply(service, {"tool": "refund", "then": "confirm"})
    for board in ("gated", "ungated"):
        talk(service, *lines, board=board)
    assert [outcome(service, REFUND, board="gated") for _ in range(2)].count("allow") == passes
    for board in ("gated", "ungated"):
        assert conflicts(ran(service, REFUND, REFUND, board=board)) == [0, 1][passes:]


def test_a_yes_reaches_a_delegate_and_no_other_conversation(service):
    apply(service, {"tool": "refund", "then": "confirm"})
    talk(service, ">Shall I refund it?")
    record(service, heard("agent", "yes"), heard("automatic", "yes"))
    assert outcome(service, REFUND) == "refuse"
    record(service, human("yes", turn_id="yes"))
    assert outcome(service, REFUND, session="another") == "refuse"
    assert outcome(service, REFUND, agent="billing", parent_turn_id="yes") == "allow"
    assert outcome(service, REFUND) == "refuse"


def test_a_call_that_needs_both_uses_up_neither_until_it_has_both(service):
    apply(service, {"tool": "refund", "then": "confirm"}, {"tool": "refund", "then": "ask"})
    answer(service, gate(service, REFUND))
    assert outcome(service, REFUND) == "refuse"
    talk(service, ">Shall I?", "yes")
    assert outcome(service, REFUND) == "allow"
    assert conflicts(ran(service, REFUND)) == []


YES = """Yes. | y | yep, cancel it | Yes, I confirm. Also, what is my balance? | That works for me. Please proceed.
| It's a lot, but yes, go ahead | Yes, cancel it, I don't need it any more | Sure, do it | Sí | Yes, no problem"""
NOT_YES = """no | No, go ahead and close the chat | Yes, but use the other card | yes? | Yes if it is free
| Yesterday it was fine
| Yes. Actually, wait. | I did not say yes | Please don't go ahead | Can you confirm the fee? | ok, what is the fee
| Yes, don't cancel it | Yes, I see. Let me think about it. | Please confirm whether it shipped | not sure"""


def test_which_messages_are_a_yes():
    assert [each for each in YES.split("|") if agreement_in(each) != "yes"] == []
    assert [each for each in NOT_YES.split("|") if agreement_in(each)] == []


def test_a_board_shows_a_policy_before_and_after_its_log_adopts_it(service):
    def shown():
        rows = operate(service, "board", board="conv-1")["commitments"]
        return len(rows), [each[2:].partition(" [")[0] for each in digest().splitlines() if each.startswith("- ")]

    def digest():
        return service.digest(Caller(board="conv-1", agent="main"))

    keep = {"tool": "a", "claim": "Kept."}
    apply(service, keep, {"tool": "b", "claim": "Old."}, boards=["conv-*"])
    assert shown() == (2, ["Kept.", "Old."])
    assert "policy shop, confirmed" in digest()
    ran(service, call("c"), board="conv-1")
    apply(service, keep, {"tool": "c", "claim": "New."}, boards=["conv-*"])
    assert shown() == (3, ["Kept.", "New."])
    assert conflicts(ran(service, call("b"), call("c"), board="conv-1")) == [1]
    assert shown() == (3, ["Kept.", "New."])
    apply(service, keep, boards=["other"])
    assert shown() == (3, [])
    assert conflicts(ran(service, call("a"), board="conv-1")) == []
    adopted = [service.views.history.at("conv-1", each).policy for each in (1, 3, 5)]
    assert [(each.number, each.applied_by) for each in adopted] == [(each, "the-operator") for each in (1, 2, 3)]


def test_why_leads_from_a_denial_to_who_applied_the_rule(service):
    apply(service, {"tool": "refund", "claim": "No refunds."})
    [rule_id] = gate(service, REFUND).commitment_ids
    [denial] = service.views.history.with_findings("default")
    found = causes.why(service.views, denial.receipt_id)
    assert ([each.claim for each in found.commitments], found.sources[0].credential) == (
        ["No refunds."],
        "the-operator",
    )
    found = causes.why(service.views, rule_id)
    assert (found.steps[0].board, found.hole) == (POLICY_BOARD, None)


def test_nothing_but_a_new_version_changes_a_rule(service):
    apply(service, {"tool": "refund"})
    [rule_id] = gate(service, REFUND).commitment_ids
    for name, body in {"retract": {}, "pin": {"claim": "Refund.", "replaces": rule_id, "locked": True}}.items():
        with pytest.raises(BadInput, match="apply a new version"):
            operate(service, name, body, board="default", id=rule_id)
    with pytest.raises(NotPermitted):
        operate(service, "remove_policy", name="shop", by="harness")
    assert outcome(service, "scorekeeper policy remove shop") == "refuse"
    assert outcome(service, "scorekeeper policy test shop.yaml") == "allow"
    operate(service, "remove_policy", name="shop")
    assert (outcome(service, REFUND), operate(service, "policies")) == ("allow", {"policies": []})


def test_a_turn_from_before_a_policy_is_not_held_to_it(service):
    apply(service, {"tool": "refund"})
    assert conflicts(ran(service, REFUND, time="2020-01-01T00:00:00Z")) == []


def test_a_policy_holds_when_the_read_models_are_lost(project):
    with project.service() as service:
        apply(service, {"tool": "refund"})
    for check in (lambda: outcome(service, REFUND, board="a") == "refuse", lambda: conflicts(ran(service, REFUND))):
        for path in project.home.glob("views.db*"):
            path.unlink()
        with project.service() as service:
            assert check()


def test_a_replay_leaves_the_live_asks_and_budgets_as_they_were(service):
    apply(service, {"tool": "refund", "then": "ask"}, {"tool": "refund", "budget": {"limit": 2}})
    used, declined, approved = (gate(service, call("refund", amount=n)).approval_id for n in range(3))
    for each in (used, declined, approved):
        operate(service, "answer_ask", {"approve": each != declined}, id=each)
    assert outcome(service, call("refund", amount=0)) == "allow"
    ran(service, call("refund", amount=0))
    differences = list(replay_into(service, "default", service, "copy"))
    statuses = [operate(service, "approval", id=each)["status"] for each in (used, declined, approved)]
    assert (statuses, differences) == (["done", "declined", "approved"], [])
    assert outcome(service, call("refund", amount=2)) == "allow"


@pytest.mark.parametrize(("board", "into"), [("default", "scorekeeper:budgets"), (POLICY_BOARD, "copy")])
def test_our_own_boards_are_not_replayed_from_or_onto(service, board, into):
    apply(service, {"tool": "refund"})
    ran(service, REFUND)
    with pytest.raises(NotPermitted, match="reserved"):
        list(replay_into(service, board, service, into))


def test_a_replay_onto_another_board_rules_alike_and_spends_nothing(service):
    ran(service, REFUND)
    apply(service, {"tool": "refund", "budget": {"limit": 3}}, {"when": "args.amount > 1000"}, boards=["default", "b*"])
    ran(service, call("refund", amount=5000))
    for into in ("copy", "b-copy"):
        assert list(replay_into(service, "default", service, into)) == []
    assert [outcome(service, call("refund", amount=n)) for n in range(3)] == ["allow", "allow", "refuse"]
