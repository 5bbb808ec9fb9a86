"""A supervisor and its workers on Pydantic AI."""

import asyncio
import sys

from common import SUPERVISOR, WORKER, person_approves, shell
from pydantic_ai import Agent, DeferredToolRequests

from scorekeeper.services.frameworks.pydantic_ai import Scorekeeper

options = {"model": "openai-chat:gpt-5", "output_type": [str, DeferredToolRequests], "capabilities": [Scorekeeper()]}
worker_agent = Agent(name="worker", instructions=WORKER, tools=[shell], **options)
supervisor = Agent(name="supervisor", instructions=SUPERVISOR, tools=[shell], **options)


async def run(agent: Agent, prompt: str) -> str:
    result = await agent.run(prompt)
    while isinstance(asks := result.output, DeferredToolRequests):
        answers = {call_id: person_approves(ask["reason"]) for call_id, ask in asks.metadata.items()}
        results = asks.build_results(approvals=answers)
        result = await agent.run(message_history=result.all_messages(), deferred_tool_results=results)
    return result.output


@supervisor.tool_plain
async def worker(brief: str) -> str:
    """Does one part."""
    return await run(worker_agent, brief)


print(asyncio.run(run(supervisor, sys.argv[1])))
