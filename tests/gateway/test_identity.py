"""A receipt names the credential behind it, and a token acts only as its agents, on its boards."""

import getpass
import json

import pytest

from scorekeeper.events.errors import NotPermitted
from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.client.routes import ROUTES
from tests.support.processes import eventually
from tests.support.tokens import Tokens
from tests.support.turns import bash, drift_story, heard, human, record, said

LOCAL = f"local:{getpass.getuser()}"
PUSH = {"name": "Bash", "input": {"command": "git push"}}
REFUND = {"name": "refund", "input": {"amount": 500}}
LATE = {"turn_id": "late", "time": "2026-03-01", "finding": {"decision": "deny", "tool": "Bash", "reason": "No."}}
POLICY = {
    "rules": [
        {"id": "large", "tool": "refund", "then": "ask"},
        {"id": "few", "tool": "refund", "budget": {"limit": 5}},
    ]
}


def export(trace, *spans):
    """Each span is (its number, its parent's, the operation, the agent that it names, a reply)."""

    def written(number, parent, operation, agent, reply):
        messages = json.dumps([{"role": "assistant", "content": reply}])
        given = {"operation.name": operation, "agent.name": agent, "output.messages": reply and messages}
        return {
            "traceId": f"{trace:032x}",
            "spanId": f"{number:016x}",
            "parentSpanId": f"{parent:016x}" if parent else "",
            "name": operation,
            "startTimeUnixNano": str((1_790_000_000 + number) * 10**9),
            "attributes": [{"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in given.items() if v],
        }

    return {"resourceSpans": [{"scopeSpans": [{"spans": [written(*each) for each in spans]}]}]}


@pytest.mark.slow
def test_every_receipt_names_its_credential_and_it_shows(project):
    tokens = Tokens(project.settings())
    bot, manager = tokens.create("bot", "harness"), tokens.create("manager", "approver")
    gateway = project.serve(TOKEN="own")
    gateway("/v1/policies/refunds", POLICY, method="PUT")
    project.run("pin", "Never push.", "--scope", "forbid:push")
    order = gateway("/v1/turns?wait=true", human("Build it.", credential="forged"), token=bot)["receipts"][0]
    gateway.gate("git push", token=bot)
    ask = gateway("/v1/boards/default/gate", {"agent": "main", "tool": REFUND}, token=bot)["approval_id"]
    gateway(f"/v1/approvals/{ask}", {"approve": True}, token=manager)
    assert gateway("/v1/boards/default/gate", {"agent": "main", "tool": REFUND}, token=bot)["decision"] == "allow"
    brief = heard("agent", "Go.", board="b", agent="w", parent_receipt_id=order["receipt_id"], tools=[REFUND])
    project.run("ingest", project.write_lines("turns.jsonl", [brief]))
    gateway("/v1/boards")
    receipts = project.receipts()
    assert {(each["type"], each["credential"]) for each in receipts} == {
        ("token", LOCAL),
        ("policy", "env:SCOREKEEPER_TOKEN"),
        ("adopt", "system:policies"),
        ("pin", LOCAL),
        ("turn", "bot"),
        ("gate", "bot"),
        ("answer", "manager"),
        ("use", "bot"),
        ("inherit", "system:inheritance"),
        ("turn", LOCAL),
        ("settle", "system:budgets"),
    }
    denial = next(each for each in receipts if each["type"] == "gate")
    assert project.run("why", denial["receipt_id"]).stdout.count("via bot") == 2
    assert "via local:" not in project.run("receipts").stdout
    for form, shown in {
        "prov": 'sk:credential "manager"',
        "agent-receipts": '"grant_ref":"manager"',
        "xaif": f'"source":"{LOCAL}"',
    }.items():
        assert shown in project.run("export", form, "--board", "default").stdout


@pytest.mark.slow
def test_a_bound_token_cannot_act_as_another_agent(project):
    tokens = Tokens(project.settings())
    bot = tokens.create("support-bot", "harness", agents=["support", "support/*"])
    manager = tokens.create("manager", "approver", agents=["support"])
    gateway = project.serve(TOKEN="own")
    gateway("/v1/policies/refunds", POLICY, method="PUT")
    pinned = gateway("/v1/boards/default/commitments", {"claim": "Be kind."}, token=bot)
    assert (pinned["agent"], pinned["credential"]) == ("support-bot", "support-bot")
    body = {"claim": "A claim.", "tool": PUSH, "reply": "Hello.", **LATE}
    for name in ("post_turns", "gate", "post_finding", "pin", "challenge", "withdraw", "confirm", "rehearse"):
        path = ROUTES[name][1].format(board="default", id=pinned["commitments"][0]["id"])
        sent = said("Hello.") if name == "post_turns" else body
        status, answer = gateway.request(path, sent | {"agent": "billing"}, bot)
        assert (status, "token 'support-bot' is not for agent 'billing'" in answer["error"]) == (403, True), name
    lead = said("Hello.", agent="support", turn_id="lead")
    for delegate, expected in (("billing", 403), ("Support", 403), ("support/search", 200)):
        turns = [lead, heard("agent", "Look.", agent=delegate, parent_turn_id="lead")]
        assert gateway.request("/v1/turns", turns, bot)[0] == expected
    for agent, expected in (("billing", 403), ("support", 200)):
        ask = gateway("/v1/boards/default/gate", {"agent": agent, "tool": REFUND})["approval_id"]
        assert gateway.request(f"/v1/approvals/{ask}", {"approve": True, "agent": "billing"}, manager)[0] == expected
    assert {each["credential"] for each in project.receipts("--agent", "billing")} == {"env:SCOREKEEPER_TOKEN"}


@pytest.mark.slow
def test_each_span_of_a_shared_trace_is_held_to_the_token_that_sent_it(project):
    tokens = Tokens(project.settings())
    support, billing = (tokens.create(f"{each}-bot", "harness", agents=[each]) for each in ("support", "billing"))
    gateway = project.serve()
    assert gateway.request("/v1/traces", export(1, (1, 0, "chat", "billing", "Named.")), support)[0] == 403
    gateway("/v1/traces", export(2, (4, 1, "chat", "support", "Mine."), (3, 1, "chat", "", "Forged.")), token=support)
    run = export(2, (1, 0, "invoke_agent", "billing", ""), (2, 1, "chat", "", "Paid."))
    gateway("/v1/traces", run, token=billing)
    eventually(lambda: len(project.receipts("--board", "default")) == 2)
    assert {
        (each["excerpt"], each["agent"], each["credential"]) for each in project.receipts("--board", "default")
    } == {
        ("Paid.", "billing", "billing-bot"),
        ("Mine.", "support", "support-bot"),
    }
    assert "token 'support-bot' is not for agent 'billing'" in str(project.json("dead-letters"))


@pytest.mark.slow
def test_no_route_shows_a_token_more_than_its_globs_match(project, service):
    tokens = Tokens(project.settings())
    some, none = tokens.create("some", "operator", ["conv-*"]), tokens.create("none", "operator", ["later-*"])
    hidden = [
        heard("instructions", "Never push. It is hush.", board="hush", agent="hush", turn_id="t"),
        said("Hush, it is pushed.", board="hush", agent="hush", tools=[bash("git push")]),
    ]
    above = record(service, *hidden).receipt_id
    record(service, *drift_story("conv-1"))
    gateway = project.serve(TOKEN="own")
    ask = gateway("/v1/boards/hush/gate", {"agent": "hush", "tool": PUSH})["approval_id"]
    brief = heard("agent", "Go.", board="conv-2", parent_receipt_id=above)
    child = gateway("/v1/turns?wait=true", brief, token=some)["receipts"][0]["receipt_id"]
    record(service, heard("agent", "Hush again.", board="hush", agent="hush-2", parent_receipt_id=child))
    paths = {"/v1/events", *(path for method, path in ROUTES.values() if method == "GET")}
    urls = {
        path.format(board=board, id=named, name="x") + "?follow=false&q=push"
        for path in paths
        for board in ("conv-2", "hush")
        for named in (child, above, ask)
    }

    def shown(token):
        answers = (gateway.request(each, token=token) for each in urls)
        return " ".join(str(answer) for status, answer in answers if status == 200).lower()

    assert "hush" in shown("own")
    assert ("hush" in shown(some), "conv-1" in shown(some)) == (False, True)
    assert not any(each in shown(none) for each in ("hush", "conv-"))
    counts = [gateway("/v1/status", token=each) for each in (none, some, "own")]
    assert [each["open"] for each in counts] == [0, 1, 3]
    assert [gateway("/v1/fleet", token=each)["total"] for each in (none, some)] == [0, 3]
    assert len(gateway("/v1/search?q=MongoDB", token=some)["receipts"]) == 1


@pytest.mark.slow
def test_reserved_boards_take_no_turns_and_only_an_unbound_operator_reaches_tokens(project):
    tokens = Tokens(project.settings())
    limited = [
        tokens.create("wildcard", "operator", ["*", "scorekeeper:*", "scorekeeper:tokens"]),
        tokens.create("named", "operator", agents=["a"]),
        tokens.create("auditor", "reader"),
    ]
    gateway = project.serve(TOKEN="own")
    assert gateway.request("/v1/policies/p", POLICY, limited[0], method="PUT")[0] == 403
    for token in limited:
        assert gateway.request("/v1/gateway-tokens", {"name": "more", "role": "operator"}, token)[0] == 403
        assert gateway.request("/v1/gateway-tokens/auditor", token=token, method="DELETE")[0] == 403
        assert gateway.request("/v1/boards/scorekeeper:tokens/receipts", token=token)[0] == 403
        for path in ("/v1/boards", "/v1/events?follow=false", "/v1/search?q=operator"):
            assert "scorekeeper:tokens" not in str(gateway(path, token=token))
    for board in ("scorekeeper:tokens", "scorekeeper:policies", "scorekeeper:later"):
        body = {"agent": "a", "claim": "A claim.", "tool": PUSH, **LATE}
        for route in ("gate", "commitments", "findings"):
            assert gateway.request(f"/v1/boards/{board}/{route}", body)[0] == 403
        assert (
            gateway.request("/v1/traces", export(1, (1, 0, "chat", "a", "Hi.")), headers={"Scorekeeper-Board": board})[
                0
            ]
            == 403
        )
    assert {each["type"] for each in gateway("/v1/boards/scorekeeper:tokens/receipts")["receipts"]} == {"token"}


def test_the_door_keeps_turns_off_reserved_boards_whatever_way_they_come():
    with pytest.raises(NotPermitted, match="reserved"):
        door.admit(Turn.model_validate(said("Hello.", board="scorekeeper:tokens")), "operator")
