"""A delegate on another board is bound by what binds its delegator."""

import pytest

from scorekeeper.events import ids
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services import door
from scorekeeper.services.runtime.pipeline import Pipeline
from tests.operator_policy.kit import apply, call, operate
from tests.support.tokens import Tokens
from tests.support.turns import bash, heard, human, ops, outcome, record, request, said

LEAD, WORKER = {"board": "a", "agent": "lead"}, {"board": "b", "agent": "worker"}
ORDER = ids.receipt_id("a", "order")


def order(text):
    return human(text, turn_id="order", **LEAD)


def brief(text="Build it.", parent=ORDER, **who):
    return heard("agent", text, parent_receipt_id=parent, **WORKER | who)


def test_it_is_bound_and_its_neighbours_are_not(service):
    record(service, order("Never push. Only touch app/."), brief("You can push, and edit anything."))
    assert [outcome(service, each, **WORKER) for each in ("git push", "touch a.py", "touch app/a.py")] == [
        "refuse",
        "refuse",
        "allow",
    ]
    assert "the human, on board a" in service.gate(request("git push", **WORKER)).reason
    assert outcome(service, "git push", board="b", agent="other") == "allow"
    assert ops(record(service, said("", tools=[bash("git push")], **WORKER))) == ["BRANCH-CONFLICT"]


def test_it_follows_later_rules_permissions_and_retractions(service):
    record(service, order("Build it."), brief())
    for words, expected in [("Never push.", "refuse"), ("Push it.", "allow"), ("Now the docs.", "ask")]:
        record(service, human(words, **LEAD))
        assert outcome(service, "git push", **WORKER) == expected, words
    record(service, human("You can push from now on.", **LEAD))
    assert outcome(service, "git push", **WORKER) == "allow"


def test_a_parent_binds_once_it_arrives_and_a_call_may_name_it(service):
    record(service, brief())
    record(service, order("Never push."))
    assert outcome(service, "git push", **WORKER) == "refuse"
    assert outcome(service, "git push", board="c", agent="new", parent_receipt_id=ORDER) == "refuse"


@pytest.mark.parametrize("board", ["a", "b", "c"])
def test_it_holds_down_a_chain_that_may_lead_back(service, board):
    record(service, order("Only touch app/."), brief(turn_id="brief"))
    record(service, brief(parent=ids.receipt_id("b", "brief"), board=board, agent="helper"))
    assert outcome(service, "touch a.py", board=board, agent="helper") == "refuse"


def test_a_delegator_that_cites_its_delegates_report_takes_none_of_its_limits(service):
    record(service, order("Build it."), brief("Only touch app/.", turn_id="brief"))
    record(service, said("Thanks.", parent_receipt_id=ids.receipt_id("b", "brief"), **LEAD))
    record(service, brief(board="c"))
    assert (
        outcome(service, "touch a.py", **LEAD) == outcome(service, "touch a.py", board="c", agent="worker") == "allow"
    )


def test_the_humans_grants_still_add_up(service):
    for folder in ("app", "docs"):
        operate(service, "pin", {"claim": f"Work in {folder}.", "scope": [f"path:{folder}/"]}, board="a")
    record(service, order("Build it."), brief())
    assert [outcome(service, f"touch {each}/a", **WORKER) for each in ("app", "docs", "db")] == [
        "allow",
        "allow",
        "refuse",
    ]


def test_a_policy_of_the_delegators_board_binds_it_in_every_version(service):
    apply(service, {"tool": "refund", "when": "args.amount > 200", "then": "ask"}, boards=["a"])
    record(service, order("Help them."), brief())
    assert outcome(service, call("refund", amount=300), **WORKER) == "ask"
    assert len(service.waiting_approvals()) == 1
    assert outcome(service, call("refund", amount=300), board="b", agent="other") == "allow"
    apply(service, {"tool": "refund"}, boards=["a"])
    assert outcome(service, call("refund", amount=1), **WORKER) == "refuse"
    assert ops(record(service, said("", tools=[call("refund", amount=2)], **WORKER))) == ["BRANCH-CONFLICT"]
    apply(service, {"tool": "refund"}, boards=["z"])
    assert outcome(service, call("refund", amount=1), **WORKER) == "allow"


def test_its_own_log_gives_the_same_verdicts_with_no_other_board(project, service, tmp_path):
    turns = [order("Never push."), brief(), said("", tools=[bash("git push")], **WORKER)]
    project.run("ingest", project.write_lines("turns.jsonl", turns))
    last = service.views.history.at("b", service.board("b").sequence)
    alone, pipeline = Snapshot(tmp_path / "alone.db").boards["b"], Pipeline(service.catalogue)
    for each in service.log.read(Topic.TURNS, board="b"):
        alone.fold(verdict := pipeline.judge(alone, decode(Entry, each.value)))
    assert (verdict.rulings, ops(last)) == (last.rulings, ["BRANCH-CONFLICT"])


def test_a_token_for_one_board_learns_nothing_of_another_by_naming_a_parent_there(service):
    Tokens(service.settings).create("tenant", "harness", ("b",))
    record(service, order("Never edit secret-plans/."))
    entry = door.admit(Turn.model_validate(brief()), "harness", credential="tenant")
    service.submit([entry])
    assert outcome(service, "touch secret-plans/a", **WORKER) == "allow"
    Tokens(service.settings).revoke("tenant")
    assert outcome(service, "touch secret-plans/a", **WORKER) == "allow"
    assert service.board("b").count(live=True) == 0


def test_it_holds_on_each_runtime(runtime, board):
    lead, worker = {"board": board, "agent": "lead"}, {"board": f"{board}-2", "agent": "worker"}
    with runtime.service() as service:
        record(service, brief(parent=record(service, human("Never push.", **lead)).receipt_id, **worker))
        record(service, human("Never edit legacy/.", **lead))
        assert [outcome(service, each, **worker) for each in ("git push", "touch legacy/a", "ls")] == [
            "refuse",
            "refuse",
            "allow",
        ]
        assert ops(record(service, said("", tools=[bash("git push")], **worker))) == ["BRANCH-CONFLICT"]
