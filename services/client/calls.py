"""What an actor can say to a board and ask of it. `AsyncClient` awaits these, and `Client` blocks on them."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, Self, TypeVar, cast

from scorekeeper.services.client.actor import Actor
from scorekeeper.services.client.answers import Approval, Commitment, Decision, Receipt, Speaker, ToolUse
from scorekeeper.services.client.blocking import pause
from scorekeeper.services.client.connection import log
from scorekeeper.services.client.finishing import FINISH_TOOL, objections

AnyActor = TypeVar("AnyActor", bound=Actor)

_POLL_SECONDS = 0.25
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


def questions_in(reply: str) -> str:
    """Another agent's reply, for the actor that will hear the person's answer. All of it would be judged twice."""
    return " ".join(each for each in _SENTENCE_END.split(reply) if "?" in each) or "[another agent replied]"


class Calls(Generic[AnyActor]):
    def __init__(self, client: AnyActor) -> None:
        self.client = client
        self._connection, self._progress = client._connection, client._progress

    async def close(self) -> None:
        if self.client._owns_connection:
            await self._connection.close()

    async def hear(
        self, text: str, speaker: Speaker = "human", *, source: str | None = None, turn_id: str | None = None
    ) -> Receipt:
        """Put a prompt on the board, before the agent acts on it. `source` names an instruction file."""
        self._progress.was_sent_back &= speaker == "automatic"
        content = {"prompt": {"from": speaker, "text": text, "source": source}, "turn_id": turn_id}
        if speaker in ("human", "customer") and self._progress.first_agent:
            return await self._turn_of_first_agent(content)
        return await self._turn(content)

    async def record(self, reply: str = "", tools: Sequence[ToolUse] = (), *, turn_id: str | None = None) -> Receipt:
        """Put a reply on the board, with the calls that ran."""
        receipt = await self._turn({"reply": reply, "tools": list(tools), "turn_id": turn_id})
        if self._progress.first_agent and reply:
            await self._turn_of_first_agent({"reply": questions_in(reply)})
        return receipt

    async def finish(self, reply: str, tools: Sequence[ToolUse] = ()) -> str:
        """Record the agent's final reply. If this returns any text, give that to the model and let it go on.

        It does so for a contradicted or stale report or an unmet checklist, and at most once for each prompt.
        """
        receipt, answer = await self.record(reply, tools), await self.gate(FINISH_TOOL, {})
        # A gate that is behind or cut off names no commitment, and that is nothing for the agent to put right.
        text = objections(receipt, answer.reason if answer.commitment_ids and not answer.allowed else "")
        if text and (self._progress.was_sent_back or not self.client._settings.sends_back):
            log.warning("%s: %s", self.client.agent, text)
            return ""
        self._progress.was_sent_back |= bool(text)
        return text

    async def gate(
        self, tool: str, arguments: Mapping[str, Any], *, annotations: Mapping[str, Any] | None = None
    ) -> Decision:
        """Ask about a call before running it. If it is denied, give the model the reason as the tool's error.

        `annotations` are what an MCP server says of the tool, such as `readOnlyHint`.
        """
        call = {"name": tool, "input": dict(arguments), "annotations": dict(annotations or {})}
        request = self.client._caller() | {"tool": call}
        answer = await self._connection.gate(request, lambda: self._progress.sequence)
        decision = Decision(answer["decision"], answer["reason"], answer["commitment_ids"])
        decision.approval_id = answer.get("approval_id")
        return decision

    async def approvals(self) -> list[Approval]:
        """The calls on this board that wait for a person's answer."""
        return cast(list[Approval], (await self._connection.call("approvals", board=self.client.board))["approvals"])

    async def approve(
        self, approval_id: str, approve: bool = True, *, rule: Literal["keep", "drop"] | None = None
    ) -> Receipt:
        """Pass on a person's answer to an ask. An agent's token cannot."""
        receipt: Receipt = await self._connection.call("answer_ask", {"approve": approve, "rule": rule}, id=approval_id)
        if receipt["board"] == self.client.board:
            self._progress.reach(receipt)
        return receipt

    async def wait_for_approval(self, approval_id: str, timeout: float = 300) -> bool:
        """Whether that call may now be tried again. False if it was declined, expired, or had no answer in time."""
        deadline = time.monotonic() + timeout
        while (status := (await self._connection.call("approval", id=approval_id))["status"]) == "waiting":
            if (left := deadline - time.monotonic()) <= 0:
                break
            await pause(min(left, _POLL_SECONDS))
        return bool(status == "approved")

    async def digest(self) -> str:
        """What binds this actor, for its system prompt."""
        if answer := await self._connection.read("digest", **self.client._caller()):
            self.client._last_digest = answer["digest"]
        return self.client._last_digest

    async def findings(self) -> list[Receipt]:
        """What has been found against this actor since it last asked."""
        after = str(self._progress.findings_read)
        if not (answer := await self._connection.read("findings", **self.client._caller(), after=after)):
            return []
        self._progress.findings_read = answer["sequence"]
        return cast(list[Receipt], answer["receipts"])

    async def pin(
        self, claim: str, scope: Sequence[str] = (), kind: str = "decision", *, locked: bool = False
    ) -> Receipt:
        """Record a commitment for the whole board: the human's, unless it is locked or the token is an agent's."""
        body = self.client._caller() | {"claim": claim, "scope": list(scope), "kind": kind, "locked": locked}
        return self.client._noted(await self._connection.call("pin", body, board=self.client.board))

    async def commitments(self) -> list[Commitment]:
        return cast(list[Commitment], (await self._connection.call("board", board=self.client.board))["commitments"])

    async def delegate(self, agent: str, brief: str, *, session: str | None = None) -> Self:
        """A client for a new delegate, bound by its brief and by all that binds this actor."""
        child = await self._child(agent, session)
        await child.hear(brief, "agent")
        return child

    async def hand_off(self, agent: str) -> Self:
        """A client for the agent that takes this conversation over, bound by all that binds this actor.

        The person's later words go to the conversation's first agent, so that they bind whoever has it next.
        """
        first = self._progress.first_agent or self.client.agent
        successor = await self._child(agent, self.client.session)
        successor._progress.first_agent = None if agent == first else first
        await successor.record()
        return successor

    async def _child(self, agent: str, session: str | None) -> Self:
        parent = self.client.last_receipt_id or (await self.record())["receipt_id"]
        child = type(self)(self.client.another(agent, session=session))
        child._progress.parent, child._progress.sequence = parent, self._progress.sequence
        return child

    async def _turn(self, content: dict[str, Any]) -> Receipt:
        return self.client._noted(await self._post(self.client, content))

    async def _turn_of_first_agent(self, content: dict[str, Any]) -> Receipt:
        first = self.client.another(self._progress.first_agent or "", session=self.client.session)
        return await self._post(first, content)

    async def _post(self, actor: Actor, content: dict[str, Any]) -> Receipt:
        """The turn has an id from the start, so that it can be sent again after a time-out."""
        turn = actor._caller() | content | {"turn_id": content.get("turn_id") or os.urandom(16).hex()}
        return await self._connection.post(turn, self._progress.reach)
