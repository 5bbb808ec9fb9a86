"""A supervisor and its workers on the Claude Agent SDK."""

import asyncio
import sys

from claude_agent_sdk import (
    AgentDefinition,
    ClaudeAgentOptions,
    ClaudeSDKClient,
    PermissionResultAllow,
    PermissionResultDeny,
)
from common import SUPERVISOR, WORKER, person_approves

from scorekeeper.services.frameworks.claude_agent_sdk import Scorekeeper


async def can_use_tool(tool, arguments, context):
    approved = person_approves(context.decision_reason or f"{tool} {arguments}")
    return PermissionResultAllow() if approved else PermissionResultDeny(message="The person said no.")


options = ClaudeAgentOptions(
    system_prompt=SUPERVISOR,
    agents={"worker": AgentDefinition("Does one part.", WORKER, tools=["Bash"])},
    allowed_tools=["Agent", "Bash"],
    can_use_tool=can_use_tool,
)


async def main(request: str) -> None:
    async with ClaudeSDKClient(Scorekeeper().track(options)) as claude:
        await claude.query(request)
        print([each async for each in claude.receive_response()][-1].result)


asyncio.run(main(sys.argv[1]))
