"""A sub-agent in the background, with nobody to ask, in a folder that is not this process's."""

import asyncio
import os
import sys
from pathlib import Path

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, ClaudeSDKClient

from scorekeeper.services.frameworks.claude_agent_sdk import Scorekeeper

options = ClaudeAgentOptions(
    cwd=Path.cwd(), agents={"worker": AgentDefinition("Works.", "Work.")}, allowed_tools=["Agent", "Bash"]
)
os.chdir("..")


async def main():
    async with ClaudeSDKClient(Scorekeeper().track(options)) as claude:
        await claude.query(sys.argv[1])
        async for message in claude.receive_messages():
            if getattr(message, "result", None) == "It has come back.":
                break


asyncio.run(main())
