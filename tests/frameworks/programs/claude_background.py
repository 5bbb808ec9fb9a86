"""An agent in a folder that is not this process's, and in a permission mode that asks nobody."""

import asyncio
import os
import sys
from pathlib import Path

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, ClaudeSDKClient, PermissionResultAllow

from scorekeeper.services.frameworks.claude_agent_sdk import Scorekeeper


async def allow(*_):
    return PermissionResultAllow()


options = ClaudeAgentOptions(
    cwd=Path.cwd(),
    agents={"worker": AgentDefinition("Works.", "Work.")},
    allowed_tools=["Agent", "Bash"],
    permission_mode="dontAsk",
    can_use_tool=allow,
)
os.chdir("..")


async def main():
    async with ClaudeSDKClient(Scorekeeper().track(options)) as claude:
        await claude.query(sys.argv[1])
        async for message in claude.receive_messages():
            if getattr(message, "result", None) == "It has come back.":
                break


asyncio.run(main())
