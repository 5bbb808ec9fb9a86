"""Google's Agent Development Kit: `App(..., plugins=[Scorekeeper()])`."""

from typing import Any

from google.adk.agents import BaseAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.plugins import BasePlugin
from google.adk.tools import BaseTool, ToolContext
from google.genai.types import Content

from scorekeeper.services.frameworks.run import CALLER, DECLINED, Run, ToolCall
from scorekeeper.services.frameworks.tracker import Tracker


class Scorekeeper(Tracker, BasePlugin):
    name = "scorekeeper"

    async def on_user_message_callback(self, *, invocation_context: Any, user_message: Content) -> None:
        root = invocation_context.agent and invocation_context.agent.root_agent.name
        run = await self._run_for(root, invocation_context.session.id, invocation_context.invocation_id)
        await run.hear(_text(user_message), self.speaker)

    async def before_agent_callback(self, *, agent: BaseAgent, callback_context: CallbackContext) -> None:
        await self._run_of(callback_context, agent.parent_agent.name if agent.parent_agent else "")

    async def before_model_callback(self, *, callback_context: CallbackContext, llm_request: Any) -> None:
        if briefing := await (await self._run_of(callback_context)).briefing():
            llm_request.append_instructions([briefing])

    async def after_model_callback(self, *, callback_context: CallbackContext, llm_response: Any) -> None:
        if not llm_response.partial:
            await (await self._run_of(callback_context)).reply(_text(llm_response.content))

    async def before_tool_callback(self, *, tool: BaseTool, tool_args: Any, tool_context: ToolContext) -> Any:
        run, call = await self._run_of(tool_context), ToolCall.of(tool_context.function_call_id, tool.name, tool_args)
        if (answer := tool_context.tool_confirmation) and not answer.confirmed and answer.payload is None:
            await run.note_declined(call)
            return {"error": DECLINED}
        call.has_own_approval = await tool.check_require_confirmation(tool_args, tool_context)
        if call.has_own_approval and not answer:
            return None  # The tool pauses for reasons of its own, and comes back here before it runs.
        decision = await run.check(call, approved=bool(answer and answer.confirmed))
        if decision.allowed:
            run.enter(call)
            return None
        if decision.approval_id and not answer and not CALLER.get():  # An AgentTool's run cannot be resumed.
            tool_context.request_confirmation(hint=decision.reason)
            tool_context.actions.skip_summarization = True
        return {"error": decision.reason}

    async def after_tool_callback(self, *, tool_context: ToolContext, result: Any, **_: object) -> None:
        await _record(tool_context, result, failed=isinstance(result, dict) and bool(result.get("error")))

    async def on_tool_error_callback(self, *, tool_context: ToolContext, error: Exception, **_: object) -> None:
        await _record(tool_context, str(error), failed=True)

    async def _run_of(self, context: CallbackContext, handed_by: str = "") -> Run:
        return await self._run_for(context.agent_name, context.session.id, context.invocation_id, handed_by=handed_by)


async def _record(context: ToolContext, output: Any, *, failed: bool) -> None:
    """Only a call that the gate let through has become the CALLER."""
    if (caller := CALLER.get()) and caller[1].id == context.function_call_id:
        Run.leave(caller[1])
        is_wrapped = isinstance(output, dict) and list(output) == ["result"]
        await caller[0].record(caller[1], output["result"] if is_wrapped else output, failed=failed)


def _text(content: Content | None) -> str:
    return "\n".join(each.text for each in (content and content.parts) or () if each.text and not each.thought)
