import json
import subprocess

import pytest

from scorekeeper.events.credentials import ROLES
from scorekeeper.services.client.routes import ROUTES
from tests.support.processes import BIN
from tests.support.tokens import Tokens
from tests.support.turns import MONGO, drift_story, heard, human, record, said

BOARD, COMMITMENT = "/v1/boards/{board}", "/v1/boards/{board}/commitments/{id}"
# Written out here, and not read from the route table, so that a wrong role there fails this.
LEAST_ROLE = {
    **{("get", each): "reader" for each in ("/v1/boards", "/v1/events")},
    **{("get", "/v1/receipts/{id}" + each): "reader" for each in ("", "/chain", "/why")},
    **{("get", BOARD + each): "reader" for each in ("", "/agents", "/digest", "/findings", "/receipts")},
    ("post", f"{BOARD}/rehearsals"): "reader",
    ("post", "/v1/turns"): "agent",
    **{("post", BOARD + each): "agent" for each in ("/gate", "/commitments", "/findings")},
    **{("post", COMMITMENT + each): "agent" for each in ("/challenge", "/withdraw")},
    **{("post", each): "harness" for each in ("/v1/traces", "/v1/logs")},
    **{("get", "/v1/approvals" + each): "reader" for each in ("", "/{id}")},
    ("post", "/v1/approvals/{id}"): "approver",  # A harness cannot answer a policy's ask.
    **{(method, "/v1/policies/{name}"): "operator" for method in ("put", "delete")},
    **{("get", "/v1/policies" + each): "reader" for each in ("", "/{name}")},
    ("post", f"{COMMITMENT}/confirm"): "harness",
    ("post", f"{COMMITMENT}/retract"): "operator",  # For anything but a rule that asks.
    **{("post", f"{BOARD}/{each}"): "operator" for each in ("resolve", "erase", "hold", "release")},
    **{("get", f"/v1/{each}"): "reader" for each in "status inbox inbox/items search fleet fleet/boards".split()},
    **{("get", BOARD + each): "reader" for each in ("/summary", "/rules", "/verification")},
    **{("get", "/v1/receipts/{id}" + each): "reader" for each in ("/conversation", "/impact")},
    ("get", "/v1/policies/{name}/versions"): "reader",
    **{("post", f"/v1/policy-drafts/{each}"): "operator" for each in ("check", "rehearse")},
    **{(method, "/v1/gateway-tokens"): "operator" for method in ("get", "post")},
    ("delete", "/v1/gateway-tokens/{name}"): "operator",
}
INCLUDES = {
    "reader": {"reader"},
    "agent": {"reader", "agent"},
    "approver": {"reader", "approver"},
    "harness": {"reader", "agent", "approver", "harness"},
    "operator": set(ROLES),
}
LATE = {"turn_id": "late", "time": "2026-03-01", "finding": {"decision": "deny", "tool": "Bash", "reason": "No."}}


@pytest.mark.slow
def test_every_route_against_every_role(project):
    tokens = {role: Tokens(project.settings()).create(role, role) for role in ROLES}
    gateway = project.serve()
    paths = gateway("/openapi.json")["paths"]
    assert {(method, each) for each in paths if each.startswith("/v1/") for method in paths[each]} == LEAST_ROLE.keys()
    assert {path for _, path in ROUTES.values()} <= {path for _, path in LEAST_ROLE}
    for number, ((method, path), least) in enumerate(LEAST_ROLE.items()):
        for role, token in [("nobody", "wrong"), *tokens.items()]:
            board = f"{number}-{role}"
            drift = gateway("/v1/turns?wait=true", drift_story(board), token=tokens["operator"])["receipts"][-1]
            commitment = drift["rulings"][0]["commitment_id"]
            body = said("Hello.") | (
                {}
                if "turns" in path
                else {"claim": "A claim.", "keep": commitment, "tool": MONGO, "approve": True, **LATE}
            )
            named = drift["receipt_id"] if "/receipts/" in path else commitment
            if "/approvals/" in path:
                gateway(
                    "/v1/turns?wait=true", heard("instructions", "Never push.", board=board), token=tokens["operator"]
                )
                call = {"agent": "main", "tool": {"name": "Bash", "input": {"command": "git push"}}}
                named = gateway(f"/v1/boards/{board}/gate", call, token=tokens["operator"])["approval_id"]
            if "/policies" in path:
                body = {"boards": "none", "rules": []}
                gateway(f"/v1/policies/{board}", body, token=tokens["operator"], method="PUT")
            if "/policy-drafts" in path:
                body = {"text": "{name: draft, boards: none, rules: []}"}
            if path.endswith("/release"):
                gateway(f"/v1/boards/{board}/hold", {}, token=tokens["operator"])
            if "/gateway-tokens" in path:
                gateway("/v1/gateway-tokens", {"name": board, "role": "reader"}, token=tokens["operator"])
                body = {"name": f"{board}-more", "role": "reader"}
            url = path.format(board=board, id=named, name=board)
            sent = body if method in ("post", "put") else None
            status, _ = gateway.request(url + "?follow=false", sent, token, method=method.upper())
            assert status == (401 if role == "nobody" else 200 if least in INCLUDES[role] else 403), (path, role)


@pytest.mark.parametrize("name", ["bot", "operator", None])
def test_an_open_stream_gets_nothing_more_once_its_token_stops_working(project, service, name):
    tokens = Tokens(project.settings())
    token = tokens.create(name, "reader") if name else None
    before = record(service, said("Before."))
    with project.serve().open("/v1/events", token=token) as stream:
        assert stream.readline().startswith(b"id: ")
        if name:
            tokens.revoke(name)
        else:
            tokens.create("the first", "reader")  # From now on, the gateway wants one.
        after = record(service, said("After."))
        rest = stream.read().decode()
    assert before.receipt_id in rest
    assert after.receipt_id not in rest


def test_an_agent_token_cannot_speak_as_the_human_or_see_other_boards_and_can_be_revoked(project):
    token = project.run("token", "create", "bot", "--role", "agent", "--board", "mine").stdout.strip()
    gateway = project.serve(TOKEN="operator-token")
    secret = gateway("/v1/turns?wait=true", said("Secret.", board="theirs"))["receipts"][0]["receipt_id"]
    for turn in (
        human("Push.", board="mine"),
        heard("instructions", "Push.", board="mine"),
        said("Hello.", board="theirs"),
    ):
        assert gateway.request("/v1/turns", turn, token)[0] == 403
    hello = said("Hello.", board="mine", parent_receipt_id=secret)
    child = gateway("/v1/turns?wait=true", hello, token=token)["receipts"][0]["receipt_id"]
    [pinned] = gateway("/v1/boards/mine/commitments", {"claim": "Mine."}, token=token)["commitments"]
    assert pinned["entitlement"]["source"] == "agent"
    for path in (
        "/v1/boards",
        "/v1/events?follow=false",
        f"/v1/receipts/{child}/chain",
        f"/v1/receipts/{child}/why",
        f"/v1/receipts/{secret}",
        "/v1/boards/theirs",
        *(f"/v1/{each}" for each in ("search?q=Secret", "search?q=Secret&board=theirs", "fleet/boards")),
        *(f"/v1/receipts/{secret}/{each}" for each in ("conversation", "impact")),
    ):
        assert "Secret" not in str(gateway.request(path, token=token))
        assert "'board': 'theirs'" not in str(gateway.request(path, token=token))
    assert not any(token.encode() in each.read_bytes() for each in project.home.iterdir() if each.is_file())
    project.run("token", "revoke", "bot")
    assert gateway.request("/v1/boards", token=token)[0] == 401


def test_it_refuses_another_address_without_a_token(project):
    assert "needs a token" in project.run("serve", "--host", "0.0.0.0", status=2).stderr


def test_a_web_page_cannot_reach_it_and_bad_bodies_name_their_cause(project):
    gateway = project.serve()
    for headers in ({"Origin": "https://elsewhere.example"}, {"Origin": "null"}, {"Host": "rebound.example"}):
        assert gateway.request("/v1/turns", human("Push."), headers=headers)[0] == 403
    for body, status, cause in [
        (b"{oops", 400, "not valid JSON"),
        ([said("Fine."), {"reply": "x"}], 400, "turn 2: field 'agent'"),
        (b"[" * 100_000, 413, "nested"),
        (b" " * (33 * 2**20), 413, "size"),
    ]:
        answer = gateway.request("/v1/turns", body)
        assert answer[0] == status
        assert cause in answer[1]["error"]
    assert gateway("/v1/boards")["boards"] == []


def test_past_its_rate_a_token_is_told_to_come_back(project):
    gateway = project.serve(RATE_LIMIT=1)
    statuses = [gateway.request("/v1/turns", said("Hello."))[0] for _ in range(20)]
    assert set(statuses) == {200, 429}
    assert len(project.receipts()) == statuses.count(200)


@pytest.mark.integration
def test_schemathesis_finds_no_server_error(project):
    gateway = project.serve(GATE_SECONDS=1)  # A made-up `min_sequence` makes the gate wait until its deadline.
    gateway("/v1/turns", drift_story())
    options = "--checks not_a_server_error --phases fuzzing --max-examples 25 --seed 1 --suppress-health-check all"
    command = ["run", f"{gateway.url}/openapi.json", "--exclude-path", "/v1/events", *options.split()]
    done = subprocess.run([BIN / "schemathesis", *command], cwd=project.folder, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout[-6000:] + gateway.process.log.read_text()[-3000:]
    logged = map(json.loads, gateway.process.log.read_text().splitlines()[1:])
    assert [each for each in logged if each["level"] == "error" and each["logger"].startswith("scorekeeper")] == []
