"""Pydantic AI: `Agent(..., capabilities=[Scorekeeper()])`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, get_args

from pydantic_ai import ApprovalRequired, CallDeferred, DeferredToolRequests, RunContext, ToolFailed
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelMessage, ModelResponse, RetryFeedbackPart, RetryInfo, ToolCallPart

from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.frameworks.run import Run, ToolCall
from scorekeeper.services.frameworks.tracker import Tracker


class Scorekeeper(Tracker, AbstractCapability):
    __eq__, __hash__ = object.__eq__, object.__hash__

    async def for_run(self, ctx: RunContext) -> AbstractCapability:
        new = texts(_listed(ctx.prompt)) or _prompts(ctx.messages[-1:])
        brief = (new or _prompts(ctx.messages) or [""])[-1]
        run = await self._run_for(ctx.agent and ctx.agent.name, ctx.conversation_id, brief)
        await run.hear("\n\n".join(new), self.speaker)
        return _OneRun(run)


class _OneRun(AbstractCapability):
    def __init__(self, run: Run) -> None:
        self._run = run

    def get_instructions(self) -> Callable[[], Awaitable[str]]:
        return self._run.briefing

    async def before_model_request(self, ctx: RunContext, request_context: Any) -> Any:
        messages = request_context.messages
        declined = {each.tool_call_id for each in _parts(messages[-1:], "tool-return") if each.outcome == "denied"}
        for each in _parts(messages, "tool-call") if declined else ():
            if each.tool_call_id in declined:
                await self._run.note_declined(_call(each))
        return request_context

    async def after_model_request(
        self, ctx: RunContext, *, request_context: Any, response: ModelResponse
    ) -> ModelResponse:
        if response.tool_calls:
            await self._run.reply(response.text)
        elif objection := await self._run.finish(response.text):
            # To raise ModelRetry would fail a streamed run, and one with no retries left.
            ctx.enqueue(RetryFeedbackPart(objection, retry=RetryInfo("model_retry")))
        return response

    async def after_run(self, ctx: RunContext, *, result: Any) -> Any:
        if result.response.tool_calls and not isinstance(result.output, DeferredToolRequests):
            await self._run.reply(result.output)
        return result

    async def wrap_tool_execute(
        self, ctx: RunContext, *, call: ToolCallPart, tool_def: Any, args: Any, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        ours = _call(call)
        ours.has_own_approval = tool_def.kind == "unapproved"
        decision = await self._run.check(ours, approved=ctx.tool_call_approved)
        if decision.approval_id and not ctx.tool_call_approved and _can_pause(ctx):
            raise ApprovalRequired({"approval_id": decision.approval_id, "reason": decision.reason})
        if not decision.allowed:
            raise ToolFailed(decision.reason)
        try:
            with self._run.inside(ours):
                result = await handler(args)
        except (ApprovalRequired, CallDeferred):
            raise
        except Exception as error:
            await self._run.record(ours, str(error), failed=True)
            raise
        await self._run.record(ours, getattr(result, "return_value", result))
        return result


def _call(part: ToolCallPart) -> ToolCall:
    return ToolCall.of(part.tool_call_id, part.tool_name, part.args)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _parts(messages: Sequence[ModelMessage], kind: str) -> Iterator[Any]:
    return (part for message in messages for part in message.parts if part.part_kind == kind)


def _prompts(messages: Sequence[ModelMessage]) -> list[str]:
    return [text for part in _parts(messages, "user-prompt") for text in texts(_listed(part.content))]


def _can_pause(ctx: RunContext) -> bool:
    """An agent that has no way to return or handle a deferred call would fail on one."""
    outputs = [each for given in _listed(ctx.agent and ctx.agent.output_type) for each in (given, *get_args(given))]
    handlers = (type(each).handle_deferred_tool_calls for each in ctx.capabilities.values())
    return DeferredToolRequests in outputs or any(
        each is not AbstractCapability.handle_deferred_tool_calls for each in handlers
    )
