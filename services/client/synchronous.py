"""The client for code with no event loop."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

from scorekeeper.services.client.actor import Actor
from scorekeeper.services.client.answers import Approval, Commitment, Decision, Receipt, Speaker, ToolUse
from scorekeeper.services.client.blocking import blocking
from scorekeeper.services.client.calls import Calls


class Client(Actor):
    """One actor's handle on a board. `Calls` says what each method does."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        blocking(Calls(self).close())

    def hear(
        self, text: str, speaker: Speaker = "human", *, source: str | None = None, turn_id: str | None = None
    ) -> Receipt:
        return blocking(Calls(self).hear(text, speaker, source=source, turn_id=turn_id))

    def record(self, reply: str = "", tools: Sequence[ToolUse] = (), *, turn_id: str | None = None) -> Receipt:
        return blocking(Calls(self).record(reply, tools, turn_id=turn_id))

    def finish(self, reply: str, tools: Sequence[ToolUse] = ()) -> str:
        return blocking(Calls(self).finish(reply, tools))

    def gate(
        self, tool: str, arguments: Mapping[str, Any], *, annotations: Mapping[str, Any] | None = None
    ) -> Decision:
        return blocking(Calls(self).gate(tool, arguments, annotations=annotations))

    def approvals(self) -> list[Approval]:
        return blocking(Calls(self).approvals())

    def approve(
        self, approval_id: str, approve: bool = True, *, rule: Literal["keep", "drop"] | None = None
    ) -> Receipt:
        return blocking(Calls(self).approve(approval_id, approve, rule=rule))

    def wait_for_approval(self, approval_id: str, timeout: float = 300) -> bool:
        return blocking(Calls(self).wait_for_approval(approval_id, timeout))

    def digest(self) -> str:
        return blocking(Calls(self).digest())

    def findings(self) -> list[Receipt]:
        return blocking(Calls(self).findings())

    def pin(self, claim: str, scope: Sequence[str] = (), kind: str = "decision", *, locked: bool = False) -> Receipt:
        return blocking(Calls(self).pin(claim, scope, kind, locked=locked))

    def commitments(self) -> list[Commitment]:
        return blocking(Calls(self).commitments())

    def delegate(self, agent: str, brief: str, *, session: str | None = None) -> Self:
        return blocking(Calls(self).delegate(agent, brief, session=session)).client

    def hand_off(self, agent: str) -> Self:
        return blocking(Calls(self).hand_off(agent)).client
