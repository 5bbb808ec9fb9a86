"""CrewAI: `Scorekeeper().register()`. Its hooks are the process's, so this covers every crew made afterwards."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from crewai import hooks

from scorekeeper.services.client.blocking import blocking
from scorekeeper.services.frameworks.run import CALLER, Run, ToolCall, log
from scorekeeper.services.frameworks.tracker import Tracker

_BRIEFING = "scorekeeper:\n"
_FAILURES = ("Error executing tool", "Tool execution blocked by hook")

_STOPPED = ContextVar("stopped", default="")
"""Why the call that is under way was stopped, if it was."""


class Scorekeeper(Tracker):
    """A task's description may have been written by anyone, so it counts as a brief. `hear` takes a person's words."""

    def register(self, approve: Callable[[str, dict[str, Any], str], bool] | None = None) -> "Scorekeeper":
        """CrewAI cannot pause at a call. `approve` is given an ask's tool, arguments and reason, and may block."""
        self._approve = approve
        hooks.register_before_llm_call_hook(lambda context: blocking(self._before_model(context)))
        hooks.register_after_llm_call_hook(lambda context: blocking(self._after_model(context)))
        hooks.register_before_tool_call_hook(self._before_call)
        hooks.register_after_tool_call_hook(self._after_call)
        return self

    async def _before_model(self, context: hooks.LLMCallHookContext) -> None:
        if not context.executor:
            return
        run = await self._run_of(context)
        if context.task and not context.iterations:
            await run.hear(context.task.description, "agent")
        others = [each for each in context.messages if not str(each.get("content")).startswith(_BRIEFING)]
        briefing = [{"role": "system", "content": _BRIEFING + text} for text in [await run.briefing()] if text]
        context.messages[:] = [*others[:1], *briefing, *others[1:]]

    async def _after_model(self, context: hooks.LLMCallHookContext) -> None:
        if context.executor:
            await (await self._run_of(context)).reply(context.response)

    def _before_call(self, context: hooks.ToolCallHookContext) -> bool | None:
        call = ToolCall.of("", context.tool_name, context.tool_input)
        run, stopped = None, "This call could not be checked."
        try:
            run = blocking(self._run_of(context))
            decision = blocking(run.check(call))
            if decision.approval_id and self._approve:
                approved = self._approve(call.tool, call.arguments, decision.reason)
                decision = blocking(run.answer(call, decision, approved is True))
            stopped = "" if decision.allowed else decision.reason
        except Exception:  # CrewAI would pass over it, and run the call.
            log.exception("a call to %s was stopped, as it could not be checked", call.tool)
        _STOPPED.set(stopped)
        if run and not stopped:
            run.enter(call)
        return False if stopped else None

    def _after_call(self, context: hooks.ToolCallHookContext) -> str | None:
        """It is called for a stopped call too, and only here can the model be told why."""
        stopped, caller = _STOPPED.get(), CALLER.get()
        _STOPPED.set("")
        if caller and not stopped and caller[1].tool == context.tool_name:  # Another's hook may have stopped it first.
            (run, call), output = caller, context.tool_result or ""
            run.leave(call)
            blocking(run.record(call, output, failed=output.startswith(_FAILURES)))
        return stopped or None

    async def _run_of(self, context: Any) -> Run:
        work = context.task or context.agent
        return await self._run_for(context.agent and context.agent.role, None, str(work and work.id), is_delegate=True)
