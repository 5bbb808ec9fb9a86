"""Personal data reaches no file or topic by any way in, and its marks keep policies and approvals right."""

import json

import pytest

from scorekeeper.events.wire import Topic
from tests.operator_policy.kit import apply, call, conflicts, gate, operate, ran
from tests.support.hooks import HookSession
from tests.support.kafka import publish
from tests.support.processes import eventually, free_port
from tests.support.turns import human, outcome, said

CARD, OTHER = "4111111111111111", "4000000000061111"
WORDS = "Use 4111 1111 1111 1111 for jolanda@example.com."
PLANTED = (CARD.encode(), b"4111 1111", b"jolanda")
PAY = call("pay", f'{{"card": {CARD}}}', card=int(CARD), note=WORDS)
ASK = {"tool": "pay", "then": "ask"}


def leaks(home):
    files = [each for each in home.rglob("*") if each.is_file()]
    assert any(b"[card:" in each.read_bytes() and b"[email:" in each.read_bytes() for each in files)
    return [each.name for each in files if any(word in each.read_bytes() for word in PLANTED)]


def test_two_cards_never_share_an_approval_and_the_approved_call_is_no_conflict(service):
    apply(service, ASK)
    asked = gate(service, call("pay", card=CARD)).approval_id
    operate(service, "answer_ask", {"approve": True}, id=asked)
    assert gate(service, call("pay", card=OTHER)).approval_id not in (None, asked)
    assert outcome(service, call("pay", card=CARD)) == "allow"
    assert conflicts(ran(service, call("pay", card=CARD), call("pay", card=OTHER))) == [1]


def test_conditions_and_budgets_still_compare_values(project):
    on_file = "!calls.exists(c, c.tool == 'lookup' && c.result.card == args.card)"
    with project.service(REDACT="emails") as service:
        apply(
            service,
            {"tool": "refund", "when": on_file},
            {"tool": "block", "when": f"args.card in [{CARD}, '5555 5555 5555 4444']"},
            {"tool": "mail", "when": "!args.to.endsWith('@example.com') || args.to == 'jolanda@example.com'"},
            {"tool": "tip", "budget": {"by": "args.card", "limit": 1}},
        )
        ran(service, call("lookup", f'{{"card": {CARD}}}'))
        tries = {
            "refund": [{"card": OTHER}, {"card": CARD}],
            "block": [{"card": int(CARD)}, {"card": "5555555555554444"}, {"card": OTHER}],
            "mail": [{"to": "jolanda@example.com"}, {"to": "al@example.org"}, {"to": "al@example.com"}],
        }
        for tool, each in tries.items():
            assert [outcome(service, call(tool, **given)) for given in each] == ["refuse"] * (len(each) - 1) + ["allow"]
        assert [outcome(service, call("tip", card=each)) for each in (CARD, OTHER, CARD)] == [
            "allow",
            "allow",
            "refuse",
        ]
    assert leaks(project.home) == []


@pytest.mark.parametrize(
    "when", ["args.ssn in ['987650000', 123456789]", "'123456789' == args.ssn", "args['ssn'] == \"123456789\""]
)
def test_a_value_that_is_personal_only_under_its_name_is_marked_in_a_condition_too(project, when):
    with project.service(REDACT="national_ids") as service:
        apply(service, {"tool": "open", "when": when}, {"tool": "open", "when": "args.order in [555000111]"})
        tries = [("123456789", 1), ("223456789", 555000111), ("223456789", 1)]
        outcomes = [outcome(service, call("open", ssn=ssn, order=order)) for ssn, order in tries]
        assert outcomes == ["refuse", "refuse", "allow"]
        assert "123456789" not in str(operate(service, "policy", name="shop"))


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ({}, {"REDACT": "emails"}, "before emails were redacted"),
        ({"REDACT": "emails"}, {}, "needs emails to be redacted"),
        ({"REDACT": "emails"}, {"REDACT": "emails", "REDACTION_KEY": "k" * 32}, "another redaction key"),
    ],
)
def test_a_condition_that_names_a_value_stops_calls_when_the_marks_change(project, before, after, cause):
    rules = [{"tool": "mail", "when": each} for each in ("args.to == 'jolanda@example.com'", "has(args.bcc)")]
    named, other = call("mail", to="jolanda@example.com"), call("mail", to="al@example.com")
    with project.service(**before) as service:
        apply(service, *rules)
    with project.service(**after) as service:
        assert (answer := gate(service, named)).decision == "deny"
        assert cause in answer.reason
        assert outcome(service, call("lookup")) == "allow"
        apply(service, *rules)
        assert [outcome(service, each) for each in (named, other)] == ["refuse", "allow"]


@pytest.mark.slow
def test_an_audit_and_a_policys_examples_compare_as_the_gate_does(project):
    rule = {"id": "stolen", "tool": "pay", "when": f"args.card == {CARD}"}
    examples = [
        {"tool": "pay", "args": {"card": card}, "expect": word} for card, word in ((CARD, "deny"), (OTHER, "allow"))
    ]
    policy = project.write("p.json", json.dumps({"name": "p", "rules": [rule], "examples": examples}))
    project.run("policy", "test", policy)
    turns = project.write_lines("t.jsonl", [said("", tools=[PAY]), said("", tools=[call("pay", card=OTHER)])])
    [board] = project.json("audit", turns, "--policy", policy)["boards"]
    assert [each["rule"] for each in board["findings"]] == ["stolen"]


def test_a_file_that_was_stored_with_less_redaction_is_a_repeat_but_another_card_is_not(project):
    def ingest(words, **options):
        turns = [human(words, turn_id="named"), said(WORDS)]
        project.run("ingest", project.write_lines("turns.jsonl", turns), **options)

    ingest(WORDS, REDACT="no_cards")
    ingest(WORDS)
    ingest(WORDS, REDACT="emails")
    ingest(WORDS.replace("4111 1111 1111 1111", OTHER), status=1)
    with project.service() as service:
        assert (service.board("default").sequence, service.log.count_dead_letters()) == (2, 1)


@pytest.mark.slow
def test_nothing_reaches_the_home_through_a_gateway_or_a_file(project):
    project.environment["SCOREKEEPER_REDACT"] = "emails"
    gateway = project.serve()
    gateway("/v1/policies/p", {"rules": [{"id": "ask", "claim": WORDS, **ASK}]}, method="PUT")
    gateway("/v1/turns?wait=true", human(WORDS, reply=WORDS, tools=[PAY]))
    gateway("/v1/boards/default/commitments", {"claim": WORDS})
    asked = gateway("/v1/boards/default/gate", {"agent": "main", "tool": PAY})["approval_id"]
    gateway(f"/v1/approvals/{asked}", {"approve": False, "reason": WORDS})
    late = {"decision": "deny", "tool": "pay", "reason": WORDS, "arguments": json.dumps(PAY["input"])}
    gateway(
        "/v1/boards/default/findings",
        {"agent": "main", "turn_id": "late", "time": "2026-03-01T10:00:00Z", "finding": late},
    )
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": WORDS}
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "ab" * 16, "spanId": "1" * 16, "name": WORDS, "attributes": listed}
    gateway("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})
    project.run("ingest", project.write_lines("turns.jsonl", [said(WORDS), {"reply": WORDS, "tools": [PAY]}]), status=1)
    assert "[card:" in json.dumps(project.json("dead-letters"))
    assert leaks(project.home) == []


@pytest.mark.slow
def test_a_hook_with_another_key_matches_its_gateways_approval_and_spools_only_marks(project, tmp_path):
    project.environment["SCOREKEEPER_REDACT"] = "emails"
    gateway = project.serve(free_port(), HOME=tmp_path / "remote")
    gateway("/v1/policies/p", {"rules": [{"id": "ask", **ASK}]}, method="PUT")
    session = HookSession(project, URL=gateway.url)
    assert session.denies(PAY)
    gateway(f"/v1/approvals/{gateway('/v1/approvals')['approvals'][0]['id']}", {"approve": True})
    assert not session.denies(PAY)
    session.ran()
    receipts = gateway("/v1/boards/default/receipts")["receipts"]
    assert (receipts[-1]["rulings"], receipts[-1]["approvals"][0]["status"]) == ([], "done")
    gateway.process.kill()
    gateway.process.wait()
    assert "spooled" in session.prompt(WORDS)["systemMessage"]
    assert session.denies(PAY)
    session.ran()
    session.tries({"name": "Agent", "input": {"prompt": WORDS}})
    assert leaks(project.home) == leaks(tmp_path / "remote") == []


@pytest.mark.kafka
def test_nothing_passes_from_an_inbox_to_another_topic(fleet, board):
    publish(fleet, "inbox", said(WORDS, tools=[PAY]), {"tools": [PAY]}, key=board)
    with fleet.service() as service:
        eventually(lambda: service.board(board).sequence)
        [letter] = eventually(lambda: [each for each in service.log.dead_letters() if each.board == board])
        service.log.clear_dead_letters([letter.id])
        stored = [each.value for topic in Topic for each in service.log.read(topic, board=board)]
    for each in (*stored, letter.payload.encode()):
        assert (b"[card:" in each, CARD.encode() in each, b"4111 1111" in each) == (True, False, False)
