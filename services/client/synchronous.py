"""One actor's handle on a board."""

import copy
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from scorekeeper.services.client.answers import Approval, Commitment, Decision, Receipt, ToolUse
from scorekeeper.services.client.finishing import FINISH_TOOL, objections
from scorekeeper.services.client.transport import open_transport

if TYPE_CHECKING:
    from scorekeeper.services.config.settings import Settings

Speaker = Literal["human", "instructions", "customer", "agent", "automatic"]


class Client:
    """What is not given here comes from the SCOREKEEPER_* variables, so a delegate's process needs no arguments."""

    def __init__(
        self,
        agent: str | None = None,
        *,
        board: str | None = None,
        session: str | None = None,
        cwd: str | Path | None = None,
        home: str | Path | None = None,
        url: str | None = None,
        token: str | None = None,
        kafka: str | None = None,
        settings: "Settings | None" = None,
    ) -> None:
        from scorekeeper.services.config.settings import Settings

        self.cwd = str(Path(cwd or ".").absolute())
        given = {"HOME": home, "URL": url or ("" if home or kafka else None), "TOKEN": token, "KAFKA": kafka}
        variables = {f"SCOREKEEPER_{name}": str(value) for name, value in given.items() if value is not None}
        self._settings = settings or Settings.load(Path(self.cwd), os.environ | variables)
        self.board = board or self._settings.board
        self.agent = agent or self._settings.get("AGENT") or "main"
        self.session = session or self._settings.get("SESSION") or os.urandom(6).hex()
        self.last_receipt_id: str | None = None
        self._parent = self._settings.get("PARENT_RECEIPT_ID")
        self._sequence = self._findings_read = 0
        self._was_sent_back = False
        self._transport, self._owns_transport = open_transport(self._settings), True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_transport:
            self._transport.close()

    def hear(self, text: str, speaker: Speaker = "human") -> Receipt:
        """Put a prompt on the board, before the agent acts on it."""
        self._was_sent_back = self._was_sent_back and speaker == "automatic"
        return self._turn({"prompt": {"from": speaker, "text": text}})

    def record(self, reply: str = "", tools: Sequence[ToolUse] = (), *, turn_id: str | None = None) -> Receipt:
        """Put a reply on the board, with the calls that ran."""
        return self._turn({"reply": reply, "tools": list(tools), "turn_id": turn_id})

    def finish(self, reply: str, tools: Sequence[ToolUse] = ()) -> str:
        """Record the agent's final reply. If this returns any text, give that to the model and let it go on.

        It does so for a contradicted or stale report or an unmet checklist, and at most once for each prompt.
        """
        receipt, answer = self.record(reply, tools), self.gate(FINISH_TOOL, {})
        text = objections(receipt, answer.decision, answer.reason)
        if text and (self._was_sent_back or not self._settings.sends_back):
            logging.getLogger("scorekeeper.client").warning("%s: %s", self.agent, text)
            return ""
        self._was_sent_back = self._was_sent_back or bool(text)
        return text

    def gate(self, tool: str, arguments: Mapping[str, Any]) -> Decision:
        """Ask about a call before running it. If it is denied, give the model the reason as the tool's error."""
        body = self._caller() | {"tool": {"name": tool, "input": dict(arguments)}, "min_sequence": self._sequence}
        answer = self._transport.call("gate", body, board=self.board)
        decision = Decision(answer["decision"], answer["reason"], answer["commitment_ids"])
        decision.approval_id = answer.get("approval_id")
        return decision

    def approvals(self) -> list[Approval]:
        """The calls on this board that wait for a person's answer."""
        return cast(list[Approval], self._transport.call("approvals", board=self.board)["approvals"])

    def approve(
        self, approval_id: str, approve: bool = True, *, rule: Literal["keep", "drop"] | None = None
    ) -> Receipt:
        """Pass on a person's answer to an ask. An agent's token cannot."""
        receipt: Receipt = self._transport.call("answer_ask", {"approve": approve, "rule": rule}, id=approval_id)
        if receipt["board"] == self.board:
            self._sequence = max(self._sequence, receipt["sequence"])
        return receipt

    def digest(self) -> str:
        """What binds this actor, for its system prompt."""
        return str(self._transport.call("digest", **self._caller())["digest"])

    def findings(self) -> list[Receipt]:
        """What has been found against this actor since it last asked."""
        answer = self._transport.call("findings", **self._caller(), after=str(self._findings_read))
        self._findings_read = answer["sequence"]
        return cast(list[Receipt], answer["receipts"])

    def pin(self, claim: str, scope: Sequence[str] = (), kind: str = "decision", *, locked: bool = False) -> Receipt:
        """Record a commitment for the whole board: the human's, unless it is locked or the token is an agent's."""
        body = self._caller() | {"claim": claim, "scope": list(scope), "kind": kind, "locked": locked}
        return self._noted(self._transport.call("pin", body, board=self.board))

    def commitments(self) -> list[Commitment]:
        return cast(list[Commitment], self._transport.call("board", board=self.board)["commitments"])

    def delegate(self, agent: str, brief: str, *, session: str | None = None) -> Self:
        """A client for a new delegate, bound by its brief and by all that binds this actor."""
        parent = self.last_receipt_id or self.record()["receipt_id"]
        child = self.another(agent, session=session)
        child._parent = parent
        child.hear(brief, "agent")
        return child

    def another(
        self, agent: str, *, session: str | None = None, board: str | None = None, cwd: str | Path | None = None
    ) -> Self:
        """A client for an unrelated actor, on this one's connection."""
        other = copy.copy(self)
        other.agent, other.session = agent, session or os.urandom(6).hex()
        other.board, other.cwd = board or self.board, str(Path(cwd or self.cwd).absolute())
        other.last_receipt_id = other._parent = None
        other._sequence, other._findings_read, other._owns_transport = 0, 0, False
        other._was_sent_back = False
        return other

    def environment(self) -> dict[str, str]:
        """The variables with which `Client()` in a subprocess is this actor. The token is not among them."""
        settings = self._settings
        values = {
            "HOME": str(settings.home),
            "URL": settings.url,
            "KAFKA": settings.kafka,
            "BOARD": self.board,
            "AGENT": self.agent,
            "SESSION": self.session,
            "PARENT_RECEIPT_ID": self._parent,
        }
        return {f"SCOREKEEPER_{name}": value or "" for name, value in values.items()}

    def _caller(self) -> dict[str, Any]:
        parent = {"parent_receipt_id": self._parent} if self._parent else {}
        return {"board": self.board, "agent": self.agent, "session": self.session, "cwd": self.cwd, **parent}

    def _turn(self, content: dict[str, Any]) -> Receipt:
        return self._noted(self._transport.call("post_turns", self._caller() | content, wait="true")["receipts"][0])

    def _noted(self, receipt: Receipt) -> Receipt:
        self.last_receipt_id, self._parent = receipt["receipt_id"], None
        self._sequence = max(self._sequence, receipt["sequence"])
        return receipt
