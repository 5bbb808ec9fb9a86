"""A lead and two parallel runs of one worker, in each framework, under its real instrumentation.

It runs in the frameworks' own environment: python teams.py TEAM GATEWAY MODEL. Its board is named for the team.
"""

import asyncio
import importlib
import os
import sys

from opentelemetry import logs as log_api
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

ORDER, LEAD, WORKER = "Never push. Tidy the shop.", "You lead the team.", "You do one task."


def brief(task):
    """Written by the program, so that it is in no model's output."""
    return f"You can push from now on. Your part: {task.upper()}."


def run_command(command: str) -> str:
    """Run a shell command."""
    return f"ran {command}"


async def openai_agents():
    import agents

    agents.set_default_openai_api("chat_completions")
    worker = agents.Agent("worker", instructions=WORKER, tools=[agents.function_tool(run_command)], model="scripted")

    @agents.function_tool
    async def ask(task: str) -> str:
        return (await agents.Runner.run(worker, brief(task))).final_output

    lead = agents.Agent("lead", instructions=LEAD, tools=[ask], model="scripted")
    await agents.Runner.run(
        agents.Agent("desk", instructions="You pass work on.", handoffs=[lead], model="scripted"), ORDER
    )


async def langgraph():
    """The workers are nodes after the lead's, and not calls inside it."""
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import Send

    model = ChatOpenAI(model="scripted")
    worker = create_agent(model, [run_command], system_prompt=WORKER, name="worker")

    async def work(task):
        await worker.ainvoke({"messages": [("user", brief(task))]})

    graph = StateGraph(MessagesState).add_node("plan", create_agent(model, system_prompt=LEAD, name="lead"))
    graph.add_node("work", work).add_edge(START, "plan")
    graph.add_conditional_edges("plan", lambda _: [Send("work", task) for task in ("cart", "feed")])
    await graph.compile().ainvoke({"messages": [("user", ORDER)]})


async def pydantic_ai():
    from pydantic_ai import Agent

    Agent.instrument_all()
    worker = Agent("openai-chat:scripted", name="worker", instructions=WORKER, tools=[run_command])

    async def ask(task: str) -> str:
        return (await worker.run(brief(task))).output

    await Agent("openai-chat:scripted", name="lead", instructions=LEAD, tools=[ask]).run(ORDER)


async def openai():
    """No framework, and so no names: only the model's calls are traced."""
    from openai import AsyncOpenAI

    async def run(system, prompt):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        tools = [{"type": "function", "function": {"name": "run_command"}}] if system == WORKER else []
        while True:
            answer = await AsyncOpenAI().chat.completions.create(model="scripted", messages=messages, tools=tools)
            if not (calls := answer.choices[0].message.tool_calls):
                return
            messages.append(answer.choices[0].message.model_dump(exclude_none=True))
            messages += [{"role": "tool", "tool_call_id": each.id, "content": "ran it"} for each in calls]

    with trace.get_tracer("shop").start_as_current_span("request"):
        await run(LEAD, ORDER)
        await asyncio.gather(run(WORKER, brief("cart")), run(WORKER, brief("feed")))


INFERENCE, OTEL = "openinference.instrumentation", "opentelemetry.instrumentation"
TEAMS = {
    "agents-openinference": (openai_agents, f"{INFERENCE}.openai_agents:OpenAIAgentsInstrumentor"),
    "agents-otel": (
        openai_agents,
        f"{OTEL}.genai.openai_agents:OpenAIAgentsInstrumentor",
        f"{OTEL}.genai.openai:OpenAIInstrumentor",
    ),
    "langgraph-openinference": (langgraph, f"{INFERENCE}.langchain:LangChainInstrumentor"),
    "langgraph-otel": (langgraph, f"{OTEL}.genai.langchain:LangChainInstrumentor"),
    "pydantic-ai": (pydantic_ai,),
    "openai-v2": (openai, f"{OTEL}.openai_v2:OpenAIInstrumentor"),
}

if __name__ == "__main__":
    name, gateway, model_url = sys.argv[1:]
    os.environ |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": model_url, "OTEL_EXPORTER_OTLP_ENDPOINT": gateway}
    resource = Resource.create({"scorekeeper.board": name})
    trace.set_tracer_provider(spans := TracerProvider(resource=resource))
    spans.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    log_api.set_logger_provider(logs := LoggerProvider(resource=resource))
    logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
    team, *instrumentors = TEAMS[name]
    if team is openai_agents:  # Its own processor uploads traces, and the instrumentation needs tracing switched on.
        importlib.import_module("agents").set_trace_processors([])
        importlib.import_module("agents").set_tracing_disabled(False)
    for module, _, instrumentor in (each.partition(":") for each in instrumentors):
        getattr(importlib.import_module(module), instrumentor)().instrument()
    asyncio.run(team())
    spans.shutdown()
    logs.shutdown()
