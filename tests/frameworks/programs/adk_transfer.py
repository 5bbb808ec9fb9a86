"""A transfer to a sub-agent, which then has the person's next prompt."""

import asyncio
import subprocess
import sys

from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.runners import InMemoryRunner

from scorekeeper.services.frameworks.google_adk import Scorekeeper


def shell(command: str) -> str:
    return subprocess.check_output(command, shell=True, text=True)


coder = Agent(name="coder", model="gemini-flash-latest", instruction="You are CODER.", tools=[shell])
triage = Agent(
    name="triage", model="gemini-flash-latest", instruction="You are TRIAGE.", tools=[shell], sub_agents=[coder]
)
runner = InMemoryRunner(app=App(name="team", root_agent=triage, plugins=[Scorekeeper()]))
asyncio.run(runner.run_debug(sys.argv[1:]))
