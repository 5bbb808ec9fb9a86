"""The official MCP client, through the proxy, to servers on the official SDKs."""

import asyncio
import socket
import sys
from contextlib import suppress

import mcp
import pytest
from mcp.types import ElicitResult

from scorekeeper.services.client import Client
from tests.support import npm
from tests.support.processes import BIN, ROOT, eventually, free_port

pytestmark = pytest.mark.slow

PUSH = {"command": "git push"}
YES = ElicitResult(action="accept", content={"approve": True})


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


class Host:
    def __init__(self, project, transport, revision):
        self.project, self.transport, self.revision = project, transport, revision
        self.log, self.questions, self.answers = project.write("server.log", ""), [], []
        self.server = [sys.executable, str(ROOT / "tests/proxy/shop_server.py"), str(self.log)]

    def reached_server(self):
        return self.log.read_text().splitlines()

    def connect(self, *options, can_elicit=True):
        async def elicit(_, question):
            self.questions.append(question.message)
            return self.answers.pop(0)

        return mcp.Client(self._proxy(options), mode=self.revision, elicitation_callback=elicit if can_elicit else None)

    def _proxy(self, options):
        if self.transport == "stdio":
            words = ["proxy", *options, "--", *self.server]
            return mcp.StdioServerParameters(
                command=str(BIN / "scorekeeper"), args=words, env=self.project.environment, cwd=self.project.folder
            )
        behind, port = free_port(), free_port()
        self.project.start(*self.server[1:], behind, program=sys.executable)
        self.project.start("proxy", *options, "--upstream", f"http://127.0.0.1:{behind}/mcp", "--port", port)
        eventually(lambda: is_listening(behind) and is_listening(port))
        return f"http://127.0.0.1:{port}/mcp"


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
