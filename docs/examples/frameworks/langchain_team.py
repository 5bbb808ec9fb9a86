"""A supervisor and its workers on LangChain."""

import asyncio
import sys
import uuid

from common import SUPERVISOR, WORKER, person_approves, shell
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from scorekeeper.services.frameworks.langchain import Scorekeeper

MODEL = "openai:gpt-5"
worker_agent = create_agent(MODEL, [shell], name="worker", system_prompt=WORKER, middleware=[Scorekeeper()])


async def worker(brief: str) -> str:
    """Does one part."""
    return (await worker_agent.ainvoke({"messages": [brief]}))["messages"][-1].text


supervisor = create_agent(
    MODEL,
    [shell, worker],
    name="supervisor",
    system_prompt=SUPERVISOR,
    middleware=[Scorekeeper()],
    checkpointer=InMemorySaver(),
)


def answer(ask) -> dict:
    approved = person_approves(ask.value["action_requests"][0]["description"])
    return {"decisions": [{"type": "approve" if approved else "reject"}]}


async def main(request: str) -> None:
    config = {"configurable": {"thread_id": str(uuid.uuid4())}}
    result = await supervisor.ainvoke({"messages": [request]}, config)
    while asks := result.get("__interrupt__"):
        result = await supervisor.ainvoke(Command(resume={each.id: answer(each) for each in asks}), config)
    print(result["messages"][-1].text)


asyncio.run(main(sys.argv[1]))
