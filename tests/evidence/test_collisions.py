"""One agent destroying another's work, or repeating its side effect."""

import os
import time

from scorekeeper.events.inputs import AnswerAsk
from scorekeeper.events.turn import Caller, GateRequest
from tests.support.turns import bash, decision, edit, human, ops, record, said

RESET = bash("git reset --hard")


def ask(service, tool, cwd="/shop"):
    return service.gate(GateRequest.model_validate({"agent": "main", "cwd": cwd, "tool": tool}))


def test_a_collision_is_an_ask_that_a_person_can_approve_once(service):
    record(service, said("", agent="peer", tools=[edit("cart.py")]))
    asked = ask(service, RESET)
    assert (asked.decision, asked.commitment_ids) == ("deny", ())
    assert "the uncommitted work of peer in cart.py" in asked.reason
    assert [each.id for each in service.waiting_approvals()] == [asked.approval_id]
    service.command(Caller(agent="operator"), AnswerAsk(approval_id=asked.approval_id, approve=True))
    assert ask(service, RESET).decision == "allow"
    assert ops(record(service, said("", tools=[RESET]))) == []


def test_one_that_ran_unasked_is_a_conflict(service):
    record(service, said("", agent="peer", tools=[edit("cart.py")]))
    assert ops(record(service, said("", tools=[RESET]))) == ["BRANCH-CONFLICT"]
    assert decision(service, RESET) == "allow"


def test_the_work_of_an_agent_that_has_left_or_of_ones_own_delegate_is_not_guarded(service):
    an_hour_and_more_ago = time.time() - 4000
    record(
        service, said("", agent="gone", time=an_hour_and_more_ago, tools=[edit("cart.py")]), human("Go.", turn_id="t")
    )
    record(service, said("", agent="sub", parent_turn_id="t", tools=[edit("tax.py")]))
    assert decision(service, RESET) == "allow"
    assert decision(service, RESET, agent="stranger") == "deny"


def test_work_that_a_person_has_committed_by_hand_is_not_at_risk(service, project):
    cwd = str(project.folder)
    record(service, said("", agent="peer", cwd=cwd, tools=[edit(f"{cwd}/cart.py")]))
    log = project.write(".git/logs/HEAD", "")
    os.utime(log, (0, 0))
    assert ask(service, RESET, cwd).decision == "deny"
    os.utime(log, (time.time() + 5,) * 2)
    assert ask(service, RESET, cwd).decision == "allow"


def test_a_refund_is_the_same_whatever_its_reason_and_the_spelling_of_its_amount(service):
    first = {"name": "refund", "input": {"order": "A1", "amount": 59, "reason": "broken"}, "output": {"id": "re_1"}}
    record(service, said("", agent="peer", tools=[first]))
    assert ask(service, {"name": "refund", "input": {"order": "A1", "amount": 59.0, "reason": "damaged"}}).approval_id
    assert decision(service, {"name": "refund", "input": {"order": "A1", "amount": 5}}) == "allow"
