"""The OpenAI Agents SDK: `Scorekeeper().track(agent)`.

A run's hooks do not reach the runs nested in it, and no hook can stop a call. So the agents themselves are changed.
"""

import copy
import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from typing import Any, TypeVar

import agents
from agents import Agent, AgentHooks, RunContextWrapper, ToolGuardrailFunctionOutput, ToolInputGuardrail
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval, evaluate_needs_approval_setting

from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import mappings
from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.client import Decision
from scorekeeper.services.frameworks.run import Run, ToolCall, log
from scorekeeper.services.frameworks.tracker import Tracker

AnyAgent = TypeVar("AnyAgent", bound=Agent)

_SDK_ERROR = "An error occurred while running the tool"
_NO_SUCH_CALL = "scorekeeper-no-such-call"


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
        return await self.run(agent.name, None, _new_prompt(context.turn_input), handed_by=handed_by)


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
        if isinstance(tool, agents.FunctionTool):
            return _Guard(self, tool).tool
        guards = self.__dict__.setdefault("_guards", {})
        return (guards.get(id(tool)) or guards.setdefault(id(tool), _Guard(self, tool))).tool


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


class _Guard:
    """`tool` is a copy of a local tool that pauses for an ask, stops at a refusal, and records what it did."""

    def __init__(self, agent: _Tracked, tool: Any) -> None:
        self._agent, self._own, self.tool = agent, tool, copy.copy(tool)
        self._decided: dict[str, Decision] = {}
        if isinstance(tool, agents.FunctionTool):
            self.tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), ToolInputGuardrail(self._refuse)]
            self.tool.on_invoke_tool, self.tool.needs_approval = self._invoke_function, self._function_needs_approval
        elif isinstance(tool, agents.ShellTool) and tool.executor:
            self.tool.executor, self.tool.needs_approval = self._invoke_shell, self._shell_needs_approval
        elif isinstance(tool, agents.ApplyPatchTool):
            self.tool.editor = _Editor(self, tool.editor)
        else:
            self.tool = tool
            if isinstance(tool, agents.LocalShellTool | agents.CustomTool | agents.ComputerTool):
                log.warning("calls to %s are neither checked nor recorded: it is a %s", tool.name, type(tool).__name__)

    async def _function_needs_approval(self, context: RunContextWrapper, arguments: Any, call_id: str) -> bool:
        own = await evaluate_function_tool_approval(self._own, context, json.dumps(arguments), call_id)
        return own.outcome != "invoke" or await self._is_asked(context, ToolCall.of(call_id, self._own.name, arguments))

    async def _refuse(self, data: agents.ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        decision = await self.decide(context, ToolCall.of(context.tool_call_id, self._own.name, context.tool_arguments))
        if decision.allowed:
            return ToolGuardrailFunctionOutput.allow()
        return ToolGuardrailFunctionOutput.reject_content(decision.reason)

    async def _invoke_function(self, context: ToolContext, arguments: str) -> Any:
        call = ToolCall.of(context.tool_call_id, self._own.name, arguments)
        return await self.perform(context, call, lambda: self._own.on_invoke_tool(context, arguments))

    async def _shell_needs_approval(self, context: RunContextWrapper, action: Any, call_id: str) -> bool:
        own = await evaluate_needs_approval_setting(self._own.needs_approval, context, action, call_id)
        return own or await self._is_asked(context, _shell_call(call_id, action))

    async def _invoke_shell(self, request: agents.ShellCommandRequest) -> Any:
        call = _shell_call(request.data.call_id, request.data.action)
        if not (decision := await self.decide(request.ctx_wrapper, call)).allowed:
            return decision.reason
        return await self.perform(request.ctx_wrapper, call, lambda: self._own.executor(request))

    async def _is_asked(self, context: RunContextWrapper, call: ToolCall) -> bool:
        """The answer is kept for when the call runs, since asking again would take a second share of a budget."""
        decision = await self.decide(context, call)
        if not decision.approval_id:
            self._decided[call.id] = decision
        return bool(decision.approval_id)

    async def decide(self, context: RunContextWrapper, call: ToolCall) -> Decision:
        """`always_approve` covers calls that nobody has seen, so it answers no ask."""
        name, run = self._own.name, await self._agent._tracker._run_of(context, self._agent)
        approved = context.is_tool_approved(name, call.id) and not context.is_tool_approved(name, _NO_SUCH_CALL)
        if hints := getattr(self._own, "mcp_annotations", None):
            call.annotations = hints.model_dump(by_alias=True, exclude_none=True)
        return self._decided.pop(call.id, None) or await run.check(call, approved=bool(approved))

    async def perform(self, context: RunContextWrapper, call: ToolCall, invoke: Callable[[], Any]) -> Any:
        run = await self._agent._tracker._run_of(context, self._agent)
        try:
            with run.inside(call):
                result = await started if inspect.isawaitable(started := invoke()) else started
        except Exception as error:
            await run.record(call, str(error), failed=True)
            raise
        if isinstance(result, agents.ShellResult):
            output = "\n".join(filter(None, (text for each in result.output for text in (each.stdout, each.stderr))))
            await run.record(call, output, failed=any(each.exit_code != 0 for each in result.output))
        elif result is not None or not getattr(self._own, "_is_agent_tool", False):  # Else that agent has paused.
            await run.record(call, result, failed=isinstance(result, str) and result.startswith(_SDK_ERROR))
        return result


class _Editor:
    """An ApplyPatchTool's editor. It is not told which call it serves, so an ask stops the edit with no pause."""

    def __init__(self, guard: _Guard, own: Any) -> None:
        self.create_file = self._guarded(guard, "Add", own.create_file)
        self.update_file = self._guarded(guard, "Update", own.update_file)
        self.delete_file = self._guarded(guard, "Delete", own.delete_file)

    @staticmethod
    def _guarded(guard: _Guard, verb: str, edit: Callable[[Any], Any]) -> Callable[[Any], Awaitable[Any]]:
        async def guarded(operation: agents.ApplyPatchOperation) -> Any:
            move = f"*** Move to: {operation.move_to}\n" if operation.move_to else ""
            patch = f"*** Begin Patch\n*** {verb} File: {operation.path}\n{move}{operation.diff or ''}\n*** End Patch"
            call = ToolCall.of(_NO_SUCH_CALL, "apply_patch", {"input": patch})
            if not (decision := await guard.decide(operation.ctx_wrapper, call)).allowed:
                return agents.ApplyPatchResult(status="failed", output=decision.reason)
            return await guard.perform(operation.ctx_wrapper, call, lambda: edit(operation))

        return guarded


def _shell_call(call_id: str, action: Any) -> ToolCall:
    return ToolCall.of(call_id, "shell", {"command": "\n".join(action.commands)})


def _is_tool_output(item: dict[str, Any]) -> bool:
    return str(item.get("type")).endswith("_output")


def _new_prompt(items: Sequence[Any]) -> str:
    """The user's messages at the end of a run's input. Those before them are history."""
    new = list(takewhile(lambda each: each.get("role") == "user", reversed(mappings(list(items)))))
    return "\n\n".join(text for each in reversed(new) for text in texts(each.get("content")))
