"""A supervisor and its workers on the OpenAI Agents SDK."""

import sys

from agents import Agent, Runner, function_tool
from common import SUPERVISOR, WORKER, person_approves, shell

from scorekeeper.services.frameworks.openai_agents import Scorekeeper

tools = [function_tool(shell)]
worker = Agent("worker", instructions=WORKER, tools=tools)
supervisor = Agent("supervisor", instructions=SUPERVISOR, tools=[*tools, worker.as_tool("worker", "Does one part.")])
Scorekeeper().track(supervisor)

result = Runner.run_sync(supervisor, sys.argv[1], max_turns=50)
while result.interruptions:
    state = result.to_state()
    for call in result.interruptions:
        (state.approve if person_approves(f"{call.name} {call.arguments}") else state.reject)(call)
    result = Runner.run_sync(supervisor, state, max_turns=50)
print(result.final_output)
