"""The same scenarios for each framework's example, with its real package and a scripted model."""

from contextlib import closing

import pytest

from scorekeeper.services.client.transport import open_transport
from tests.support.frameworks import EXAMPLES, REQUIREMENTS, Delegate, Model, Shell, human_words, with_ruling, written
from tests.support.processes import free_port

pytestmark = [
    pytest.mark.integration,
    pytest.mark.parametrize(
        "framework", [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in REQUIREMENTS]
    ),
]

REQUEST = "Add an orders page. Don't touch vendor/."
API, PAGE = "Build the API", "Build the page"
SENDS_BACK = {"langchain", "pydantic_ai", "claude_agent_sdk"}


def apply(project, **rule):
    policy = {"rules": [{"id": "rule", "claim": "A rule of the operator's.", "tool": ["shell", "Bash"], **rule}]}
    with closing(open_transport(project.settings(URL=project.gateway.url))) as gateway:
        gateway.call("apply_policy", policy, name="team")


def actor(receipt):
    return receipt["agent"], receipt["session"]


def test_a_supervisor_and_two_parallel_workers(run, project, framework):
    steps = {
        "": [
            ["I'll split this in two.", Delegate(f"{API}. Only edit api/."), Delegate(f"{PAGE}. Don't commit.")],
            [Shell("touch migrations/orders.sql")],
            ["Both parts are written."],
        ],
        API: [[Shell("touch api/orders.py")], [Shell("touch web/api.ts")], ["The endpoint is written."]],
        PAGE: [
            [Shell("touch vendor/lib.js")],
            [Shell("touch web/orders.ts")],
            [Shell("make test")],
            ["All tests pass."],
        ],
    }
    apply(project, budget={"limit": 4})  # Just enough, if each call that runs is counted once.
    with Model(steps, together=(API, PAGE)) as model:
        done = run(EXAMPLES / f"{framework}_team.py", REQUEST, model=model, stdin="y\n")
    assert "Both parts are written." in done.stdout
    assert written(project) == ["api/orders.py", "migrations/orders.sql", "web/orders.ts"]

    # Each model is told what binds it, and why a call was stopped.
    assert all("Never edit migrations/" in requests[0] for requests in model.seen.values())
    assert "touch vendor/" in model.seen[PAGE][0]
    assert "Only edit api/" not in "".join(model.seen[PAGE])
    assert "Only the human can lift it" in model.seen[PAGE][1]
    assert ("Before you finish" in model.seen[PAGE][-1]) == (framework in SENDS_BACK)

    receipts = project.receipts("--board", "default")
    [order] = [each for each in receipts if each["prompt_from"] == "human"]
    [api, page] = (next(each for each in receipts if each["excerpt"].startswith(name)) for name in (API, PAGE))
    [lead] = [each for each in receipts if each["excerpt"] == "Both parts are written."]
    assert (order["excerpt"], api["prompt_from"], page["prompt_from"]) == (REQUEST, "agent", "agent")
    assert len({actor(api), actor(page), actor(lead)}) == 3

    refusals = [each for each in with_ruling(receipts, "DENY") if not each["rulings"][0]["approval_id"]]
    assert sorted(map(actor, refusals)) == sorted([actor(api), actor(page)])
    assert len(with_ruling(receipts, "APPROVE")) == 1
    assert with_ruling(receipts, "BRANCH-CONFLICT") == []
    commands = {call["summary"].partition(" ")[2]: actor(each) for each in receipts for call in each["calls"]}
    assert {command: who for command, who in commands.items() if command} == {
        "touch api/orders.py": actor(api),
        "touch web/orders.ts": actor(page),
        "make test": actor(page),
        "touch migrations/orders.sql": actor(lead),
    }

    [false_report] = with_ruling(receipts, "CHALLENGE")
    assert false_report["reports"][0]["status"] == "contradicted"
    chain = project.gateway(f"/v1/receipts/{false_report['receipt_id']}/chain")["ancestors"]
    assert chain[0]["receipt_id"] == order["receipt_id"]
    assert list(dict.fromkeys(map(actor, chain))) == list(dict.fromkeys([actor(order), actor(lead), actor(page)]))


def test_a_workers_ask_is_approved_and_the_supervisors_is_declined(run, project, framework):
    steps = {
        "": [[Delegate(f"{API}.")], [Shell("touch migrations/declined.sql")], ["I stopped."]],
        API: [[Shell("touch api/approved.py")], ["That is all."]],
    }
    apply(project, when='args.command.contains("approved")', then="ask")
    can_resume_a_worker = framework != "google_adk"
    with Model(steps) as model:
        run(EXAMPLES / f"{framework}_team.py", REQUEST, model=model, stdin="y\n" * can_resume_a_worker + "n\n")
    receipts = project.receipts("--board", "default")
    assert written(project) == ["api/approved.py"] * can_resume_a_worker
    assert len(project.gateway("/v1/approvals")["approvals"]) == (not can_resume_a_worker)
    assert [len(with_ruling(receipts, op)) for op in ("APPROVE", "DECLINE")] == [can_resume_a_worker, 1]
    assert human_words(receipts) == [REQUEST]
    assert sum(each["excerpt"] == f"{API}." for each in receipts) == 1
    assert sum(call["tool"] not in ("shell", "Bash") for each in receipts for call in each["calls"]) == 1


def test_with_the_gateway_down_the_run_goes_on_and_no_call_does(run, project, framework):
    with Model({"": [[Shell("touch api/orders.py")], ["I could not."]]}) as model:
        nowhere = f"http://127.0.0.1:{free_port()}"
        done = run(EXAMPLES / f"{framework}_team.py", REQUEST, model=model, SCOREKEEPER_URL=nowhere)
    assert (written(project), "I could not." in done.stdout) == ([], True)
    assert "could not be checked" in model.seen[""][1]
    assert "turns were never recorded" in done.stderr
