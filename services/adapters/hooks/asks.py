"""The gate's asks, put to the person in a harness, and the person's answers to them."""

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.json_values import Json
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.common.connection import BoardConnection

_ANSWERED_BY = "claude-code-user"
_DROP_OR_KEEP = "Wrong rule? Type: scorekeeper drop. To have it refuse without asking: scorekeeper keep."


class Asks:
    """One actor's. Claude Code never reports an answer as such: a yes shows as the call running, a no as its result."""

    def __init__(self, actor: Actor, connection: BoardConnection, state: HookState, notices: list[str]) -> None:
        self._actor, self._connection, self._state, self._notices = actor, connection, state, notices
        self._memo = (actor.session, "open prompts", actor.agent)

    @property
    def latest(self) -> str | None:
        """The id of the session's last ask, which a typed command means if it names none."""
        approval_id: str | None = self._state.recall(self._actor.session, "latest ask")
        return approval_id

    @property
    def needs_transcript(self) -> bool:
        """A no, and whatever the person typed with their answer, show only there."""
        return bool(self._open_prompts())

    def put(self, approval_id: str, call_id: str, *, may_prompt: bool) -> str | None:
        """The words for the permission prompt. None if there is to be no prompt, so that the call is denied."""
        approval = self._connection.call("approval", id=approval_id)
        self._state.remember(self._actor.session, "latest ask", value=approval_id)
        rules = [line for each in approval["rules"] for line in rule_lines(each)]
        if approval["approver"] != "user":
            self._notices += [
                f"stopped until an approver answers {approval_id}: {one_line(approval['summary'])}",
                *rules,
            ]
            return None
        hint = _DROP_OR_KEEP if any(each["asks"] for each in approval["rules"]) else ""
        if not (may_prompt and call_id and approval["status"] == "waiting"):
            self._notices += [f"stopped until you answer: {one_line(approval['summary'])}", *rules]
            self._notices.append(f"To let it run once, type: scorekeeper approve {approval_id}. {hint}".strip())
            return None
        self._state.remember(*self._memo, value=self._open_prompts() | {call_id: approval_id})
        return "\n".join(["scorekeeper: this call may break a rule.", *rules, f"Answer here first. {hint}".strip()])

    def note_refusal(self) -> None:
        """A typed command with no id would now seem to be about this refusal, and must not reach an older ask."""
        self._state.take(self._actor.session, "latest ask")

    def note_ran(self, call_id: str) -> None:
        if approval_id := (prompts := self._open_prompts()).get(call_id):
            self._state.remember(*self._memo, value=prompts | {call_id: ""})
            self._answer(approval_id, approve=True)
            self._notices.append(f"you allowed that call once. {_DROP_OR_KEEP}")

    def note_result(self, call_id: str, approve: bool | None) -> bool:
        """Take the answer, if any, that a call's result shows. Says whether that call had been put to the person."""
        if (approval_id := (prompts := self._open_prompts()).pop(call_id, None)) is None:
            return False
        self._state.remember(*self._memo, value=prompts)
        if approval_id and approve is not None:
            self._answer(approval_id, approve=approve)
        return True

    def _open_prompts(self) -> dict[str, str]:
        """The calls that were put to the person, each with its approval's id until the answer is recorded."""
        return self._state.recall(*self._memo) or {}

    def _answer(self, approval_id: str, *, approve: bool) -> None:
        try:
            self._connection.answer(approval_id, {"approve": approve, "ran": approve, "agent": _ANSWERED_BY})
        except (BadInput, NotFound) as error:  # Someone answered it elsewhere meanwhile, or it expired.
            self._notices.append(f"your answer was not recorded: {error}")


def rule_lines(rule: Json) -> list[str]:
    return [
        f'Rule: "{one_line(rule["claim"], 300)}" ({one_line(rule["source"], 120)})',
        f"We read it as {one_line(', '.join(rule['scope']), 200)}, and ask because {one_line(rule['doubt'], 300)}.",
    ]
