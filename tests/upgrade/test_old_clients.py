"""Release 0.1.0's own client, hooks, MCP server and commands, against today's gateway."""

import asyncio
import json

import mcp
import pytest

from tests.support import first_release
from tests.support.hooks import Session
from tests.support.turns import MONGO, heard, human

pytestmark = pytest.mark.integration

CLIENT = """
from scorekeeper.events.stages import Header
from scorekeeper.services.client import Client

assert Header.model_fields["version"].default == 1
with Client("lead") as lead:
    lead.hear("Use PostgreSQL.")
    lead.pin("No deploying.", ["forbid:deploy"])
    helper = lead.delegate("helper", "Only edit app/.")
    assert helper.record("I'll use MongoDB.")["rulings"][0]["op"] == "BRANCH-CONFLICT"
    assert len(helper.findings()) == 1
    assert "Only edit app/." in helper.digest()
    assert "No deploying." in [each["claim"] for each in lead.commitments()]
    for command in ("git push", "touch a", "touch app/a"):
        decision, reason, commitment_ids = helper.gate("Bash", {"command": command})
        print(decision)
"""


@pytest.fixture
def old():
    return first_release.installed()


@pytest.fixture
def gateway(project, tmp_path):
    """Its board has the old release's receipts, and then new ones of each reach."""
    first_release.restore_home(project)
    gateway = project.serve()
    gateway(
        "/v1/turns?wait=true",
        [heard("instructions", "- Never use lodash.\n", "CLAUDE.md"), human("Switch to PostgreSQL.")],
    )
    project.environment |= {"SCOREKEEPER_URL": gateway.url, "SCOREKEEPER_HOME": str(tmp_path / "agent")}
    return gateway


def test_its_client(project, gateway, old):
    assert project.run("-c", CLIENT, program=old / "python").stdout.split() == ["deny", "deny", "allow"]


@pytest.mark.parametrize("resident", ["off", "on"])
def test_its_hooks_keep_the_gateways_denial(project, gateway, old, resident):
    session = Session(project, program=old / "scorekeeper", RESIDENT=resident)
    assert "Never push." in session.fire("session-start")["hookSpecificOutput"]["additionalContext"]
    assert "now binding" in session.prompt("Never stash.")["systemMessage"]
    assert [session.denies(each) for each in ("git push", "git stash", MONGO)] == [True] * 3
    assert session.fire("pre-tool-use", tool_name="Bash", tool_input={"command": "ls"}) == {}
    assert session.fire("post-tool-use", tool_name="Bash", tool_input={"command": "ls"}) == {}
    assert session.fire("stop", last_assistant_message="I'll use MongoDB.") == {}
    assert "BRANCH-CONFLICT" in session.prompt("And?")["hookSpecificOutput"]["additionalContext"]

    gateway.process.kill()  # Its mirror holds only what the old release signed.
    assert [session.denies(each) for each in ("git push", "git stash")] == [True, False]


def test_its_mcp_server(project, gateway, old):
    async def talk():
        server = mcp.StdioServerParameters(command=str(old / "scorekeeper-mcp"), env=project.environment)
        async with mcp.Client(server) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                assert not result.is_error, result.content
                return result.content[0].text

            drift = {"claim": "We use MySQL.", "scope": ["attr:database=mysql"]}
            assert json.loads(await call("check_compatibility", **drift))["compatible"] is False
            made = json.loads(await call("assert_commitment", **drift))
            assert "Never use lodash." in await call("get_scoreboard")
            assert "Never push." in await call("get_digest")
            await call("challenge", commitment_id=made["conflicts"][0], reason="Says who?")
            await call("retract", commitment_id=made["id"], reason="My mistake.")
            assert len(json.loads(await call("get_chain", receipt_id=made["receipt_id"]))["descendants"]) == 2

    asyncio.run(talk())


def test_its_commands(project, gateway, old):
    old = {"program": old / "scorekeeper"}
    shown = project.run("board", **old).stdout
    assert [each in shown for each in ("Never push.", "Never use lodash.", "Switch to PostgreSQL.")] == [True] * 3
    assert project.json("boards", **old)["boards"][0]["board"] == "default"
    assert "Never push." in project.run("digest", **old).stdout
    pinned = project.json("pin", "No sudo.", "--scope", "forbid:sudo", **old)["rulings"][0]["commitment_id"]
    assert gateway.gate("sudo ls")["decision"] == "deny"
    project.json("retract", pinned, **old)
    assert gateway.gate("sudo ls")["decision"] == "allow"


def test_on_a_home_that_has_been_upgraded_it_stops_and_says_so(project, old):
    first_release.restore_home(project)
    project.run("pin", "A later commitment.")
    assert "upgrade scorekeeper-fleet" in project.run("pin", "Too old.", status=2, program=old / "scorekeeper").stderr
    assert project.json("verify")["ok"]


def test_a_token_that_it_made_works_on_its_own_board_alone(project, old):
    words = ("token", "create", "bot", "--role", "agent", "--board", "conv-*")
    token = project.run(*words, program=old / "scorekeeper").stdout.strip()
    gateway = project.serve()
    assert [gateway.request(f"/v1/boards/{each}", token=token)[0] for each in ("conv-*", "conv-1")] == [200, 403]
    assert [each["boards"] for each in project.json("token", "list")["tokens"]] == [["conv-[*]"]]
