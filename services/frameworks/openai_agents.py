"""The OpenAI Agents SDK: `Scorekeeper().track(agent)`.

A run's hooks do not reach the runs nested in it, and no hook can stop a call. So the agents themselves are changed.
"""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

import agents
from agents import Agent, AgentHooks, RunContextWrapper

from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import mappings
from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.frameworks.openai_tools import Guard
from scorekeeper.services.frameworks.run import Run, ToolCall
from scorekeeper.services.frameworks.tracker import Tracker

AnyAgent = TypeVar("AnyAgent", bound=Agent)


class Scorekeeper(Tracker):
    def track(self, agent: AnyAgent) -> AnyAgent:
        """Track this agent, its clones, and every agent that it hands off to or uses as a tool. Returns it."""
        if isinstance(agent, _Tracked) and vars(agent._tracker) != vars(self):
            raise BadInput(
                f"the agent {agent.name!r} is already tracked with another client or speaker; "
                "track it once, and run each request inside `conversation(...)`"
            )
        self._reach(agent)
        return agent

    def _reach(self, given: Any) -> None:
        """Track an agent, or the one behind a handoff or a tool."""
        if isinstance(given, agents.Handoff):
            given = given._agent_ref and given._agent_ref()
        agent = getattr(given, "_agent_instance", given)
        if isinstance(agent, Agent) and not isinstance(agent, _Tracked):
            base = type(agent)
            agent.__class__ = type(base.__name__, (_Tracked, base), {"_tracker": self, "__module__": base.__module__})
            agent.hooks = _Hooks(self, agent.hooks or AgentHooks())
            for other in (*agent.handoffs, *agent.tools):
                self._reach(other)

    async def _run_of(self, context: RunContextWrapper, agent: Agent, handed_by: str = "") -> Run:
        return await self._run_for(agent.name, None, _new_prompt(context.turn_input), handed_by=handed_by)


class _Tracked(Agent):
    _tracker: Scorekeeper

    async def get_system_prompt(self, run_context: RunContextWrapper) -> str | None:
        run, own = await self._tracker._run_of(run_context, self), await super().get_system_prompt(run_context)
        return "\n\n".join(filter(None, [own, await run.briefing()])) or own

    async def get_all_tools(self, run_context: RunContextWrapper) -> list[Any]:
        tools = await super().get_all_tools(run_context)
        for each in tools:
            self._tracker._reach(each)
        return [self._guarded(each) for each in tools]

    def _guarded(self, tool: Any) -> Any:
        """The SDK resumes a call to one of its own kinds of tool only with the very same object."""
        run_of = partial(self._tracker._run_of, agent=self)
        if isinstance(tool, agents.FunctionTool):
            return Guard(tool, run_of).tool
        guards = self.__dict__.setdefault("_guards", {})
        return (guards.get(id(tool)) or guards.setdefault(id(tool), Guard(tool, run_of))).tool


class _Hooks(AgentHooks):
    """Each also calls the hook that the agent already had."""

    def __init__(self, tracker: Scorekeeper, own: AgentHooks) -> None:
        self._tracker, self._own = tracker, own
        self.on_end, self.on_tool_start, self.on_tool_end = own.on_end, own.on_tool_start, own.on_tool_end

    async def on_start(self, context: RunContextWrapper, agent: Agent) -> None:
        run = await self._tracker._run_of(context, agent)
        if run.is_delegate or not context.usage.requests:  # It is called after a handoff or a pause too.
            await run.hear(_new_prompt(context.turn_input), self._tracker.speaker)
        await self._own.on_start(context, agent)

    async def on_handoff(self, context: RunContextWrapper, agent: Agent, source: Agent) -> None:
        self._tracker._reach(agent)
        await self._tracker._run_of(context, agent, source.name)
        await self._own.on_handoff(context, agent, source)

    async def on_llm_start(
        self, context: RunContextWrapper, agent: Agent, system: str | None, items: list[Any]
    ) -> None:
        answered = {each.get("call_id") for each in takewhile(_is_tool_output, reversed(mappings(items)))}
        for each in mappings(items):
            is_new_call = each.get("type") == "function_call" and each["call_id"] in answered
            if is_new_call and context.is_tool_approved(each["name"], each["call_id"]) is False:
                run = await self._tracker._run_of(context, agent)
                await run.note_declined(ToolCall.of(each["call_id"], each["name"], each["arguments"]))
        await self._own.on_llm_start(context, agent, system, items)

    async def on_llm_end(self, context: RunContextWrapper, agent: Agent, response: agents.ModelResponse) -> None:
        said = (
            text for each in response.output if each.type == "message" for text in texts(each.model_dump()["content"])
        )
        await (await self._tracker._run_of(context, agent)).reply("\n".join(said))
        await self._own.on_llm_end(context, agent, response)


def _is_tool_output(item: dict[str, Any]) -> bool:
    return str(item.get("type")).endswith("_output")


def _new_prompt(items: Sequence[Any]) -> str:
    """The user's messages at the end of a run's input. Those before them are history."""
    new = list(takewhile(lambda each: each.get("role") == "user", reversed(mappings(list(items)))))
    return "\n\n".join(text for each in reversed(new) for text in texts(each.get("content")))
