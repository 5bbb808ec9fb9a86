"""The official MCP client, through the proxy, to servers on the official SDKs."""

import asyncio

import mcp
import pytest
from mcp.types import ElicitResult

from scorekeeper.services.client import Client
from tests.support import npm
from tests.support.mcp_host import Host
from tests.support.processes import BIN, eventually

pytestmark = pytest.mark.slow

PUSH = {"command": "git push"}
YES = ElicitResult(action="accept", content={"approve": True})


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["stdio legacy", "stdio auto", "http legacy", "http auto"])
def host(request, project):
    """`auto` settles on the stateless revision, and `legacy` on the last one with a handshake."""
    return Host(project, *request.param.split())


@pytest.fixture
def person(project):
    with Client("person", settings=project.settings()) as client:
        client.hear("# Rules\n- Never push.\n", "instructions")
        client.pin("No MongoDB.", ["forbid:use=mongodb"])
        yield client


async def soon(probe):
    return await asyncio.to_thread(eventually, probe, 30)


@pytest.mark.anyio
async def test_calls_are_gated_and_recorded_and_the_user_answers_their_own_asks(host, person, project):
    async with host.connect() as client:
        assert (client.protocol_version == "2025-11-25") == (host.revision == "legacy")
        assert (await client.call_tool("run_command", {"command": "ls"})).content[0].text == "ran ls"
        assert (await client.call_tool("run_command", {"command": "false"})).is_error
        refused = await client.call_tool("run_command", {"command": "pip install pymongo"})
        assert refused.is_error
        assert "No MongoDB." in refused.content[0].text
        assert (host.reached_server(), host.questions) == (["ls", "false"], [])

        # The server's own question comes after ours, and one approval covers both round trips.
        host.answers += [YES, ElicitResult(action="accept", content={"remote": "origin"})]
        assert not (await client.call_tool("terminal", PUSH)).is_error
        assert ["Never push." in each for each in host.questions] == [True, False]
        host.answers += [ElicitResult(action="cancel"), ElicitResult(action="decline")]
        assert "It waits as a-" in (await client.call_tool("run_command", PUSH)).content[0].text
        assert "declined it" in (await client.call_tool("run_command", PUSH)).content[0].text
        host.answers += [ElicitResult(action="accept", content={"approve": True, "rule": "drop"})]
        for remote in ("a", "b"):
            assert not (await client.call_tool("run_command", {"command": f"git push {remote}"})).is_error
        assert host.reached_server()[2:] == ["git push origin", "git push a", "git push b"]

        running = asyncio.Event()

        async def on_progress(*_):
            running.set()

        slow = asyncio.create_task(client.call_tool("slow", progress_callback=on_progress))
        await asyncio.wait_for(running.wait(), 30)
        slow.cancel()
        await soon(lambda: host.reached_server()[-1] == "cancelled")
    receipts = project.receipts()
    calls = [(each["summary"], each["failed"]) for receipt in receipts for each in receipt["calls"]]
    assert [failed for _, failed in calls[:5]] == [False, True, False, False, False], calls
    assert "BRANCH-CONFLICT" not in [each["op"] for receipt in receipts for each in receipt["rulings"]]


@pytest.mark.anyio
async def test_without_elicitation_a_call_waits_for_an_approver_and_other_calls_pass_it(host, person):
    async with host.connect("--wait", "60", can_elicit=False) as client:
        given_up = asyncio.create_task(client.call_tool("run_command", {"command": "git push old"}))
        held = asyncio.create_task(client.call_tool("run_command", PUSH))
        await soon(lambda: len(person.approvals()) == 2)
        given_up.cancel()
        await asyncio.wait([given_up])
        await client.call_tool("run_command", {"command": "ls"})
        for each in person.approvals():
            person.approve(each["id"])
        assert not (await held).is_error
        await client.call_tool("run_command", {"command": "pwd"})
    assert host.reached_server() == ["ls", "git push", "pwd"]


POLICY = """
name: shop
boards: ["*"]
rules:
  - {id: large, claim: A manager signs refunds over 200., tool: refund, when: args.amount > 200, then: ask}
  - {id: total, claim: Refunds stop at 400., tool: refund, budget: {amount: args.amount, limit: 400}}
  - id: twice
    claim: Ask before the same refund again.
    tool: refund
    when: calls.exists(c, c.tool == "refund" && c.result.refunded == args.amount)
    then: ask
    approver: user
"""


@pytest.mark.anyio
@pytest.mark.parametrize("revision", ["legacy", "auto"])
async def test_a_policy_sees_earlier_results_and_keeps_its_asks_from_the_user_unless_it_says_so(project, revision):
    project.run("policy", "apply", project.write("policy.yaml", POLICY))
    host = Host(project, "stdio", revision)
    async with host.connect("--wait", "0") as client:

        async def refunds(amount):
            return not (await client.call_tool("refund", {"amount": amount})).is_error

        host.answers.append(YES)
        assert [await refunds(amount) for amount in (50, 50, 250)] == [True, True, False]
        assert ["the same refund" in each for each in host.questions] == [True]
        [waiting] = project.json("approvals")["approvals"]
        project.run("approve", waiting["id"])
        assert [await refunds(amount) for amount in (250, 60)] == [True, False]

        project.run("pin", "Do not change anything.", "--scope", "forbid:write")
        await client.list_tools()
        host.answers.append(ElicitResult(action="decline"))
        assert (await client.call_tool("gather")).is_error  # Only its annotations say that it writes.
    assert host.reached_server() == ["refund 50", "refund 50", "refund 250"]


@pytest.mark.integration
@pytest.mark.anyio
async def test_the_reference_server_gives_the_same_answers_with_the_proxy_as_without(project):
    program = str(npm.installed("@modelcontextprotocol/server-everything", "2026.8.31") / ".bin/mcp-server-everything")

    async def tour(command, *words):
        progress = []

        async def on_progress(*step):
            progress.append(step)

        async def elicit(*_):
            return ElicitResult(action="accept", content={"name": "Someone"})

        server = mcp.StdioServerParameters(command=command, args=list(words), env=project.environment)
        async with mcp.Client(server, elicitation_callback=elicit) as client:
            resources = await client.list_resources()
            return [
                resources,
                await client.read_resource(resources.resources[0].uri),
                await client.list_prompts(),
                await client.get_prompt("simple-prompt"),
                await client.list_tools(),
                await client.call_tool("echo", {"message": "naïve ☃ " * 50_000}),
                await client.call_tool("get-tiny-image"),
                await client.call_tool("get-structured-content", {"location": "Chicago"}),
                await client.call_tool("trigger-elicitation-request"),
                await client.call_tool("no-such-tool"),
                await client.call_tool(
                    "trigger-long-running-operation", {"duration": 0.2, "steps": 2}, progress_callback=on_progress
                ),
                progress[0],
            ]

    assert await tour(str(BIN / "scorekeeper"), "proxy", "--", program, "stdio") == await tour(program, "stdio")
    assert len(project.receipts()) == 6
