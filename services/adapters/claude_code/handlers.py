"""What each Claude Code event does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scorekeeper.events.errors import cause_of
from scorekeeper.events.json_values import Json, label, mapping, mappings, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.claude_code import typed_commands
from scorekeeper.services.adapters.claude_code.results import result_text
from scorekeeper.services.adapters.claude_code.session import Hook, undo
from scorekeeper.services.adapters.claude_code.speakers import DELEGATING_TOOLS, classify_prompt, human_words
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.client.finishing import FINISH_TOOL, objections

__all__ = ["HANDLERS", "Hook"]

MAX_CONTEXT_CHARACTERS = 10_000
_MAX_FINDINGS = 8
_PUT_TO_THE_HUMAN = ("AskUserQuestion", "ExitPlanMode")


def session_start(hook: Hook) -> Json:
    if not hook.agent_id:
        hook.state.forget_old()
        hook.skip_history()
        hook.notices += hook.instructions.refresh()
        hook.connection.publish()
    return _context("SessionStart", hook.connection.digest(hook.join_parent()))


def subagent_start(hook: Hook) -> Json:
    return _context("SubagentStart", _findings(hook), hook.connection.digest(hook.join_parent()))


def user_prompt_submit(hook: Hook) -> Json:
    speech = classify_prompt(word(hook.payload, "prompt"), word(hook.payload, "source"), hook.agent_id)
    if speech and hook.is_scheduled(speech.text):
        speech = Speech("automatic", speech.text)
    hook.catch_up(before_prompt=speech.text if speech else "")
    if speech and speech.speaker == "human" and (command := typed_commands.parse(speech.text)):
        return _typed(hook, command, speech.text)
    with _never_fatal(hook):
        hook.notices += hook.instructions.refresh()
    found = _findings(hook)
    if speech:
        hook.hear(speech)
        hook.expect(speech.text)
    hook.connection.publish()
    return _context("UserPromptSubmit", found)


def pre_tool_use(hook: Hook) -> Json:
    call, call_id = _call(hook), word(hook.payload, "tool_use_id")
    with _never_fatal(hook):
        hook.join_parent()
        # Feedback on a refused plan or call fires no event, and may hold the order for this very call.
        is_awaited = hook.state.recall(hook.session, "plan") or hook.asks.needs_transcript
        if is_awaited or call["name"] in (*_PUT_TO_THE_HUMAN, *DELEGATING_TOOLS):
            hook.catch_up()
        hook.notices += hook.instructions.load_for(ToolCall.model_construct(**call))
    answer = hook.connection.gate(hook.caller | {"tool": call})
    with _never_fatal(hook):
        if answer["decision"] != "deny" and call["name"] in _BEFORE:
            _BEFORE[call["name"]](hook, call, call_id)
        if answer["decision"] == "deny" and not answer.get("approval_id"):
            hook.asks.note_refusal()
        if "scorekeeper__" in call["name"]:  # MCP calls name no agent, so the server looks it up here.
            hook.state.remember("caller", call_id, value=hook.actor._asdict())
    if answer["decision"] == "allow":
        return {}
    if answer.get("approval_id"):
        return _ask(hook, answer, call_id)
    way_out = f" ({undo(answer['commitment_ids'][0])})" if answer["commitment_ids"] else ""
    hook.notices.append(
        f"{'denied' if answer['decision'] == 'deny' else 'warning'}: "
        f"{one_line(answer['reason'].partition(chr(10))[0], 200)}{way_out}"
    )
    if answer["decision"] == "warn":
        return _context("PreToolUse", f"scorekeeper warning: {answer['reason']}")
    return _decision("deny", answer["reason"])


def post_tool_use(hook: Hook) -> Json:
    call, response = _call(hook), hook.payload.get("tool_response")
    hook.join_parent()
    hook.asks.note_ran(word(hook.payload, "tool_use_id"))
    if call["name"] in _PUT_TO_THE_HUMAN:
        hook.state.take(hook.session, "plan")
        for speech in human_words(call["name"], response):
            hook.hear(speech)
            if call["name"] == "ExitPlanMode":  # To approve a plan is also to say "go".
                hook.record(reply="Shall I go ahead?")
                hook.hear(Speech("human", "Approved."))
    elif call["name"] not in DELEGATING_TOOLS:
        hook.record_call(call | {"output": result_text(call["name"], response)})
    elif mapping(response).get("status") != "async_launched":  # The call was recorded when it began.
        hook.hear(Speech("automatic", f"<result>{result_text(call['name'], response)}</result>"))
    return {}


def post_tool_use_failure(hook: Hook) -> Json:
    call = _call(hook)
    hook.join_parent()
    if call["name"] not in (*_PUT_TO_THE_HUMAN, *DELEGATING_TOOLS):
        hook.record_call(call | {"output": word(hook.payload, "error"), "failed": True})
    return {}


def stop(hook: Hook) -> Json:
    """Any context here forces another model turn, so it speaks to the agent only to send it back, and only once."""
    if hook.agent_id and not word(hook.payload, "agent_type"):
        return {}  # The summariser, during compaction.
    for each in mappings(hook.payload.get("session_crons")):
        hook.note_scheduled(word(each, "prompt"))
    hook.join_parent()
    hook.catch_up(word(hook.payload, "last_assistant_message"))
    hook.state.take(hook.session, "plan")
    answer = hook.connection.gate(hook.caller | {"tool": {"name": FINISH_TOOL, "input": {}}})
    # A gate that is behind names no commitment, and that is nothing for the agent to put right.
    found = objections(hook.last_reply, "deny" if answer["commitment_ids"] else "allow", answer["reason"])
    hook.connection.publish()
    sends_back = bool(found) and hook.connection.sends_back and not hook.payload.get("stop_hook_active")
    hook.notices += [
        f"{'sent back' if sends_back else 'warning'}: {one_line(each[2:], 300)}" for each in found.splitlines()[1:]
    ]
    return {"decision": "block", "reason": found} if sends_back else {}


def pre_compact(hook: Hook) -> Json:
    hook.catch_up()
    return {}


@contextmanager
def _never_fatal(hook: Hook) -> Iterator[None]:
    """Around a gate call's bookkeeping: a failure there must not cost the gate's answer."""
    try:
        yield
    except Exception as error:
        hook.notices.append(f"this was not recorded: {cause_of(error)}")


def _call(hook: Hook) -> Json:
    return {"name": label(word(hook.payload, "tool_name"), "tool"), "input": mapping(hook.payload.get("tool_input"))}


def _send_message(hook: Hook, call: Json, call_id: str) -> None:
    """A further brief to a delegate that already exists."""
    hook.spawn(call, call_id)
    spawned = hook.state.take(hook.session, "spawn", call_id)
    if agent := hook.state.recall(hook.session, "agent", word(call["input"], "to", "recipient")):
        hook.record(
            agent=agent,
            prompt={"from": "agent", "text": word(call["input"], "message", "content")},
            parent_receipt_id=spawned["parent"],
        )


def _findings(hook: Hook) -> str:
    """Denials are left out: the agent heard each when it happened."""
    found = hook.connection.findings(hook.actor, hook.state.recall(hook.session, "findings", hook.agent_id) or 0)
    hook.state.remember(hook.session, "findings", hook.agent_id, value=found["sequence"])
    lines = [
        (
            f'- {each["op"]}: "{one_line(each["quote"] or each["claim"], 140)}": {one_line(each["reason"], 160)} '
            f"{' '.join(each['against'])}"
        ).rstrip()
        for receipt in found["receipts"]
        for each in receipt["rulings"]
        if each["op"] in ("BRANCH-CONFLICT", "CHALLENGE")
    ]
    return (
        "\n".join(
            [
                (
                    "Since your last prompt, scorekeeper found these. Check or take back a challenged claim; put "
                    "a conflict to the human."
                ),
                *lines[-_MAX_FINDINGS:],
                *(
                    [f"There were {len(lines) - _MAX_FINDINGS} more before these."]
                    if len(lines) > _MAX_FINDINGS
                    else []
                ),
            ]
        )
        if lines
        else ""
    )


def _typed(hook: Hook, command: typed_commands.Command, text: str) -> Json:
    """It reaches the model only if it lets a stopped call run, so that the agent goes on without a second prompt."""
    outcome = hook.obey(command)
    if not outcome.released:
        return {"decision": "block", "reason": f"scorekeeper: {outcome.message}"}
    hook.expect(text)
    hook.notices.append(outcome.message)
    return _context(
        "UserPromptSubmit",
        f"scorekeeper has already carried out that command; do not run it. The human has allowed the call that was "
        f"stopped ({one_line(outcome.released)}). Repeat that call exactly, and carry on.",
    )


def _decision(decision: str, reason: str) -> Json:
    specific = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": specific}


def _ask(hook: Hook, answer: Json, call_id: str) -> Json:
    """Whatever fails here, the call is denied."""
    with _never_fatal(hook):
        may_prompt = hook.configuration.prompts_a_person(word(hook.payload, "permission_mode"))
        if question := hook.asks.put(answer["approval_id"], call_id, may_prompt=may_prompt):
            return _decision("ask", question)
    return _decision("deny", answer["reason"])


def _context(event: str, *parts: str) -> Json:
    text = "\n\n".join(filter(None, parts))
    if len(text) > MAX_CONTEXT_CHARACTERS:
        text = text[:MAX_CONTEXT_CHARACTERS].rpartition("\n")[0]
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}} if text else {}


_BEFORE: dict[str, Callable[[Hook, Json, str], None]] = {
    **dict.fromkeys(DELEGATING_TOOLS, Hook.spawn),
    **dict.fromkeys(
        ("CronCreate", "ScheduleWakeup"), lambda hook, call, _: hook.note_scheduled(word(call["input"], "prompt"))
    ),
    "SendMessage": _send_message,
    "ExitPlanMode": lambda hook, *_: hook.state.remember(hook.session, "plan", value=True),
}

HANDLERS: dict[str, Callable[[Hook], Json]] = {
    "session-start": session_start,
    "user-prompt-submit": user_prompt_submit,
    "pre-tool-use": pre_tool_use,
    "post-tool-use": post_tool_use,
    "post-tool-use-failure": post_tool_use_failure,
    "subagent-start": subagent_start,
    "subagent-stop": stop,
    "stop": stop,
    "pre-compact": pre_compact,
}
