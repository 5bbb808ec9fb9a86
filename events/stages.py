"""The four events, one for each topic: turns, claims, rulings, receipts.

Entry --extractor--> Reading --detector--> Verdict --notary--> Receipt
"""

from enum import StrEnum
from typing import Annotated, Any, Final, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from scorekeeper.events.actions import Action, Call
from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor, Claim, Commitment
from scorekeeper.events.credentials import TokenChange, is_token_name
from scorekeeper.events.evidence import Consent, Fact, Report, left_out_if_empty
from scorekeeper.events.ids import derive
from scorekeeper.events.inputs import Body, BodyType, Command
from scorekeeper.events.model import Frozen
from scorekeeper.events.passes import Pass
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.proof.chain import Seal
from scorekeeper.events.turn import Link, PromptSource

VERSION: Final = 2

Role = Literal["agent", "approver", "harness", "operator"]
"""The role of the credential that an input came with. Only a harness or an operator may say that a human spoke."""
Agreement = Literal["yes", "okay"]
"""`okay` is a yes only in answer to a question."""


class Op(StrEnum):
    ASSERT = "ASSERT"
    SUPPORT = "SUPPORT"
    REFINE = "REFINE"
    SUPERSEDE = "SUPERSEDE"
    BRANCH_CONFLICT = "BRANCH-CONFLICT"
    CHALLENGE = "CHALLENGE"
    RETRACT = "RETRACT"
    COEXIST = "COEXIST"
    DENY = "DENY"
    WARN = "WARN"
    APPROVE = "APPROVE"
    DECLINE = "DECLINE"


FINDINGS = frozenset({Op.BRANCH_CONFLICT, Op.CHALLENGE, Op.DENY, Op.WARN})
"""The rulings that count against an agent."""


class Header(Frozen):
    """What the door stamps on an input. It travels unchanged to the receipt, but for the parent's default."""

    version: Literal[1, 2] = VERSION
    """The version that the event was written in. An older one is upgraded when it is read."""
    type: BodyType
    board: str
    turn_id: str
    receipt_id: str
    agent: str
    session: str
    role: Role
    credential: str = ""
    """A token's name, or another name from `credentials.py`. Empty only in version 1."""
    time: str
    recorded_at: str
    parent_receipt_id: str | None = None
    link: Link | None = None
    traceparent: str = ""
    input_hash: str
    """Of what the caller sent, once redacted, and without the stamps: equal for a repeat."""

    @property
    def actor(self) -> Actor:
        return Actor(self.agent, self.session)

    @property
    def by(self) -> str:
        """Who gave a command: the token's name or, with no named token, the name that the caller gave."""
        return self.credential if is_token_name(self.credential) else self.agent

    @property
    def is_backdated(self) -> bool:
        """Whether it counts as earlier than its recording. An agent's own clock never counts."""
        return self.role != "agent" and self.time < self.recorded_at

    @property
    def effective_time(self) -> str:
        """When it counts as having happened: never later than it was recorded."""
        return self.time if self.is_backdated else self.recorded_at

    def repeats(self, stored_hash: str) -> bool:
        return stored_hash == self.input_hash

    def header(self) -> dict[str, Any]:
        """These fields, to start the next stage's event with."""
        return {name: self.__dict__[name] for name in Header.__pydantic_fields__} | {"version": VERSION}


class Entry(Header):
    cwd: str = ""
    root: str = ""
    body: Annotated[Body, Field(discriminator="type")]
    former_hashes: SkipJsonSchema[tuple[str, ...]] = Field(default=(), exclude=True)
    """Its hashes from when less was redacted. They are never stored, as a guess could be checked against them."""

    def repeats(self, stored_hash: str) -> bool:
        return stored_hash == self.input_hash or stored_hash in self.former_hashes


REMOVED = "-"
"""Among edited lines: it stands before the id of a line that was taken out."""
EDITED = "edited"
"""Among edited lines: an instruction file was changed in a way that does not show which lines went."""
ACCOUNTED_FOR = "accounted for"
"""Among edited lines: the file has since been read, and the lines that went are listed."""
ALL_LINES = "all lines"
"""Among edited lines: the agent imported the file or rewrote it, so all that is new in it is the agent's."""


def in_file(path: str, mark: str) -> str:
    """One of the edited lines or the marks above, for that file alone."""
    return f"{derive(path, length=8)}:{mark}"


class Document(Frozen):
    """A whole version of an instruction file."""

    name: str
    lines: tuple[str, ...]
    """Line ids."""
    is_file: bool = False
    """False for a system prompt, which has no name but the one that we derive."""
    whole: bool = True
    """False if it was cut, so that a missing line may not have been removed."""


class Reading(Header):
    rules_version: str
    root: str = ""
    prompt_from: PromptSource | None = None
    excerpt: str = ""
    """The turn's first words."""
    agreement: Agreement | None = left_out_if_empty(None)
    """Set if a person's prompt agrees."""
    replied: bool = False
    asks: bool = left_out_if_empty(False)
    """The reply asks something."""
    claims: tuple[Claim, ...] = ()
    """The prompt's, then the reply's."""
    mentions: tuple[str, ...] | None = ()
    """The topics of a human's prompt or of a brief. None if it was too long or in another language."""
    calls: tuple[Action, ...] = ()
    facts: tuple[Fact, ...] = ()
    """Those that come from the prompt or the reply, and not from a call."""
    reports: tuple[Report, ...] = ()
    names: str = ""
    """The names in its tool calls, as `events/names.py` packs them."""
    consents: tuple[Consent, ...] = ()
    document: Document | None = None
    edited_lines: tuple[str, ...] = ()
    """Ids of the lines that the agent put into an instruction file or took out, or EDITED."""
    command: Annotated[Command, Field(discriminator="type")] | None = None
    problem: str = ""


class Ruling(Frozen):
    op: Op
    commitment_id: str | None = None
    claim: str = ""
    against: tuple[str, ...] = ()
    """The commitments that it supersedes, refines, conflicts or coexists with, or is denied by."""
    reason: str = ""
    quote: str = ""
    """The words, command or file in this turn that gave rise to it."""
    approval_id: str | None = None
    """Set on a DENY that is an ask, and on its answer."""
    calls: tuple[int, ...] = Field(default=(), exclude_if=lambda calls: not calls)
    """For a BRANCH-CONFLICT: the index of each of the turn's calls that broke the rule."""


class Memory(Frozen):
    """What the detector carries from one of an actor's turns to the next."""

    proposals: tuple[Claim, ...] = ()
    """Questions put to the human and not yet answered."""
    checks: tuple[str, ...] = ()
    """Version 1 only. The project now keeps them, for all its actors."""
    refusals: dict[str, int] = Field(default_factory=dict)
    """For each rule, the calls that it has stopped since the human last spoke to the actor."""
    looked: bool = False
    """It has used a tool since its last prompt, so what it now says may rest on that."""
    consents: tuple[Consent, ...] = ()
    """Those in the human's latest prompt."""
    spoke: Literal["reply", "question"] | None = left_out_if_empty(None)
    """What it has said since a person last spoke to it."""
    yes: str = left_out_if_empty("")
    """The receipt of a person's last word to it, if that was a yes."""


class Project(Frozen):
    """What the detector knows of one project folder, whichever actors work in it."""

    root: str
    checks: tuple[str, ...] = ()
    """Checks and commands that have run without failing since the last edit."""


class Verdict(Header):
    sequence: int
    """From 1, for each board."""
    rules_version: str
    prompt_from: PromptSource | None = None
    excerpt: str = ""
    rulings: tuple[Ruling, ...] = ()
    commitments: tuple[Commitment, ...] = ()
    """Each one that was made or changed, whole. A fold only stores them, so it never depends on the rules."""
    root: str = ""
    """The project folder that its facts are about."""
    calls: tuple[Call, ...] = ()
    facts: tuple[Fact, ...] = ()
    """Those that come from the prompt or the reply, and not from a call."""
    reports: tuple[Report, ...] = ()
    """The reply's reports, each with its status."""
    names: str = ""
    """The names in its tool calls that the actor had not met before, as `events/names.py` packs them."""
    relied_on: tuple[str, ...] = ()
    """The receipts whose reports or results this turn's reports rest on."""
    memory: Memory | None = None
    """The actor's memory, if it changed."""
    project: Project | None = None
    """Likewise."""
    approvals: tuple[Approval, ...] = ()
    """Each one that was made or changed, whole."""
    passes: tuple[Pass, ...] = left_out_if_empty(())
    """Likewise."""
    policy: PolicyVersion | None = left_out_if_empty(None)
    """The version that takes effect on this board."""
    loaded: str = ""
    """The instruction file that the actor's session loaded."""
    edited_lines: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """Written, removed, or kept from being written."""
    unknown: tuple[str, ...] = ()
    """Calls that ran and were not understood."""
    next_key: str | None = None
    token_change: TokenChange | None = left_out_if_empty(None)
    problem: str = ""
    """Why the input could not be read or carried out."""

    @property
    def erases(self) -> bool:
        return self.type == "erase" and not self.problem


class Erased(Frozen):
    """The receipts that an erasure removed, as the notary signed them: all of its board's, up to its own."""

    size: int
    root: str
    """Of their Merkle tree, in base64, as in a checkpoint of that size."""
    peaks: tuple[str, ...]
    """The roots of that tree's complete subtrees, from which later checkpoints and proofs go on."""


class Receipt(Verdict):
    erased: Erased | None = left_out_if_empty(None)
    previous_hash: str | None
    key_id: str
    signature: str

    @property
    def seal(self) -> Seal:
        return Seal.of(self.__dict__)
