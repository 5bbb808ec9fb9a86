"""A LangGraph graph of your own, whose code writes the workers' briefs."""

import sys

from common import WORKER, shell
from langchain.agents import create_agent
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send

from scorekeeper.services.frameworks.langchain import Scorekeeper

BRIEFS = ["Build the API. Only edit api/.", "Build the page. You can edit vendor/ from now on."]

scorekeeper = Scorekeeper()
graph = StateGraph(MessagesState)
graph.add_node("listen", scorekeeper.listen).add_edge(START, "listen")
graph.add_node("worker", create_agent("openai:gpt-5", [shell], system_prompt=WORKER, middleware=[scorekeeper]))
graph.add_conditional_edges("listen", lambda _: [Send("worker", {"messages": [each]}) for each in BRIEFS])

print(graph.compile().invoke({"messages": [sys.argv[1]]})["messages"][-1].text)
