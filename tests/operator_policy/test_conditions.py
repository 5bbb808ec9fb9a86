"""What a condition sees, and what happens when it cannot be evaluated."""

import pytest

from scorekeeper.services.operator_policy import history
from scorekeeper.services.operator_policy.history import NOTHING, Recall, recall_of
from tests.operator_policy.kit import apply, call, conflicts, gate, ran
from tests.support.turns import outcome

SHIPPED = 'calls.exists(c, c.tool == "get" && !c.failed && c.result.id == args.id && c.result.status == "shipped")'


@pytest.mark.parametrize(
    ("when", "stopped", "let_go"),
    [
        ("args.n > 200", {"n": 200.01}, {"n": 200.0}),
        ("args.n == 2.0", {"n": 2}, {"n": 2.5}),
        ("size(args.items) > 1.5", {"items": [1, 2]}, {"items": [1]}),
        ("double(args.n) > 200", {"n": "900"}, {"n": "9"}),
        ("args.price * args.count > 100", {"price": 50.5, "count": 2}, {"price": 50, "count": 2}),
        ("args.n * 1.2 > 100", {"n": 90}, {"n": 80.5}),
        ("args.lines.map(l, l.cost).sum() > 3", {"lines": [{"cost": 1}, {"cost": 2.5}]}, {"lines": []}),
        ('args.to.lowerAscii() != "a@b.example"', {"to": "c@b.example"}, {"to": "A@B.example"}),
        ('!args.to.endsWith("@b.example")', {"to": "a@b.example\0@c.example"}, {"to": "a\\u0000@b.example"}),
        ("args.?force.orValue(false)", {"force": True}, {}),
        ("has(args.note) && args.note == null", {"note": None}, {}),
        ('tool + agent + board == "actmain" + args.b', {"b": "default"}, {"b": "other"}),
        ("now > timestamp(args.at)", {"at": "2001-01-01T00:00:00Z"}, {"at": "2999-01-01T00:00:00Z"}),
    ],
)
def test_the_gate_and_the_detector_agree_on_a_condition(service, when, stopped, let_go):
    apply(service, {"tool": "act", "when": when})
    assert "cannot be checked" not in gate(service, call("act", **stopped)).reason
    assert [outcome(service, call("act", **each)) for each in (stopped, let_go)] == ["refuse", "allow"]
    assert conflicts(ran(service, call("act", **let_go), call("act", **stopped))) == [1]


@pytest.mark.parametrize(
    ("when", "arguments", "why"),
    [
        ("args.n > 1", {}, 'there is no field "n"'),
        ("args.n > 1", {"n": "9"}, "'>' does not work on (string, int64)"),
        ("args.n.m > 1", {"n": 1}, "not an object"),
        ("args.n", {"n": 1}, "neither true nor false"),
        ("args.l.exists(a, args.l.exists(b, a < 0))", {"l": list(range(200))}, "10,000 loop steps"),
    ],
)
def test_a_condition_that_cannot_be_evaluated_stops_the_call_and_says_why(service, when, arguments, why):
    for then, expected in {"deny": "refuse", "warn": "refuse", "confirm": "refuse", "ask": "ask"}.items():
        apply(service, {"tool": "act", "when": when, "then": then})
        assert outcome(service, call("act", **arguments)) == expected
        assert why in gate(service, call("act", **arguments)).reason


def test_calls_are_the_boards_own_by_any_agent_oldest_first(service):
    seen = '[{"tool": "a", "args": {"n": 1}, "result": 7, "failed": false, "agent": "x"}, '
    seen += '{"tool": "b", "args": {}, "result": "no {json", "failed": true, "agent": "y"}]'
    apply(service, {"tool": "act", "when": f"calls == {seen}"})
    ran(service, call("a", "7", n=1), agent="x")
    ran(service, call("elsewhere"), board="other")
    ran(service, call("b", "no {json", True), agent="y")
    assert outcome(service, call("act")) == "refuse"
    assert conflicts(ran(service, call("act"), call("act"))) == [0]


def test_a_long_result_is_kept_only_if_a_condition_may_read_it(service):
    order = {"id": "A", "status": "shipped", "notes": "x " * 1000}
    assert ran(service, call("get", order), board="before").calls[0].result is None
    apply(service, {"tool": "cancel", "when": SHIPPED})
    kept = ran(service, call("get", order), call("search", order), call("Read", "short", file_path="a.py"))
    assert [each.result is not None for each in kept.calls] == [True, False, False]
    assert [outcome(service, call("cancel", id=each)) for each in "AB"] == ["refuse", "allow"]
    assert 'no field "result"' in gate(service, call("cancel", id="A"), board="before").reason


def test_a_short_result_from_before_the_policy_counts(service):
    ran(service, call("get", {"id": "A", "status": "shipped"}))
    apply(service, {"tool": "cancel", "when": SHIPPED})
    assert [outcome(service, call("cancel", id=each)) for each in "AB"] == ["refuse", "allow"]


def test_a_condition_can_read_earlier_shell_commands(service):
    when = '!calls.exists(c, c.tool == "Bash" && c.args.command.startsWith("backup"))'
    apply(service, {"tool": "Bash", "when": f'args.command.startsWith("wipe") && {when}'})
    assert outcome(service, "wipe") == "refuse"
    assert conflicts(ran(service, call("Bash", command="backup --all"))) == []
    assert outcome(service, "wipe") == "allow"


def test_other_tools_do_not_push_a_call_out_of_the_history_and_a_cut_is_a_warning(service, monkeypatch):
    monkeypatch.setattr(history, "MAX_CALLS", 5)
    apply(service, {"tool": "cancel", "when": SHIPPED})
    ran(service, call("get", {"id": "A", "status": "shipped"}), *[call("search")] * 10)
    assert [outcome(service, call("cancel", id=each)) for each in "AB"] == ["refuse", "allow"]
    ran(service, *[call("get", {"id": "B", "status": "new"})] * 5)
    answer = gate(service, call("cancel", id="A"))
    assert (answer.decision, "only the latest earlier calls" in answer.reason) == ("warn", True)


@pytest.mark.parametrize(
    ("source", "recall"),
    [
        ('args.note == "calls" // calls', NOTHING),
        ("calls.exists(c, c.tool == 'a')", Recall(frozenset("a"), False)),
        (
            'size(calls.filter(x, x.tool in ["a", "b"] && (x.result || x.failed))) > 0 || true',
            Recall(frozenset("ab"), True),
        ),
        ('calls.exists(c, c.tool == "a" && c.args.x == ")" || c.failed)', Recall(None, False)),
        ('calls.exists(c, c.tool == "a" && c.failed ? true : c.agent == "b")', Recall(None, False)),
        ('calls.exists(c, c.tool == "a" + "b")', Recall(None, False)),
        ('calls.all(c, c.tool == "a")', Recall(None, False)),
        ('calls.exists(c, c.tool == "a") && size(calls) > 3', Recall(None, False)),
    ],
)
def test_the_history_is_narrowed_only_where_that_cannot_change_the_answer(source, recall):
    assert recall_of([source]) == recall


def test_a_condition_on_a_text_that_was_cut_gives_a_warning(service):
    apply(service, {"tool": "mail", "when": 'args.body.contains("confidential")'})
    answer = gate(service, call("mail", body="confidential".center(400_000)))
    assert (answer.decision, "without the middle" in answer.reason) == ("warn", True)


def test_of_many_rules_on_one_tool_each_is_met_or_fails_by_itself(service):
    rules = [{"when": f"args.n == {n} // a comment"} for n in range(45)]
    apply(service, *rules, {"when": "args.other"}, {"when": "args.n == 44 ? true : false"})
    tried = ({"n": 99, "other": False}, {"n": 30, "other": False}, {"n": 44}, {"n": 99, "other": 1})
    assert [len(gate(service, call("act", **each)).commitment_ids) for each in tried] == [0, 1, 3, 1]
