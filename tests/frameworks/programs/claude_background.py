"""A sub-agent in the background, with nobody to ask."""

import asyncio
import sys

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, ClaudeSDKClient

from scorekeeper.services.frameworks.claude_agent_sdk import Scorekeeper

options = ClaudeAgentOptions(agents={"worker": AgentDefinition("Works.", "Work.")}, allowed_tools=["Agent", "Bash"])


async def main():
    async with ClaudeSDKClient(Scorekeeper().track(options)) as claude:
        await claude.query(sys.argv[1])
        async for message in claude.receive_messages():
            if getattr(message, "result", None) == "It has come back.":
                break


asyncio.run(main())
