"""A supervisor and its workers on Google's Agent Development Kit."""

import asyncio
import sys

from common import SUPERVISOR, WORKER, person_approves, shell
from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool
from google.genai.types import Content, FunctionResponse, Part

from scorekeeper.services.frameworks.google_adk import Scorekeeper

MODEL = "gemini-flash-latest"
worker = Agent(name="worker", description="Does one part.", model=MODEL, instruction=WORKER, tools=[shell])
supervisor = Agent(name="supervisor", model=MODEL, instruction=SUPERVISOR, tools=[shell, AgentTool(worker)])
runner = InMemoryRunner(app=App(name="team", root_agent=supervisor, plugins=[Scorekeeper()]))


def answer(ask) -> Part:
    approved = person_approves(ask.args["toolConfirmation"]["hint"])
    return Part(function_response=FunctionResponse(id=ask.id, name=ask.name, response={"confirmed": approved}))


async def main(request: str) -> None:
    session, parts = await runner.session_service.create_session(app_name="team", user_id="me"), [Part(text=request)]
    while parts:
        message = Content(role="user", parts=parts)
        events = [each async for each in runner.run_async(user_id="me", session_id=session.id, new_message=message)]
        calls = [call for each in events for call in each.get_function_calls()]
        parts = [answer(each) for each in calls if each.name == "adk_request_confirmation"]
    print(events[-1].content.parts[0].text)


asyncio.run(main(sys.argv[1]))
