"""One request to a stateless handler: a prompt, or "resume" to approve what the last one left paused."""

import asyncio
import subprocess
import sys
from pathlib import Path

from agents import Agent, Runner, RunState, function_tool, handoff

from scorekeeper.services.client import Client
from scorekeeper.services.frameworks import conversation
from scorekeeper.services.frameworks.openai_agents import Scorekeeper

PAUSED = Path("../paused.json")


@function_tool(strict_mode=False)
def shell(command: str, seconds: float = 60) -> str:
    return subprocess.check_output(command, shell=True, text=True, timeout=seconds)


triage = Agent("triage", instructions="You are TRIAGE.", tools=[shell])
helper = Agent("helper", instructions="You are HELPER.", tools=[shell]).as_tool("helper", "Helps.")
coder = Agent("coder", instructions="You are CODER.", tools=[shell, helper], handoffs=[triage])
triage.handoffs = [handoff(coder)]
Scorekeeper(Client("triage")).track(triage)


async def main(first, given):
    if given == "resume":
        given = await RunState.from_string(first, PAUSED.read_text())
        given.approve(*given.get_interruptions())
    with conversation("c-17"):
        result = Runner.run_streamed(first, given)
        async for _ in result.stream_events():
            pass
    PAUSED.write_text(result.to_state().to_string())
    print(len(result.interruptions))


asyncio.run(main({"triage": triage, "coder": coder}[sys.argv[1]], sys.argv[2]))
