"""An MCP server on the official SDK. It runs nothing, and notes in LOG what reaches it.

python -P mcp_server.py LOG [PORT]
"""

import sys
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("shop", log_level="ERROR")


def note(line):
    with Path(sys.argv[1]).open("a") as file:
        file.write(line + "\n")


@server.tool()
def run_command(command: str) -> str:
    note(command)
    if command == "false":
        raise ToolError("it went wrong")
    return f"ran {command}"


@server.tool()
def refund(amount: int) -> dict:
    note(f"refund {amount}")
    return {"refunded": amount}


@server.tool(annotations=ToolAnnotations(read_only_hint=False, destructive_hint=True))
def gather() -> str:
    note("gather")
    return "done"


@server.tool()
async def slow(context: Context) -> str:
    try:
        await context.report_progress(1, 2)
        await anyio.sleep_forever()
    finally:
        note("cancelled")


class Remote(BaseModel):
    remote: str


def which_remote() -> Elicit[Remote]:
    return Elicit("Which remote?", Remote)


@server.tool()
def terminal(command: str, answer: Annotated[ElicitationResult[Remote], Resolve(which_remote)]) -> str:
    """It has a question of its own for the user."""
    note(f"{command} {answer.data.remote}")
    return "done"


if __name__ == "__main__":
    if sys.argv[2:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
    else:
        server.run()
