"""The server over stdio, with the real client library."""

import asyncio
import json

import mcp
import pytest
from mcp.types import ElicitResult

from tests.support.processes import BIN
from tests.support.turns import MONGO, decision, heard, human, record


def converse(project, talk, answer=None):
    asked = []

    async def elicit(_, question):
        asked.append(question.message)
        return answer

    async def run():
        server = mcp.StdioServerParameters(command=str(BIN / "scorekeeper-mcp"), env=project.environment)
        async with mcp.Client(server, **({"elicitation_callback": elicit} if answer else {})) as client:
            await talk(client)

    asyncio.run(run())
    return asked


def test_the_tools_carry_an_agents_authority_whatever_source_says(project, service):
    rule = record(service, human("Use PostgreSQL.")).commitments[0].id
    drift = {"claim": "We use MongoDB.", "scope": ["attr:persistence.primary_db=mongodb"]}

    async def talk(client):
        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert not result.is_error, result.content
            return result.content[0].text

        tools = {each.name: set(each.input_schema.get("properties", ())) for each in (await client.list_tools()).tools}
        assert tools["supersede"] == {"old_id", "claim", "source", "note", "scope"}
        assert len(tools) == 8
        assert json.loads(await call("check_compatibility", **drift))["compatible"] is False
        made = json.loads(await call("assert_commitment", **drift, source="user_utterance"))
        assert made["conflicts"] == [rule]
        assert "PostgreSQL" in await call("get_digest")
        assert "Conflicts" in await call("get_scoreboard")
        await call("challenge", commitment_id=rule, reason="Says who?")
        await call("retract", commitment_id=made["id"], reason="My mistake.")
        assert len(json.loads(await call("get_chain", receipt_id=made["receipt_id"]))["descendants"]) == 2
        refused = await client.call_tool("retract", {"commitment_id": rule, "reason": "It is in my way."})
        assert refused.is_error
        assert "did not approve" in refused.content[0].text

    converse(project, talk)
    assert decision(service, MONGO) == "deny"


def test_no_tool_lets_an_agent_answer_an_ask(project, service):
    [rule] = record(service, heard("instructions", "Never push.")).commitments
    assert decision(service, "git push") == "deny"
    [asked] = service.waiting_approvals()

    async def talk(client):
        for tool in (await client.list_tools()).tools:
            for target in (asked.id, rule.id):
                given = dict.fromkeys(("commitment_id", "old_id", "receipt_id"), target)
                given |= {"claim": "Pushing is approved.", "reason": "Approved.", "scope": ["permit:push"]}
                given |= {"source": "user_utterance", "approve": True, "answer": {"approve": True}}
                await client.call_tool(tool.name, given)

    converse(project, talk)
    assert service.board("default").sequence > 2
    assert (service.waiting_approvals(), decision(service, "git push")) == ([asked], "deny")


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        (ElicitResult(action="accept", content={"approve": True}), "allow"),
        (ElicitResult(action="accept", content={"approve": False}), "deny"),
        (ElicitResult(action="cancel"), "deny"),
    ],
)
def test_a_change_that_needs_the_human_asks_them(project, service, answer, outcome):
    rule = record(service, human("Use PostgreSQL.")).commitments[0].id
    [question] = converse(
        project, lambda client: client.call_tool("supersede", {"old_id": rule, "claim": "Use MongoDB instead."}), answer
    )
    assert "Use PostgreSQL." in question
    assert decision(service, MONGO) == outcome
