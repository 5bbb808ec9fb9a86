"""The Claude Agent SDK: `options = Scorekeeper().track(options)`."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, HookMatcher, PermissionResultDeny, ToolPermissionContext

from scorekeeper.events.json_values import Json, mapping, word
from scorekeeper.services.adapters.claude_code.results import result_text
from scorekeeper.services.adapters.claude_code.speakers import (
    DELEGATING_TOOLS,
    MAIN_AGENT,
    MODES_THAT_PROMPT,
    classify_prompt,
    human_words,
)
from scorekeeper.services.adapters.claude_code.subagents import subagent_metadata, subagent_transcript
from scorekeeper.services.client import Decision
from scorekeeper.services.config.home import project_root
from scorekeeper.services.frameworks.run import Run, ToolCall
from scorekeeper.services.frameworks.tracker import Tracker


class Scorekeeper(Tracker):
    def track(self, options: ClaudeAgentOptions | None = None) -> ClaudeAgentOptions:
        """A copy of the options, with our hooks after any that they have."""
        options = options or ClaudeAgentOptions()
        ours, hooks = _Hooks(self, options), dict(options.hooks or {})
        for event, handler in ours.handlers().items():
            # By default a hook that fails or times out lets the prompt or the call go ahead.
            on_failure = "block" if event in ("UserPromptSubmit", "PreToolUse") else None
            matcher = HookMatcher(hooks=[lambda given, *_, handler=handler: handler(given)], on_failure=on_failure)
            hooks[event] = [*hooks.get(event, ()), matcher]
        return replace(options, hooks=hooks, can_use_tool=options.can_use_tool and ours.can_use_tool)


class _Hooks:
    def __init__(self, tracker: Scorekeeper, options: ClaudeAgentOptions) -> None:
        self._tracker, self._ask_person = tracker, options.can_use_tool
        self._can_ask = options.can_use_tool and "PermissionRequest" not in (options.hooks or {})  # That answers first.
        self._root = project_root(str(Path(options.cwd or ".").resolve()))
        self._asks: dict[str, tuple[Run, ToolCall, Decision]] = {}
        self._spawns: dict[str, tuple[Run, ToolCall]] = {}
        self._delegates: dict[str, Run] = {}
        self._compacted: set[Run] = set()

    def handlers(self) -> dict[str, Callable[[Json], Awaitable[Json]]]:
        return {
            "UserPromptSubmit": self._prompt,
            "SubagentStart": self._with_briefing,
            "PreToolUse": self._before_call,
            "PostToolUse": self._after_call,
            "PostToolUseFailure": self._after_call,
            "PreCompact": self._before_compaction,
            "Stop": self._stop,
            "SubagentStop": self._stop,
        }

    async def can_use_tool(self, tool: str, arguments: Json, context: ToolPermissionContext) -> Any:
        assert self._ask_person
        result = await self._ask_person(tool, arguments, context)
        if not (asked := self._asks.pop(context.tool_use_id, None)):
            return result
        run, call, ask = asked
        if result.behavior == "allow" and result.updated_input not in (None, arguments):
            decision = await run.check(replace(call, arguments=result.updated_input), approved=True)
        else:
            decision = await run.answer(call, ask, result.behavior == "allow")
        is_overruled = result.behavior == "allow" and not decision.allowed
        return PermissionResultDeny(message=decision.reason) if is_overruled else result

    async def _prompt(self, event: Json) -> Json:
        """Task notifications and other agents' messages come this way too."""
        run = await self._run_of(event)
        if speech := classify_prompt(word(event, "prompt"), word(event, "source"), word(event, "agent_id")):
            if speech.speaker == "human":
                await run.hear(speech.text, self._tracker.speaker)
            else:
                await run.client.hear(speech.text, speech.speaker)
        return await self._with_briefing(event)

    async def _with_briefing(self, event: Json) -> Json:
        self._compacted.discard(run := await self._run_of(event))
        return _output(event, additionalContext=briefing) if (briefing := await run.briefing()) else {}

    async def _before_compaction(self, event: Json) -> Json:
        """The SDK has no hook after it, so the digest comes back with the next call."""
        self._compacted.add(await self._run_of(event))
        return {}

    async def _before_call(self, event: Json) -> Json:
        run, call = await self._run_of(event), _call(event)
        decision = await run.check(call)
        if decision.approval_id and self._can_ask and event.get("permission_mode") in MODES_THAT_PROMPT:
            self._asks[call.id] = run, call, decision
        elif decision.allowed:
            if call.tool in DELEGATING_TOOLS:
                self._spawns[call.id] = run, call
            return await self._with_briefing(event) if decision.decision == "warn" or run in self._compacted else {}
        answer = "ask" if call.id in self._asks else "deny"
        return _output(event, permissionDecision=answer, permissionDecisionReason=decision.reason)

    async def _after_call(self, event: Json) -> Json:
        run, call, response = await self._run_of(event), _call(event), event.get("tool_response")
        if "error" in event:
            await run.record(call, word(event, "error"), failed=True)
            return {}
        call.has_delegated = call.tool in DELEGATING_TOOLS and mapping(response).get("status") != "async_launched"
        await run.record(call, result_text(call.tool, response))
        for speech in human_words(call.tool, response) if call.tool == "AskUserQuestion" else ():
            await run.reply(speech.question)
            await run.hear(speech.text, self._tracker.speaker)
        return {}

    async def _stop(self, event: Json) -> Json:
        if event.get("agent_id") and not event.get("agent_type"):
            return {}  # The summariser, during compaction.
        objection = await (await self._run_of(event)).finish(word(event, "last_assistant_message"))
        if objection:
            return {"decision": "block", "reason": objection}
        self._delegates.pop(word(event, "agent_id"), None)
        return {}

    async def _run_of(self, event: Json) -> Run:
        """The agent works in a folder of its own, and its shell may change to another."""
        actor = (run := await self._find_run(event)).client.client
        actor.cwd, actor.root = word(event, "cwd") or self._root, self._root
        return run

    async def _find_run(self, event: Json) -> Run:
        """Until a sub-agent's own file says which call started it, it is held to the main agent's limits."""
        session, agent_id, name = word(event, "session_id"), word(event, "agent_id"), word(event, "agent_type")
        main = await self._tracker._run_for(MAIN_AGENT, session, session)
        if not agent_id or agent_id in self._delegates:
            return self._delegates.get(agent_id, main)
        if not (call_id := _spawning_call(event)) and event["hook_event_name"] == "SubagentStart":
            return main
        parent, call = self._spawns.get(call_id) or (main, ToolCall(call_id or agent_id, "Agent", {}))
        with parent.inside(call):
            run = await self._tracker._run_for(name, session)
        await run.hear(word(call.arguments, "prompt"), "agent")
        if self._spawns.pop(call_id, None):  # Only now, so that its parallel calls all wait for the brief.
            self._delegates[agent_id] = run
        return run


def _call(event: Json) -> ToolCall:
    return ToolCall.of(word(event, "tool_use_id"), word(event, "tool_name"), event.get("tool_input"))


def _spawning_call(event: Json) -> str:
    transcript = subagent_transcript(word(event, "transcript_path"), event["agent_id"])
    return word(subagent_metadata(transcript), "toolUseId")


def _output(event: Json, **fields: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **fields}}
