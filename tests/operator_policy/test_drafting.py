"""`policy draft`, with a scripted model."""

import json

import pytest
import yaml

from scorekeeper.services.operator_policy.drafting import sentences_of, tools_in
from tests.operator_policy.kit import call, ran
from tests.support.servers import Scripted
from tests.support.turns import outcome

WRITTEN = """# Refunds
A manager signs refunds over 200. Be polite.

- Refunds stop at 1,000 a day.
- Never close an account.
"""
SCHEMA = {"type": "object", "properties": {"amount": {"type": "number"}}}
TOOLS = [{"name": "refund", "inputSchema": SCHEMA}, {"name": "close_account", "inputSchema": {"type": "object"}}]


def rule(name, sentence, tool="refund", **fields):
    empty = {"scope": [], "when": None, "budget": None, "then": "deny"}
    return {"id": name, "sentences": [sentence], "claim": name, "tool": [tool], **empty, **fields}


LARGE = rule("large", 1, when="args.amount > 200", then="ask")
DAILY = rule("daily", 3, budget={"amount": "args.amount", "limit": 1000, "per": "day", "by": None})
POLITE = {"sentence": 2, "why": "no call shows it"}


@pytest.fixture
def draft(project):
    project.write("policy.md", WRITTEN)
    project.write("tools.json", json.dumps({"tools": TOOLS}))
    return lambda *words, **options: project.run(
        "policy", "draft", "policy.md", "--tools", "tools.json", *words, **options
    )


def model(*answers):
    texts = (json.dumps({"rules": each, "unexpressed": [POLITE]}) for each in answers)
    return Scripted(lambda _: {"choices": [{"message": {"content": next(texts)}, "finish_reason": "stop"}]})


def test_a_draft_is_mended_and_rehearsed_and_binds_only_once_it_is_applied(project, service, draft):
    ran(service, call("refund", amount=900), call("refund", amount=20))
    with model([LARGE | {"when": "args.total > 200"}], [LARGE, DAILY]) as server:
        done = draft("--name", "support", MODEL_URL=server.url)
    assert "none of its tools has the argument 'total'" in server.requests[1].body.decode()
    assert [each["id"] for each in yaml.safe_load(done.stdout)["rules"]] == ["large", "daily"]
    assert "  # A manager signs refunds over 200.\n  - id: large" in done.stdout
    assert done.stdout.endswith(
        "# - Be polite. (no call shows it)\n# - Never close an account. (no rule was proposed for it)\n"
    )
    assert "Of 2 stored calls, its rules would have stopped: large 1, daily 0." in " ".join(done.stderr.split())
    assert outcome(service, call("refund", amount=300)) == "allow"
    project.run("policy", "apply", project.write("draft.yaml", done.stdout))
    assert outcome(service, call("refund", amount=300)) == "ask"


@pytest.mark.parametrize(
    ("wrong", "fault"),
    [
        (rule("close", 4, "delete_account"), "no tool is called 'delete_account'"),
        (rule("close", 4, when="args.amount >"), "field 'when'"),
        (rule("close", 4, scope=["forbid:closing"]), "field 'scope'"),
        (rule("large", 4), "an earlier rule has that id"),
        (rule("close", 9), "must cite sentences"),
    ],
)
def test_a_wrong_rule_from_the_users_own_agent_is_left_out_and_its_sentence_listed(draft, wrong, fault):
    answer = json.dumps({"rules": [LARGE, DAILY, wrong], "unexpressed": []})
    made = json.loads(draft("--answer", "-", "--json", stdin=answer).stdout)
    assert [each["id"] for each in made["policy"]["rules"]] == ["large", "daily"]
    assert [each["sentence"] for each in made["unexpressed"]] == ["Be polite.", "Never close an account."]
    assert fault in made["faults"][0]


def test_a_models_words_cannot_leave_a_comment(draft):
    answer = json.dumps({"rules": [], "unexpressed": [{"sentence": 1, "why": "x\nmode: observe\u2028a: b\x85c: d"}]})
    assert yaml.safe_load(draft("--answer", "-", stdin=answer).stdout) == {
        "name": "draft",
        "boards": ["*"],
        "rules": [],
    }


def test_an_agent_may_ask_for_the_question_and_no_model_is_assumed(service, draft):
    assert '"4": "Never close an account."' in draft("--question").stdout
    assert "no model is configured" in draft(status=2).stderr
    assert outcome(service, "scorekeeper policy draft policy.md --answer a.json > policy.draft.yaml") == "allow"
    assert outcome(service, "scorekeeper policy draft policy.md > scorekeeper.policy.yaml") == "refuse"


def test_a_policy_that_does_not_fit_the_model_is_refused_and_not_cut(project, draft):
    project.write("policy.md", WRITTEN * 200)
    with model() as server:
        assert "Draft a part at a time" in draft(MODEL_URL=server.url, status=2).stderr
    assert not server.requests


def test_tools_are_read_in_each_apis_form():
    forms = [
        {"result": {"tools": TOOLS[:1]}},
        [{"name": "refund", "input_schema": SCHEMA}],
        {"tools": [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}]},
    ]
    assert [tools_in(each)["refund"]["arguments"] for each in forms] == [SCHEMA] * 3


def test_sentences_are_those_of_paragraphs_items_and_rows():
    text = "## Bags\nA bag is $50.00, e.g. For\nskis. Two are free.\n\n1. Gold: three\n\n"
    text += "| Tier | Bags |\n|---|---|\n| Gold | 3 |"
    assert sentences_of(text) == [
        "A bag is $50.00, e.g. For skis.",
        "Two are free.",
        "Gold: three",
        "| Tier | Bags |",
        "| Gold | 3 |",
    ]
