"""A clone of an agent with hooks of its own, the SDK's own tools, and an MCP server. Each pause is always approved."""

import asyncio
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from agents import Agent, AgentHooks, ApplyPatchTool, Runner, ShellTool
from agents.mcp import MCPServerStdio

from scorekeeper.services.frameworks.openai_agents import Scorekeeper

SERVER = """
from pathlib import Path
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("files")

@server.tool()
def write_file(path: str, content: str) -> int:
    return Path(path).write_text(content)

@server.tool(annotations=ToolAnnotations(readOnlyHint=False))
def frobnicate() -> None:
    Path("web/frobnicated").touch()

server.run()
"""


class OwnHooks(AgentHooks):
    async def on_start(self, context, agent):
        print("started")

    async def on_end(self, context, agent, output):
        print("ended")


def execute(request):
    return subprocess.check_output(request.data.action.commands[0], shell=True, text=True)


def create(operation):
    Path(operation.path).touch()


async def main():
    editor = SimpleNamespace(create_file=create, update_file=create, delete_file=create)
    agent = Agent("coder", tools=[ShellTool(execute), ApplyPatchTool(editor)], hooks=OwnHooks())
    async with MCPServerStdio(
        {"command": sys.executable, "args": ["-c", SERVER]}, client_session_timeout_seconds=120
    ) as files:
        agent = Scorekeeper().track(agent).clone(mcp_servers=[files])
        result = await Runner.run(agent, sys.argv[1], max_turns=20)
        while result.interruptions:
            state = result.to_state()
            state.approve(result.interruptions[0], always_approve=result.interruptions[0].name == "write_file")
            result = await Runner.run(agent, state, max_turns=20)
        print(len((await Runner.run(agent, "Review the code. Don't change anything.")).interruptions), "paused")


asyncio.run(main())
