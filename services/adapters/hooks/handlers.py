"""What each event does, in any harness."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scorekeeper.events.errors import cause_of
from scorekeeper.events.json_values import Json
from scorekeeper.events.turn import ToolCall
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.hooks import typed_commands
from scorekeeper.services.adapters.hooks.session import Hook, undo_hint
from scorekeeper.services.client.finishing import FINISH_TOOL, objections

MAX_CONTEXT_CHARACTERS = 10_000
_MAX_FINDINGS = 8
_FINDINGS_HEADING = (
    "Since your last prompt, scorekeeper found these. Check or take back a challenged claim; put "
    "a conflict to the human."
)


def session_start(hook: Hook) -> Json:
    if not hook.agent_id:
        hook.state.forget_old()
        hook.skip_history()
        hook.notices += hook.instructions.refresh()
        hook.connection.publish()
    return _context(hook, "session-start", hook.connection.digest(hook.join_parent()))


def subagent_start(hook: Hook) -> Json:
    return _context(hook, "subagent-start", _findings(hook), hook.connection.digest(hook.join_parent()))


def user_prompt_submit(hook: Hook) -> Json:
    speech = hook.prompt()
    hook.catch_up(before_prompt=speech.text if speech else "")
    if speech and speech.speaker == "human" and (command := typed_commands.parse(speech.text)):
        return _typed(hook, command, speech.text)
    with _errors_as_notices(hook):
        hook.join_parent()
        hook.notices += hook.instructions.refresh()
    found = _findings(hook)
    if speech:
        hook.hear(speech)
        hook.expect(speech.text)
    hook.connection.publish()
    return _context(hook, "user-prompt-submit", found)


def pre_tool_use(hook: Hook) -> Json:
    call = hook.call()
    with _errors_as_notices(hook):
        hook.join_parent()
        hook.before_gate(call)
        hook.notices += hook.instructions.load_for(ToolCall.model_construct(**call))
    answer = hook.connection.gate(hook.caller | {"tool": call})
    with _errors_as_notices(hook):
        hook.after_gate(call, is_allowed=answer["decision"] != "deny")
        if answer["decision"] == "deny" and not answer.get("approval_id"):
            hook.asks.note_refusal()
    if answer["decision"] == "allow":
        return {}
    if answer.get("approval_id"):
        return _ask(hook, answer)
    verdict, summary = "denied" if answer["decision"] == "deny" else "warning", answer["reason"].partition("\n")[0]
    hint = f" ({undo_hint(answer['commitment_ids'][0])})" if answer["commitment_ids"] else ""
    hook.notices.append(f"{verdict}: {one_line(summary, 200)}{hint}")
    if answer["decision"] == "warn":
        return _context(hook, "pre-tool-use", f"scorekeeper warning: {answer['reason']}")
    return hook.decision("deny", answer["reason"])


def post_tool_use(hook: Hook) -> Json:
    hook.join_parent()
    hook.asks.note_ran(hook.call_id)
    hook.after_call()
    return {}


def post_tool_use_failure(hook: Hook) -> Json:
    hook.join_parent()
    hook.after_failure()
    return {}


def stop(hook: Hook) -> Json:
    """Any context here forces another model turn, so it speaks to the agent only to send it back, and only once."""
    if (reply := hook.final_reply()) is None:
        return {}
    hook.join_parent()
    hook.catch_up(reply)
    answer = hook.connection.gate(hook.caller | {"tool": {"name": FINISH_TOOL, "input": {}}})
    # A gate that is behind names no commitment, and that is nothing for the agent to put right.
    unmet = answer["reason"] if answer["commitment_ids"] else ""
    if unmet and answer["decision"] == "warn":
        hook.notices.append(f"warning: {one_line(unmet, 300)}")
    found = objections(hook.last_reply, unmet if answer["decision"] == "deny" else "")
    hook.connection.publish()
    sends_back = bool(found) and hook.connection.sends_back and not hook.payload.get("stop_hook_active")
    hook.notices += [
        f"{'sent back' if sends_back else 'warning'}: {one_line(each[2:], 300)}" for each in found.splitlines()[1:]
    ]
    return hook.send_back(found) if sends_back else {}


def pre_compact(hook: Hook) -> Json:
    hook.catch_up()
    return {}


@contextmanager
def _errors_as_notices(hook: Hook) -> Iterator[None]:
    """Around a gate call's bookkeeping: a failure there must not cost the gate's answer."""
    try:
        yield
    except Exception as error:
        hook.notices.append(f"this was not recorded: {cause_of(error)}")


def _findings(hook: Hook) -> str:
    """Denials are left out: the agent heard each when it happened."""
    found = hook.connection.findings(hook.actor, hook.state.recall(hook.session, "findings", hook.agent_id) or 0)
    hook.state.remember(hook.session, "findings", hook.agent_id, value=found["sequence"])
    rulings = (each for receipt in found["receipts"] for each in receipt["rulings"])
    lines = [_finding_line(each) for each in rulings if each["op"] in ("BRANCH-CONFLICT", "CHALLENGE")]
    if len(lines) > _MAX_FINDINGS:
        lines = [*lines[-_MAX_FINDINGS:], f"There were {len(lines) - _MAX_FINDINGS} more before these."]
    return "\n".join([_FINDINGS_HEADING, *lines]) if lines else ""


def _finding_line(ruling: Json) -> str:
    quote, reason = one_line(ruling["quote"] or ruling["claim"], 140), one_line(ruling["reason"], 160)
    return f'- {ruling["op"]}: "{quote}": {reason} {" ".join(ruling["against"])}'.rstrip()


def _typed(hook: Hook, command: typed_commands.Command, text: str) -> Json:
    """It reaches the model only if it lets a stopped call run, so that the agent goes on without a second prompt."""
    outcome = hook.run_command(command)
    if not outcome.released:
        return {"decision": "block", "reason": f"scorekeeper: {outcome.message}"}
    hook.expect(text)
    hook.notices.append(outcome.message)
    return _context(
        hook,
        "user-prompt-submit",
        f"scorekeeper has already carried out that command; do not run it. The human has allowed the call that was "
        f"stopped ({one_line(outcome.released)}). Repeat that call exactly, and carry on.",
    )


def _ask(hook: Hook, answer: Json) -> Json:
    """Whatever fails here, the call is denied."""
    with _errors_as_notices(hook):
        if question := hook.asks.put(answer["approval_id"], hook.call_id, may_prompt=hook.prompts_a_person):
            return hook.decision("ask", question)
    return hook.decision("deny", answer["reason"])


def _context(hook: Hook, event: str, *parts: str) -> Json:
    text = "\n\n".join(filter(None, parts))
    if len(text) > MAX_CONTEXT_CHARACTERS:
        text = text[:MAX_CONTEXT_CHARACTERS].rpartition("\n")[0]
    return hook.context(event, text) if text else {}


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
