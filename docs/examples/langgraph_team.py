"""A LangGraph planner that fans out to two workers. Each gets its brief's limits, and the human's too.

The workers' calls are fixed here, so that it runs with no model. Yours would come from one.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

from scorekeeper.services.client import Client

WANTS_TO_WRITE = {"api": ["api/orders.py", "web/orders.ts"], "web": ["web/orders.ts", "web/vendor/lib.js"]}


class State(TypedDict):
    request: str
    outcomes: Annotated[list[str], operator.add]


def build(planner: Client):
    def plan(state: State) -> dict:
        planner.hear(state["request"])
        planner.record("I'll split this into API and web work.")
        return {}

    def work(task: dict) -> dict:
        part = task["part"]
        worker = planner.delegate(part, f"Build your half. Only edit files under {part}/.")
        verdicts = {path: worker.gate("Write", {"file_path": path, "content": ""}) for path in WANTS_TO_WRITE[part]}
        return {"outcomes": [f"{part}: {verdict.decision} {path}" for path, verdict in verdicts.items()]}

    graph = StateGraph(State).add_node(plan).add_node(work).add_edge(START, "plan")
    return graph.add_conditional_edges(
        "plan", lambda _: [Send("work", {"part": part}) for part in WANTS_TO_WRITE]
    ).compile()


if __name__ == "__main__":
    with Client("planner") as client:
        print(*build(client).invoke({"request": "Add an orders page. Don't touch web/vendor/."})["outcomes"], sep="\n")
