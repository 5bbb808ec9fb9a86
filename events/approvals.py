"""A call that is stopped until a person answers."""

from typing import Any, Literal

from pydantic import Field

from scorekeeper.events.commitment import Actor
from scorekeeper.events.model import Frozen
from scorekeeper.events.policies import Approver

ApprovalStatus = Literal["waiting", "approved", "declined", "used", "done"]
"""waiting -> declined, or waiting -> approved -> used (the gate let the call pass) -> done (the call was recorded)."""


class Approval(Frozen):
    id: str
    status: ApprovalStatus = "waiting"
    board: str
    agent: str
    session: str
    call_key: str
    """Stands for the actor, the tool and its arguments. The approval covers no other call."""
    tool: str
    summary: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    """With long texts cut."""
    reason: str
    """What the call breaks, who said so, and why that is a question and not a refusal."""
    commitment_ids: tuple[str, ...]
    approver: Approver = "user"
    """With `operator`, the person in the conversation cannot answer it."""
    asked_at: str
    expires_at: str
    receipt_id: str = ""
    """Of the first ask."""
    answered_by: str = ""
    answered_in: int = 0
    """The sequence of the answer's receipt."""

    @property
    def actor(self) -> Actor:
        return Actor(self.agent, self.session)
