"""One agent's work in a framework, in terms that no framework owns. Each adapter maps its hooks onto this."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from scorekeeper.events.errors import BadInput, ScorekeeperError, TurnIdReused
from scorekeeper.events.ids import turn_key
from scorekeeper.events.json_values import decoded, dumped, label, mapping, word
from scorekeeper.services.adapters.common.content import output_text, spoken
from scorekeeper.services.client import AsyncClient, Decision
from scorekeeper.services.client.answers import Speaker

DECLINED = "A person was asked about this call, and declined it. Go on without it, or ask them how to go on."
_BLOCK_TYPES = ("text", "image", "audio", "file")

log = logging.getLogger("scorekeeper.frameworks")


@dataclass
class ToolCall:
    id: str
    tool: str
    arguments: dict[str, Any]
    annotations: dict[str, Any] | None = None
    has_own_approval: bool = False
    """The tool pauses by itself, so whoever approves it may know of no ask, and may be the customer."""
    has_delegated: bool = False
    outer: "tuple[Run, ToolCall] | None" = None

    @classmethod
    def of(cls, call_id: str | None, tool: str, arguments: object) -> "ToolCall":
        """Arguments come as a mapping, as JSON, or as the one text that a free-form tool takes."""
        given = decoded(arguments) or {}
        return cls(call_id or "", label(tool, "tool"), dict(given) if isinstance(given, Mapping) else {"input": given})


CALLER: ContextVar["tuple[Run, ToolCall] | None"] = ContextVar("caller", default=None)
"""The tool call that this code runs inside. An agent that starts here is a delegate."""


class Run:
    def __init__(self, client: AsyncClient, *, is_delegate: bool = False) -> None:
        self.client, self.is_delegate = client, is_delegate
        self._warnings: list[str] = []

    async def hear(self, text: str, speaker: Speaker) -> None:
        """A delegate's prompt is a brief. It is recorded once, however often a pause makes the run start again."""
        if text and self.is_delegate:
            with suppress(TurnIdReused):
                await self.client.hear(text, "agent", turn_id=turn_key(self.client.client.session, text))
        elif text:
            await self.client.hear(text, speaker)

    async def briefing(self) -> str:
        """For the system prompt: the digest, and the gate's warnings since the last model call."""
        warnings, self._warnings = self._warnings, []
        return "\n\n".join(filter(None, [await self.client.digest(), *warnings]))

    async def reply(self, content: object) -> None:
        if text := spoken(_as_text(content)):
            await self.client.record(text)

    async def finish(self, content: object) -> str:
        """Record a final reply. Any text that this returns is for the model, which should then go on."""
        return await self.client.finish(text) if (text := spoken(_as_text(content))) else ""

    async def check(self, call: ToolCall, *, approved: bool = False) -> Decision:
        """`approved` says that a person has let this call through the framework's own pause."""
        try:
            decision = await self.client.gate(call.tool, call.arguments, annotations=call.annotations)
        except ScorekeeperError as error:  # Some frameworks run the call if a hook raises.
            log.error("a call to %s was stopped, as it could not be checked: %s", call.tool, error)
            return Decision("deny", f"This call could not be checked: {error}.", [])
        if decision.decision == "warn" and decision.commitment_ids:
            self._warnings.append(f"A warning about your call to {call.tool}: {decision.reason}")
        if not (approved and decision.approval_id) or (call.has_own_approval and await self._is_for_approver(decision)):
            return decision
        return await self.answer(call, decision, True)

    async def answer(self, call: ToolCall, ask: Decision, approve: bool) -> Decision:
        """Pass on a person's answer. The gate has the last word, since this token may not be one that can approve."""
        await self._record_answer(ask.approval_id or "", approve)
        return await self.check(call) if approve else Decision("deny", DECLINED, ask.commitment_ids)

    async def note_declined(self, call: ToolCall) -> None:
        """For a framework that drops a declined call without showing it to any hook."""
        actor = self.client.client
        with suppress(ScorekeeperError):  # The ask then waits until it expires.
            for each in await self.client.approvals():
                asked = each["agent"], each["session"], each["tool"], each["arguments"]
                if asked == (actor.agent, actor.session, call.tool, call.arguments):
                    await self._record_answer(each["id"], False)

    def enter(self, call: ToolCall) -> None:
        """For a framework with a hook on each side of a call, and none around it. The second calls `leave`."""
        call.outer = CALLER.get()
        CALLER.set((self, call))

    @staticmethod
    def leave(call: ToolCall) -> None:
        CALLER.set(call.outer)

    @contextmanager
    def inside(self, call: ToolCall) -> Iterator[None]:
        self.enter(call)
        try:
            yield
        finally:
            self.leave(call)

    async def record(self, call: ToolCall, output: object, *, failed: bool = False) -> None:
        """A delegate's answer is its word. Recorded as a tool's output, it would count as evidence."""
        text = _as_text(output)
        is_report = call.has_delegated and not failed
        try:
            await self.client.record(
                tools=[
                    {"name": call.tool, "input": call.arguments, "output": "" if is_report else text, "failed": failed}
                ]
            )
            if is_report:
                await self.client.hear(f"<result>{text}</result>", "automatic")
        except BadInput as error:  # The call has run, so to raise would only hide its result from the model.
            log.error("a call to %s ran, and was not recorded: %s", call.tool, error)

    async def _is_for_approver(self, ask: Decision) -> bool:
        with suppress(ScorekeeperError):
            return not any(
                each["id"] == ask.approval_id and each["approver"] == "user" for each in await self.client.approvals()
            )
        return True

    async def _record_answer(self, approval_id: str, approve: bool) -> None:
        try:
            await self.client.approve(approval_id, approve)
        except ScorekeeperError as error:
            log.warning("the answer to %s was not recorded: %s", approval_id, error)


def _as_text(value: object) -> str:
    """Content blocks give their text. Anything else is kept whole as JSON, since a policy may read any field of it."""
    plain = [_plain(each) for each in value] if isinstance(value, list) else _plain(value)
    blocks = plain if isinstance(plain, list) else [plain]
    is_content = bool(blocks) and all(word(mapping(each), "type") in _BLOCK_TYPES for each in blocks)
    return output_text(plain) if is_content or isinstance(plain, str | None) else dumped(plain, sort=False)


def _plain(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else value
