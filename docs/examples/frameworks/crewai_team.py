"""A supervisor and its workers on CrewAI."""

import sys

from common import SUPERVISOR, WORKER, person_approves, shell
from crewai import Agent, Crew, Task
from crewai.tools import tool

from scorekeeper.services.frameworks.crewai import Scorekeeper

scorekeeper = Scorekeeper().register(approve=lambda tool, arguments, reason: person_approves(reason))
scorekeeper.hear(sys.argv[1])

options = {"backstory": "An engineer.", "llm": "openai/gpt-4.1", "tools": [tool(shell)]}
supervisor = Agent(role="supervisor", goal=SUPERVISOR, allow_delegation=True, **options)
workers = [Agent(role=f"worker {number}", goal=WORKER, **options) for number in (1, 2)]
task = Task(description=sys.argv[1], expected_output="What was done.", agent=supervisor)

print(Crew(agents=[supervisor, *workers], tasks=[task]).kickoff())
