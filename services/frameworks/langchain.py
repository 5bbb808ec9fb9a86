"""LangChain and LangGraph: `create_agent(..., middleware=[Scorekeeper()])`."""

import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, ToolCallRequest
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command, interrupt

from scorekeeper.services.client.blocking import as_coroutine, blocking
from scorekeeper.services.frameworks.run import Run, ToolCall
from scorekeeper.services.frameworks.tracker import Tracker

Handler = Callable[[Any], Awaitable[Any]]


class _State(AgentState):
    scorekeeper_run: NotRequired[Annotated[str, PrivateStateAttr]]  # type: ignore[valid-type]
    """Tells parallel runs of one agent apart. It is in the checkpoint, so it outlasts a pause."""


class Scorekeeper(Tracker, AgentMiddleware):
    """List it last, so that it checks a call as the other middleware has left it."""

    state_schema = _State

    def listen(self, state: Mapping[str, Any]) -> None:
        """A first node for a graph of your own. It records the person's new `messages`, which bind all its agents."""
        if prompts := _new_prompts(messages := state["messages"]):
            earlier = messages[: -len(prompts)]
            self.hear(
                "\n\n".join(prompts), _thread(), after=earlier[-1].text if earlier and earlier[-1].type == "ai" else ""
            )

    async def abefore_agent(self, state: Mapping[str, Any], runtime: object) -> dict[str, str]:
        update = {"scorekeeper_run": state.get("scorekeeper_run") or uuid.uuid4().hex}
        await (await self._run_of(update)).hear("\n\n".join(_new_prompts(state["messages"])), self.speaker)
        return update

    async def awrap_model_call(self, request: ModelRequest, handler: Handler) -> ModelResponse:
        run = await self._run_of(request.state)
        response = await handler(_briefed(request, await run.briefing()))
        if objection := await _record_reply(run, response):
            earlier = [*response.result, HumanMessage(objection)]
            request = request.override(messages=[*request.messages, *earlier])
            response = await handler(_briefed(request, await run.briefing()))
            await _record_reply(run, response)
            return replace(response, result=[*earlier, *response.result])
        return response

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Handler) -> ToolMessage | Command:
        run, asked = await self._run_of(request.state), request.tool_call
        decision = await run.check(call := ToolCall.of(asked["id"], asked["name"], asked["args"]))
        if decision.approval_id and get_config()["configurable"].get("__pregel_checkpointer"):
            decision = await run.answer(call, decision, _ask(call, decision.reason))
        if not decision.allowed:
            return ToolMessage(decision.reason, tool_call_id=call.id, name=asked["name"], status="error")
        try:
            with run.inside(call):
                result = await handler(request)
        except GraphBubbleUp:  # A pause further down, or a jump to another agent.
            raise
        except Exception as error:
            await run.record(call, str(error), failed=True)
            raise
        message = _message_in(result, call.id)
        await run.record(call, message and message.content, failed=bool(message and message.status == "error"))
        return result

    def before_agent(self, state: Mapping[str, Any], runtime: object) -> dict[str, str]:
        return blocking(self.abefore_agent(state, runtime))

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[Any], Any]) -> ModelResponse:
        return blocking(self.awrap_model_call(request, as_coroutine(handler)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> ToolMessage | Command:
        return blocking(self.awrap_tool_call(request, as_coroutine(handler)))

    async def _run_of(self, state: Mapping[str, Any]) -> Run:
        """Inside another graph, a "human" message may have been written by any node, so it counts as a brief."""
        config = get_config()
        outer_task = config["configurable"]["checkpoint_ns"].rpartition("|")[0]
        name = config["metadata"].get("lc_agent_name") or outer_task.rpartition("|")[2].partition(":")[0]
        return await self._run_for(name, _thread(), state.get("scorekeeper_run", ""), is_delegate=bool(outer_task))


def _thread() -> str:
    return str(get_config()["configurable"].get("thread_id") or "")


def _new_prompts(messages: Sequence[BaseMessage]) -> list[str]:
    return [each.text for each in takewhile(lambda each: each.type == "human", reversed(messages))][::-1]


def _briefed(request: ModelRequest, briefing: str) -> ModelRequest:
    if not briefing:
        return request
    system = request.system_message or SystemMessage("")
    content: str | list[Any]
    if isinstance(system.content, str):
        content = f"{system.content}\n\n{briefing}".lstrip()
    else:
        content = [*system.content, {"type": "text", "text": briefing}]
    return request.override(system_message=system.model_copy(update={"content": content}))


async def _record_reply(run: Run, response: ModelResponse) -> str:
    message = response.result[0]
    if message.tool_calls or response.structured_response is not None:
        await run.reply(response.structured_response or message.text)
        return ""
    return await run.finish(message.text)


def _ask(call: ToolCall, reason: str) -> bool:
    """In the form that HumanInTheLoopMiddleware uses, so that the same front ends can answer."""
    answer = interrupt(
        {
            "action_requests": [{"name": call.tool, "args": call.arguments, "description": reason}],
            "review_configs": [{"action_name": call.tool, "allowed_decisions": ["approve", "reject"]}],
        }
    )
    return [each["type"] for each in answer["decisions"]] == ["approve"]


def _message_in(result: object, call_id: str) -> ToolMessage | None:
    update = getattr(result, "update", None) if isinstance(result, Command) else {"messages": [result]}
    messages = update.get("messages", ()) if isinstance(update, Mapping) else ()
    return next((each for each in messages if isinstance(each, ToolMessage) and each.tool_call_id == call_id), None)
