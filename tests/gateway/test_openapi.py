"""The OpenAPI document says what the gateway really answers, in a form that code generators get right."""

import json
import shutil
import subprocess

import jsonschema
import pytest

from scorekeeper.services.client.routes import ROUTES
from scorekeeper.services.client.transport import open_transport
from scorekeeper.services.gateway.answers import ANSWERS
from scorekeeper.services.gateway.openapi import openapi
from tests.support import releases
from tests.support.processes import ROOT, need
from tests.support.turns import MONGO, drift_story, said

TOKEN = "an-operators-token-for-this-test"
POLICY = {
    "rules": [
        {"id": "large", "tool": "refund", "when": "args.amount > 200", "then": "ask"},
        {"id": "daily", "tool": ["refund"], "budget": {"amount": "args.amount", "limit": 1000, "per": "day"}},
    ]
}
FINDING = {"turn_id": "late", "time": "2026-03-01", "finding": {"decision": "deny", "tool": "Bash", "reason": "No."}}


def real_answers(project):
    """(operation, answer) for every operation, on a new board and on the one that the first release stored."""
    releases.restore(releases.FOLDER / "0.1.0", project)
    url = project.serve(TOKEN=TOKEN).url
    transport, answers = open_transport(project.settings(URL=url, TOKEN=TOKEN)), []

    def call(operation, body=None, **parameters):
        answers.append((operation, transport.call(operation, body, **{"board": "new"} | parameters)))
        return answers[-1][1]

    def pinned():
        return call("pin", {"claim": f"Claim {len(answers)}.", "scope": ["forbid:tag"]})["commitments"][0]["id"]

    drift = call("post_turns", drift_story("new"), wait="true")["receipts"][-1]
    call("post_turns", said("All tests pass.", board="new", tools=[{"name": "Bash", "input": {"command": "pytest"}}]))
    call("post_turns", {"board": "new", "agent": "a", "prompt": {"from": "instructions", "text": "Never stash."}})
    for tool in (MONGO, {"name": "Read"}, {"name": "Bash", "input": {"command": "git stash"}}):
        ask = call("gate", {"agent": "a", "tool": tool}).get("approval_id")
    call("apply_policy", POLICY, name="support")
    call("gate", {"agent": "a", "tool": {"name": "refund", "input": {"amount": 5}}})
    call("gate", {"agent": "a", "tool": {"name": "refund", "input": {"amount": 500}}})
    for operation in ("status", "inbox", "inbox_items", "search", "summary", "rules"):
        call(operation, q="stash")
    for operation in ("approvals", "board", "policies", "policy", "remove_policy"):
        call(operation, name="support")
    call("answer_ask", {"approve": True}, id=call("approval", id=ask)["id"])
    call("post_finding", {"agent": "a", **FINDING})
    call("rehearse", {"claim": "Use MySQL."})
    call("resolve", {"keep": drift["rulings"][0]["commitment_id"]})
    for operation in ("challenge", "confirm", "withdraw", "retract"):
        call(operation, {}, id=pinned())
    for board in (each["board"] for each in call("boards")["boards"]):
        receipt = call("receipts", board=board)["receipts"][-1]
        for operation in (
            "board",
            "agents",
            "digest",
            "findings",
            "receipt",
            "chain",
            "why",
            "conversation",
            "impact",
            "verification",
        ):
            call(operation, board=board, id=receipt["receipt_id"], agent=drift["agent"], session=drift["session"])
    draft = {"text": "{name: drafted, rules: [{id: few, tool: Write, budget: {limit: 1}}]}"}
    call("rehearse_policy", draft)
    call("apply_policy", call("check_policy", draft), name="drafted")
    call("policy_versions", name="drafted")
    for operation in ("fleet", "fleet_boards", "inbox_items"):
        call(operation, status="settled")
    call("create_token", {"name": "bot", "role": "agent", "agents": ["bot-*"], "expires_at": "2999-01-01"})
    call("revoke_token", name="bot")
    call("tokens")
    for operation in ("hold", "release", "erase"):
        call(operation, {"reason": "Asked for."})
    transport.close()
    return url, answers


def test_every_operations_real_answer_fits_its_schema(project):
    components, (_, answers) = openapi()["components"], real_answers(project)
    for schema in components["schemas"].values():  # The document leaves room for later fields. Today's are all named.
        schema |= {"additionalProperties": False} if "properties" in schema else {}
    assert {name for name, _ in answers} == ROUTES.keys()
    for name, answer in answers:
        schema = {"$ref": f"#/components/schemas/{ANSWERS[name].__name__}", "components": components}
        jsonschema.Draft202012Validator(schema).validate(answer)


@pytest.mark.integration
def test_the_typescript_example_and_its_generated_types(project):
    need("npm")
    shutil.copytree(ROOT / "docs/examples/typescript", project.folder, dirs_exist_ok=True)
    url, answers = real_answers(project)
    checks = [
        'import type { components, operations } from "./scorekeeper.js";',
        'type Of<Name extends keyof operations> = operations[Name]["responses"][200]["content"]["application/json"];',
        *(f'({json.dumps(answer)}) satisfies Of<"{name}">;' for name, answer in answers),
        '({ agent: "a", reply: "Hello." }) satisfies components["schemas"]["Turn"];',
        *(
            f"// @ts-expect-error\n{wrong};"
            for wrong in (
                '({ reply: "Hello." }) satisfies components["schemas"]["Turn"]',
                '({ from: "boss", text: "Hello." }) satisfies components["schemas"]["Prompt"]',
                '({ decision: "ask", reason: "", commitment_ids: [] }) satisfies Of<"gate">',
                '(board: Of<"board">): number => board.commitments[0].claim',
            )
        ),
    ]
    project.write("checks.ts", "\n".join(checks))
    for words in ("install --silent --ignore-scripts --no-audit", "run generate", "run build", "start"):
        where = {"cwd": project.folder, "env": project.settings(URL=url, TOKEN=TOKEN).environment}
        done = subprocess.run(["npm", *words.split()], text=True, capture_output=True, **where)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    assert "- Don't push." in done.stdout
    assert "git status: allow" in done.stdout
    assert "git push: deny c-" in done.stdout
