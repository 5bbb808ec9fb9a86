import pytest

from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.inputs import Erase, Hold
from scorekeeper.events.times import later_by
from scorekeeper.events.turn import Caller, Turn
from scorekeeper.services import door
from scorekeeper.services.app import erasing, proofs, steps
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.app.operations.requests import Request
from scorekeeper.services.config.tokens import Grant
from tests.erasure.kit import WORD, call, files_with, planted
from tests.operator_policy.kit import operate
from tests.support.processes import eventually
from tests.support.turns import decision, human, record, said

POLICY = {"rules": [{"id": "spend", "tool": "refund", "budget": {"amount": "args.amount", "limit": 100}}]}


def long_ago(service, *turns):
    entries = [door.admit(Turn(**each), "harness", later_by(door.now(), -31 * 86_400)) for each in turns]
    service.submit(entries)
    service.receipts(entries)


def refund(amount, **fields):
    return {"name": "refund", "input": {"amount": amount, "customer": WORD}, **fields}


@pytest.mark.slow
def test_only_boards_that_are_idle_covered_and_not_held_are_erased(project, service):
    long_ago(service, *planted("conv-idle"), *(said("Hi.", board=each) for each in ("conv-held", "conv-back", "other")))
    record(service, said("Hi.", board="conv-back"), said("Hi.", board="conv-imported", time="2001-01-01T00:00:00Z"))
    project.run("hold", "--board", "conv-held", "--reason", "Case 12.")
    proofs.rotate_key(service)  # It gives every board a receipt, and is no use of one.
    project.write(".scorekeeper/config.yaml", "retention: {days: 30, boards: 'conv-*'}")

    def swept():
        return [(each["board"], each["excerpt"]) for each in project.json("erase", "--idle", "--yes")["receipts"]]

    assert swept() == [("conv-idle", "idle for 30 days")]
    assert files_with(WORD, project.home) == []
    assert [each["board"] for each in call(project, "boards")["boards"] if each["held"]] == ["conv-held"]
    with pytest.raises(BadInput, match="on hold"):
        call(project, "erase", board="conv-held")
    call(project, "release", board="conv-held")
    assert swept() == [("conv-held", "idle for 30 days")]


def test_a_newer_policy_neither_saves_an_idle_board_nor_revives_an_erased_one(service):
    long_ago(service, said("Hi.", board="a"))
    operate(service, "apply_policy", POLICY, name="shop")
    [receipt] = service.receipts(erasing.send_for_idle(service, erasing.Retention(days=30), ["a"]))
    assert receipt.erases
    proofs.rotate_key(service)
    assert "a" not in [each["board"] for each in operate(service, "boards")["boards"]]


@pytest.mark.parametrize("role", ["agent", "harness"])
def test_an_operators_token_that_asks_for_a_lesser_role_cannot_erase_or_hold(service, role):
    record(service, said("Hi."))
    for operation in ("erase", "hold"):
        with pytest.raises(BadInput, match="only an operator"):
            operate(service, operation, board="default", role=role)


def test_a_limited_operator_learns_of_copies_but_not_where_and_an_erased_moment_says_so(service):
    order = record(service, human("Never use MongoDB.", board="a"))
    record(service, said("Hi.", board="hidden", agent="delegate", parent_receipt_id=order.receipt_id))
    limited = Grant(name="desk", role="operator", boards=("a",), hash="of a token")
    answer = steps.finish(OPERATIONS["erase"].steps(Request(service, limited, {"board": "a"})))
    assert [each.partition(" holds")[0] for each in answer["remains"]] == ["A board that this token is not for"]
    with pytest.raises(NotFound, match="was erased"):
        operate(service, "summary", board="a", at="1")


def test_a_turn_or_a_hold_that_gets_in_first_saves_the_board(service):
    long_ago(service, said("Hi.", board="a"), said("Hi.", board="b"), said("Hi.", board="c"))
    retention = erasing.Retention(days=30)
    due, operator = erasing.idle_boards(service, retention), {"agent": "operator"}
    service.submit([door.admit(Turn(**said("Back.", board="a")), "harness")])
    service.send(Caller(board="b", **operator), Hold(), "operator")
    by_a_harness = service.send(Caller(board="d", **operator), Erase(), "harness")
    receipts = service.receipts([*erasing.send_for_idle(service, retention, due), by_a_harness])
    assert [each.erases for each in receipts] == [False, False, True, False]
    assert [service.views.history.at(each, 1).excerpt for each in "ab"] == ["Hi.", "Hi."]


@pytest.mark.slow
def test_a_gateway_applies_the_setting(project, service):
    long_ago(service, *planted("shop"))
    assert "retention" in project.run("serve", "--port", 0, RETENTION_DAYS=0, status=2).stderr
    project.serve(RETENTION_DAYS=30)
    eventually(lambda: not files_with(WORD, project.home))
    assert [each["agent"] for each in project.json("verify")["erasures"]] == ["retention"]


def left_by_erasing(project, board):
    return [each for each in call(project, "erase", board=board)["remains"] if "PostgreSQL at" not in each]


@pytest.mark.usefixtures("each_database")
def test_budgets_stay_right_and_policies_go_on_binding(project, service):
    call(project, "apply_policy", POLICY, name="support")
    caller = {"board": "shop", "session": WORD}
    assert [decision(service, refund(each), **caller) for each in (10, 20, 40)] == ["allow"] * 3
    record(service, said("", tools=[refund(10), refund(5)], **caller))  # One had a grant, and one ran without.

    [remains] = left_by_erasing(project, "shop")

    assert ("scorekeeper:budgets" in remains, files_with(WORD, project.home)) == (True, [])
    record(service, said("", tools=[refund(20), refund(40, failed=True)], **caller))  # They were still running.
    service.replay()
    assert [decision(service, refund(each), **caller) for each in (66, 65, 1)] == ["deny", "allow", "deny"]


def test_a_board_that_inherited_its_rules_is_named(project, service):
    parent = record(service, human(f"Never edit {WORD}/.", board="lead"))
    record(service, said("On it.", board="helper", agent="other", parent_receipt_id=parent.receipt_id))
    [remains] = left_by_erasing(project, "lead")
    assert "'helper'" in remains
    assert decision(service, f"touch {WORD}/a", board="helper", agent="other") == "deny"
    assert left_by_erasing(project, "helper") == []
    assert files_with(WORD, project.home) == []
