"""Policy files, and the commands that take one."""

import gzip
import json

import jsonschema
import pytest
import yaml

from scorekeeper.events.errors import BadInput
from scorekeeper.events.policies import Policy
from scorekeeper.services.app.policy_files import text_of
from scorekeeper.services.door import redact
from scorekeeper.services.operator_policy.files import checked, read_policy
from scorekeeper.services.operator_policy.project_file import for_board
from tests.detector.kit import CATALOGUE
from tests.operator_policy.kit import apply, call, gate, ran
from tests.support.processes import ROOT

EXAMPLE = ROOT / "docs/examples/bike-hire.yaml"
HEAD = "name: shop\nrules:\n  - {id: first, tool: a}\n  - id: second\n"


@pytest.mark.parametrize(
    ("rest", "error"),
    [
        ("tool: b\nwhen: args.n >", "p.yaml:6: rule 'second': field 'when': Syntax error"),
        ("when: arg.n > 1.5", "p.yaml:5: .*undeclared reference to 'arg.n'"),
        ("when: size(args) > 1.5 && tool > 1", "p.yaml:5: .*no matching overload"),
        ("when: size(args)", "p.yaml:5: .*it gives int, and must give bool"),
        ("when: !has(args.n)", "p.yaml:5: .*put this value in quotes"),
        ("when: ! has(args.n)", "p.yaml:5: .*put this value in quotes"),
        ("tool: *_hire", "p.yaml:5: not valid YAML: .* needs quotes"),
        ("tool: refund, cancel", "p.yaml:5: .*would be one name"),
        ("tool: [a, 'refund ']", "p.yaml:5: .*has a space at an end"),
        ("tool: b\n\twhen: x", "p.yaml:6: .*not tabs"),
        ("tool:\xa0b\nthen: ask", "p.yaml:6: .*no-break spaces"),
        ("tool: b\nwehn: x", "p.yaml:6: .*did you mean 'when'"),
        ("tool: b\ntool: c", "p.yaml:6: 'tool' is given twice"),
        ("tool: b\nthen: block", "p.yaml:6: .*'deny', 'ask', 'confirm' or 'warn'"),
        ("tool: b\napprover: user", "p.yaml:6: .*only a rule with `then: ask`"),
        ("claim: Be good.", "p.yaml:4: rule 'second': a rule needs one of"),
        ("scope: [forbid:shove]", "p.yaml:5: .*'forbid:shove'"),
        ("scope: [topic:x]", "p.yaml:5: .*no call could break"),
        ("budget:\n  per: day", "p.yaml:5: .*'budget.limit': Field required$"),
        ("budget:\n  limit: -1", "p.yaml:6: .*'budget.limit': must be a number from 0"),
        ("budget:\n  limit: yes", "p.yaml:6: .*'budget.limit'"),
        ("budget: {limit: .nan}", "p.yaml:5: .*'budget.limit'"),
        ("budget:\n  limit: 1\n  amount: tool", "p.yaml:7: .*'budget.amount': it gives string"),
        ('when: args.key == "ghp' + "_" + "a1B" * 12 + '"', "p.yaml:5: .*seems to hold a secret"),
        ("tool: &a [*a]", "past the limit of 50 levels"),
    ],
)
def test_a_mistake_is_refused_with_its_line(rest, error):
    with pytest.raises(BadInput, match=error):
        read_policy(HEAD + "".join(f"    {line}\n" for line in rest.splitlines()), "p.yaml", CATALOGUE, redact)


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("p.json", '{"name": "a", "rules": [\n\t{"id": "x", "tool": "a"},\n\t{"id": "x", "when": true}]}', ":3: .*id"),
        ("p.json", '{"name": "a",\n"rules": [],}', "p.json:2: not valid JSON"),
        ("p.yaml", "# Nothing yet.", "is empty"),
        ("p.yaml", "name: a\nboards: chat-*, mail-*\nrules: []", "p.yaml:2: .*would be one name"),
        ("p.yaml", "```yaml\nname: a\n```", "p.yaml:1: .*Markdown fence"),
        ("p.yaml", "- a", "p.yaml:1: must be a mapping"),
        ("p.yaml", "name: a\nrules: [1]", "p.yaml:2: rule 1: must be a mapping"),
        ("p.yaml", "name: a\nrules: !!set {a}", "p.yaml:2"),
        ("p.yaml", "[" * 5000, "deeper than the limit"),
    ],
)
def test_a_file_that_is_no_policy(name, text, error):
    with pytest.raises(BadInput, match=error):
        read_policy(text, name, CATALOGUE, redact)


@pytest.mark.parametrize("board", ["shop", "a, b", " padded ", "[id]*?"])
def test_a_projects_policy_is_valid_and_covers_its_board_whatever_that_is_called(board):
    policy = for_board(Policy(name="p", rules=()), board)
    assert checked(policy.model_dump(), CATALOGUE, redact).covers(board)


def test_a_condition_may_name_a_secret_field():
    when = "args.token == calls[0].result.token && has(args.password) && args.api_key != ''"
    assert read_policy(f"{HEAD}    when: {when}", "p.yaml", CATALOGUE, redact)[0].rules[1].when == when


def test_a_file_is_the_same_policy_however_it_was_saved_and_show_prints_it_back(project):
    text, data = EXAMPLE.read_text(), yaml.safe_load(EXAMPLE.read_text())
    assert project.json("policy", "apply", EXAMPLE)["policy"]["number"] == 1
    copies = [
        project.write("windows.yaml", text.replace("\n", "\r\n").encode("utf-16")),
        project.write("tabs.json", "\ufeff" + json.dumps(data, indent="\t")),
        project.write("shown.yaml", project.run("policy", "show", "bike-hire").stdout),
    ]
    assert all("already in force" in project.run("policy", "apply", each).stdout for each in copies)
    validator = jsonschema.Draft202012Validator(json.loads(project.run("policy", "schema").stdout))
    assert (validator.is_valid(data), validator.is_valid(data | {"mode": "watch"})) == (True, False)


def test_a_byte_order_mark_is_dropped_and_a_damaged_file_is_named(project):
    assert text_of(project.write("tools.json", "\ufeff[]")) == "[]"
    with pytest.raises(BadInput, match=r"p\.yaml\.gz cannot be read"):
        text_of(project.write("p.yaml.gz", gzip.compress(b"name: a")[:10] + b"\xff" * 20))


def test_a_failed_example_names_its_line(project):
    examples = "examples:\n  - {tool: a, expect: deny}\n  - {tool: b, now: 2999-01-01 23:00:00, expect: allow}\n"
    path = project.write("p.yaml", f"{HEAD}    when: now.getHours() == 23 && tool == 'b'\n{examples}")
    results = project.json("policy", "test", path, status=1)["examples"]
    assert [(each["passed"], each["where"][-2:], each["rules"]) for each in results] == [
        (True, ":7", ["first"]),
        (False, ":8", ["second"]),
    ]
    assert not project.home.exists()


def test_an_audit_counts_attempts_and_a_budget_over_all_boards(project):
    rules = [
        {"id": "spend", "tool": "buy", "budget": {"limit": 1, "per": "day"}},
        {"id": "no", "tool": "wipe", "then": "ask"},
    ]
    policy = project.write("p.json", json.dumps({"name": "p", "boards": "chat-*", "rules": rules}))
    history = [
        {"board": "chat-1", "time": "2026-01-01T10:00Z", "tools": [call("buy"), call("wipe", "Error", True)]},
        {"board": "chat-2", "time": "2026-01-01T11:00Z", "tools": [call("look"), call("buy")]},
        {"board": "chat-3", "time": "2026-01-03T11:00Z", "tools": [call("buy")], "reply": "All tests pass."},
        {"board": "not-covered", "tools": [call("wipe")]},
    ]
    path = project.write_lines("h.jsonl", [{"agent": "a", **each} for each in history])
    report = project.json("audit", path, "--policy", policy)
    found = [
        (each["where"][-2:], each.get("rule"), each["outcome"]) for b in report["boards"] for each in b["findings"]
    ]
    assert found == [(":1", "no", "asked"), (":2", "spend", "refused"), (":3", None, "challenged")]


def test_a_rehearsal_shows_what_would_go_otherwise_and_changes_nothing(project, service):
    apply(service, {"tool": "refund", "when": "args.amount > 200"})
    gate(service, call("refund", amount=300))
    gate(service, call("refund", amount=900))
    for board in "ab":
        ran(service, call("refund", amount=150), board=board)
    rules = [
        {"id": "rule-1", "when": "args.amount > 500"},
        {"id": "once", "when": "args.amount < 200", "budget": {"limit": 1}},
    ]
    before = project.receipts()
    found = project.json("policy", "rehearse", project.write("p.json", json.dumps({"name": "shop", "rules": rules})))
    assert found["rules"] == [{"rule": "rule-1", "in_force": 2, "new": 1}, {"rule": "once", "in_force": None, "new": 1}]
    changes = [
        (each["board"], each["ran"], each["was"]["outcome"], each["now"]["outcome"]) for each in found["changes"]
    ]
    assert changes == [("default", False, "deny", "allow"), ("b", True, "allow", "deny")]
    assert project.receipts() == before


def test_an_audit_meets_a_tool_by_the_name_that_the_history_gives_it(project):
    function = {"name": "write_file", "arguments": json.dumps({"path": "prices.csv", "content": "1"})}
    messages = [{"role": "user", "content": "Hi."}, {"role": "assistant", "tool_calls": [{"function": function}]}]
    history = project.write("chat.json", json.dumps(messages))
    for rule in ({"tool": "write_file", "when": "args.path == 'prices.csv'"}, {"tool": "Write"}):
        policy = project.write("p.json", json.dumps({"name": "p", "boards": "x", "rules": [{"id": "it", **rule}]}))
        [finding] = project.json("audit", history, "--policy", policy)["boards"][0]["findings"]
        assert (finding["rule"], "cannot" in finding["reason"]) == ("it", False)
