"""The OpenAI Agents SDK's kinds of tool, each put behind the gate."""

import copy
import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any

import agents
from agents import RunContextWrapper, ToolGuardrailFunctionOutput, ToolInputGuardrail
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval, evaluate_needs_approval_setting

from scorekeeper.services.client import Decision
from scorekeeper.services.frameworks.run import Run, ToolCall, log

_SDK_ERROR = "An error occurred while running the tool"
_NO_SUCH_CALL = "scorekeeper-no-such-call"


class Guard:
    """`tool` is a copy of a local tool that pauses for an ask, stops at a refusal, and records what it did."""

    def __init__(self, tool: Any, run_of: Callable[[RunContextWrapper], Awaitable[Run]]) -> None:
        self._run_of, self._own, self.tool = run_of, tool, copy.copy(tool)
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
        name, run = self._own.name, await self._run_of(context)
        approved = context.is_tool_approved(name, call.id) and not context.is_tool_approved(name, _NO_SUCH_CALL)
        call.has_own_approval = bool(getattr(self._own, "needs_approval", False))
        if hints := getattr(self._own, "mcp_annotations", None):
            call.annotations = hints.model_dump(by_alias=True, exclude_none=True)
        return self._decided.pop(call.id, None) or await run.check(call, approved=bool(approved))

    async def perform(self, context: RunContextWrapper, call: ToolCall, invoke: Callable[[], Any]) -> Any:
        run = await self._run_of(context)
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

    def __init__(self, guard: Guard, own: Any) -> None:
        self.create_file = self._guarded(guard, "Add", own.create_file)
        self.update_file = self._guarded(guard, "Update", own.update_file)
        self.delete_file = self._guarded(guard, "Delete", own.delete_file)

    @staticmethod
    def _guarded(guard: Guard, verb: str, edit: Callable[[Any], Any]) -> Callable[[Any], Awaitable[Any]]:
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
