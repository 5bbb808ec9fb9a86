"""A conversation with an agent that cannot pause, whose last run has a typed output and a handler for asks."""

import subprocess

from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.capabilities import HandleDeferredToolCalls

from scorekeeper.services.frameworks.pydantic_ai import Scorekeeper


class Summary(BaseModel):
    note: str


def shell(command: str) -> str:
    return subprocess.check_output(command, shell=True, text=True)


agent = Agent("openai-chat:gpt-5", name="coder", tools=[shell], capabilities=[Scorekeeper()])
first = agent.run_sync(["Don't touch vendor/."], retries=0)
approves = HandleDeferredToolCalls(lambda _, asks: asks.build_results(approve_all=True))
agent.run_sync("Carry on.", message_history=first.all_messages(), output_type=Summary, capabilities=[approves])
