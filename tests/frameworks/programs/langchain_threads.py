"""A blocking agent in two threads of conversation, and then one that has no checkpointer."""

import subprocess

from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from scorekeeper.services.frameworks.langchain import Scorekeeper


def shell(command: str) -> str:
    """Runs a command."""
    return subprocess.check_output(command, shell=True, text=True)


agent = create_agent("openai:gpt-5", [shell], middleware=[Scorekeeper()], checkpointer=InMemorySaver())
for thread, given in (
    ("one", {"messages": ["Don't touch vendor/."]}),
    ("one", {"messages": ["Carry on."]}),
    ("two", {"messages": ["Carry on."]}),
    ("two", Command(resume={"decisions": [{"type": "approve"}]})),
):
    print("__interrupt__" in agent.invoke(given, {"configurable": {"thread_id": thread}}))
print(
    "__interrupt__" in create_agent("openai:gpt-5", [shell], middleware=[Scorekeeper()]).invoke({"messages": ["Go."]})
)
