"""Everything that can enter a board. It all goes through `turns`, so a board has one order."""

from typing import Annotated, Literal

from pydantic import Field

from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Claim, Commitment, Kind
from scorekeeper.events.credentials import IssueToken, RevokeToken
from scorekeeper.events.effects import Effect
from scorekeeper.events.evidence import left_out_if_empty
from scorekeeper.events.model import Frozen
from scorekeeper.events.passes import Pass
from scorekeeper.events.policies import Policy, PolicyVersion
from scorekeeper.events.turn import Prompt, ToolCall

PinReach = Literal["board", "lineage"]
Sentence = Annotated[str, Field(max_length=MAX_QUOTE_CHARACTERS)]


class Exchange(Frozen):
    """A turn's content, after the door has redacted and capped it."""

    type: Literal["turn"] = "turn"
    prompt: Prompt | None = None
    reply: str = ""
    tools: tuple[ToolCall, ...] = ()


class Pin(Frozen):
    """A commitment supplied ready-made. It is the human's unless an agent's credential sent it."""

    type: Literal["pin"] = "pin"
    claim: Annotated[Sentence, Field(pattern=r"\S")]
    kind: Kind = "decision"
    scope: tuple[Sentence, ...] = Field(default=(), max_length=64)
    reach: PinReach = "board"
    replaces: Sentence | None = None
    locked: bool = Field(default=False, exclude_if=lambda locked: not locked)
    """It is the operator's, and nothing said in a conversation changes it."""


class Retract(Frozen):
    type: Literal["retract"] = "retract"
    commitment_id: Sentence
    reason: Sentence = ""


class Resolve(Frozen):
    """Settles a conflict in favour of one side."""

    type: Literal["resolve"] = "resolve"
    keep: Sentence
    reason: Sentence = ""
    once: bool = left_out_if_empty(False)
    """Accept a rival choice as one act, so that it replaces nothing."""


class Challenge(Frozen):
    type: Literal["challenge"] = "challenge"
    commitment_id: Sentence
    reason: Sentence = ""


class GateFinding(Frozen):
    """The gate denied a call, or warned about it."""

    type: Literal["gate"] = "gate"
    decision: Literal["deny", "warn"]
    tool: str
    reason: str
    commitment_ids: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    """The effects that broke a rule."""
    approval: Approval | None = None
    """Set if the denial is an ask."""
    call_key: str = Field(default="", max_length=64, exclude_if=lambda key: not key)
    """Set if a policy stopped the call, so that a record of it as failed is not held against it again."""
    arguments: str = left_out_if_empty("")
    """As JSON with long texts cut. For the shell and files they are kept only with `call_key`, for a rehearsal."""


class Confirm(Frozen):
    """A person vouches for a rule that was read from words, so that it refuses and no longer asks."""

    type: Literal["confirm"] = "confirm"
    commitment_id: Sentence
    reason: Sentence = ""


class AnswerAsk(Frozen):
    type: Literal["answer"] = "answer"
    approval_id: Sentence
    approve: bool
    """Whether that call may run, once."""
    rule: Literal["keep", "drop"] | None = None
    """What becomes of the rules that it was asked about."""
    ran: bool = False
    """The call has already run on this answer."""
    reason: Sentence = ""


class GrantPass(Frozen):
    """The gate asks to use up an approval, a yes or a share of a budget. The first to ask in the log may."""

    type: Literal["use"] = "use"
    passing: Pass


class SettlePass(Frozen):
    """A share comes back, or a call ran without one."""

    type: Literal["settle"] = "settle"
    passing: Pass


class ApplyPolicy(Frozen):
    type: Literal["policy"] = "policy"
    policy: Policy


class AdoptPolicy(Frozen):
    """From here on, this version is the one that this board's turns are held to."""

    type: Literal["adopt"] = "adopt"
    version: PolicyVersion


class Judgment(Frozen):
    """A model's view of a new commitment beside an older one on the same subject."""

    new_id: str
    """A commitment's id, or the quote of a claim in the same answer."""
    old_id: str
    subject: str
    """A word that both must hold, or the judgment is void."""
    relation: Literal["compatible", "incompatible", "refines", "unclear"]
    reason: Sentence = ""


class ModelAnswer(Frozen):
    """A model's reading of the turn that this entry names as its parent. Its quotes are already checked."""

    type: Literal["model"] = "model"
    model: str
    source: str = ""
    """The instruction file, if that is what it read."""
    claims: tuple[Claim, ...] = ()
    misread: tuple[str, ...] = ()
    """Commitments from that turn that it thinks the rules got wrong."""
    judgments: tuple[Judgment, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0


class KeyRotation(Frozen):
    """Its receipt is the last on this board that the old key signs, and so vouches for the new one."""

    type: Literal["rotation"] = "rotation"
    public_key: str
    """The 32 bytes of the new Ed25519 key, in hex."""


class CarriedOver(Frozen):
    """Commitments from another tool's board, with their statuses and links as they stood there."""

    type: Literal["carried"] = "carried"
    commitments: tuple[Commitment, ...]


class Inherit(Frozen):
    """Changes in what binds a delegator on another board, as copies that bind its delegate here."""

    type: Literal["inherit"] = "inherit"
    commitments: tuple[Commitment, ...] = ()
    ended: tuple[str, ...] = ()


class Erase(Frozen):
    """Its receipt takes the place of all that its board held before it, and the chain goes on from there."""

    type: Literal["erase"] = "erase"
    reason: Sentence = ""
    if_sequence: int | None = None
    """Only if the board still ends at this sequence."""


class Hold(Frozen):
    """A board that is on hold cannot be erased."""

    type: Literal["hold", "release"] = "hold"
    reason: Sentence = ""


Command = (
    Retract
    | Resolve
    | Challenge
    | Confirm
    | AnswerAsk
    | GrantPass
    | SettlePass
    | ApplyPolicy
    | AdoptPolicy
    | GateFinding
    | ModelAnswer
    | KeyRotation
    | CarriedOver
    | Inherit
    | IssueToken
    | RevokeToken
    | Erase
    | Hold
)
"""Inputs that need no reading: the extractor hands them to the detector as they are."""

Body = Exchange | Pin | Command
BodyType = Literal[
    "turn", "pin", "retract", "resolve", "challenge", "confirm", "answer", "use", "gate", "model", "rotation",
    "carried", "settle", "policy", "adopt", "inherit", "token", "revoke", "erase", "hold", "release",
]  # fmt: skip
