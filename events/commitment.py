"""A commitment, and the claims from which the detector makes one."""

from typing import Literal, NamedTuple, Self

from scorekeeper.events.effects import Effect
from scorekeeper.events.evidence import Report, left_out_if_empty
from scorekeeper.events.model import Frozen
from scorekeeper.events.policies import RuleOrigin
from scorekeeper.events.rules import Rule

MAX_QUOTE_CHARACTERS = 500

Kind = Literal["decision", "assertion", "promise", "assumption"]
Status = Literal["active", "conflicted", "refined", "superseded", "retracted"]
Speaker = Literal[
    "operator", "human", "instructions", "customer", "evidence", "brief", "agent", "document", "automatic"
]
"""`operator` speaks in policies and locked pins; `brief` is an agent speaking to its delegate; `document` is text
pasted or read, and not adopted."""
Standing = Literal["confirmed", "plain", "read", "noted"]
"""How sure a rule is: confirmed by a person, plainly ordered, read from words, or only noted."""
STANDINGS: tuple[Standing, ...] = ("noted", "read", "plain", "confirmed")
"""From the least sure. A call that breaks a noted rule passes, a read one is asked about, and the others refuse it."""
Reach = Literal["board", "lineage", "sessions"]
"""`sessions`: those that loaded the instruction file that it stands in, and their delegates."""
Duration = Literal["standing", "until_next_prompt", "until_request", "until_assent"]
"""`until_request`: until the next request for changes. `until_assent`: until a go-ahead."""


class Actor(NamedTuple):
    """One agent in one session."""

    agent: str
    session: str

    # An instruction file binds a session, and a session its actors, just as a delegator binds its delegates. So both
    # appear among an actor's holders, under the empty agent name that no real actor can have.
    @classmethod
    def of_file(cls, name: str) -> Self:
        return cls("", f"file {name}")

    @classmethod
    def of_session(cls, session: str) -> Self:
        return cls("", f"session {session}")


class Entitlement(Frozen):
    """What backs a commitment."""

    source: Speaker
    quote: str
    """Words that code has found in that source."""
    receipt_id: str
    document: str = ""
    """The instruction file, if the source is one."""
    line: str = ""
    """The id of the line in that file."""


class Settled(Frozen):
    """The last command that kept, confirmed or ended a commitment."""

    by: str
    """The token's name, or else the name that the caller gave."""
    at: str
    receipt_id: str


class Commitment(Frozen):
    id: str
    claim: str
    kind: Kind
    status: Status = "active"
    standing: Standing = "noted"
    doubt: str = ""
    """Why its standing is no higher, in words for the person who is asked."""
    scope: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    """The scope, normalised. With none, the commitment is shown to agents but never enforced."""
    agent: str
    session: str
    """With `agent`: the actor in whose turn it was made, and so the head of the lineage that it binds."""
    reach: Reach = "board"
    duration: Duration = "standing"
    paths: tuple[str, ...] = ()
    """The globs that its instruction file is limited to. Empty for the whole project."""
    entitlement: Entitlement
    line_number: int = 0
    """Where it stood in its instruction file when that was last read. 0 if unknown."""
    time: str
    receipt_id: str
    challenged: bool = False
    report: Report | None = left_out_if_empty(None)
    """For a challenged report: what to check again when more evidence comes."""
    policy: RuleOrigin | None = left_out_if_empty(None)
    """Set if it stands for a policy's rule. Only another version of that policy changes it."""
    inherited_from: str = left_out_if_empty("")
    """Set on a copy of what binds its actor's delegator: that delegator's board."""
    conflicts_with: tuple[str, ...] = ()
    """Set on the challenger alone, for the incumbent goes on binding."""
    excepts: tuple[str, ...] = ()
    """For a permission: the commitments that it is an exception to. A pinned one names none, and covers all."""
    supersedes: tuple[str, ...] = ()
    superseded_by: str | None = None
    ended_by: Speaker | None = None
    note: str = ""
    """Why it ended, or why it is challenged."""
    settled: Settled | None = left_out_if_empty(None)
    adopted_from: Speaker | None = left_out_if_empty(None)
    """Whose words these are, if it binds because a person kept it in a conflict."""

    @property
    def actor(self) -> Actor:
        return Actor(self.agent, self.session)

    @property
    def holder(self) -> Actor | None:
        """It binds this holder and all below it, or with None, the whole board."""
        if self.reach == "sessions":
            return Actor.of_file(self.entitlement.document)
        return self.actor if self.reach == "lineage" else None

    @property
    def enforced(self) -> bool:
        return self.binds and self.standing != "noted"

    @property
    def asks(self) -> bool:
        return self.binds and self.standing == "read"

    @property
    def is_asked_about(self) -> bool:
        """Whether an ask that names it still needs its answer."""
        return self.asks or (self.live and self.policy is not None)

    @property
    def live(self) -> bool:
        return self.status in ("active", "conflicted")

    @property
    def binds(self) -> bool:
        return self.live and not (self.conflicts_with or self.challenged or self.kind == "assumption")

    def is_own_word(self, agent: str, session: str) -> bool:
        """Whether that actor said it and it holds nobody to anything, so that the actor may take it back."""
        return self.actor == (agent, session) and self.entitlement.source in ("agent", "evidence") and not self.enforced


class Claim(Frozen):
    """Something said in one turn, read with no knowledge of the board.

    state:    lays down `rules`, announces `effects`, or just says something worth keeping.
    withdraw: takes back the commitments that hold `rules`, or an assertion about `topics`.
    permit:   allows what `rules` name, for `duration`.
    propose:  an agent's question. A "yes" adopts its rules: `permit` ones as an exception, others as a decision.
    assent, refuse: the answer to whatever that actor last proposed. An assent with `rules` is a go-ahead.
    request:  the prompt asks for changes, and so ends a limit on one question. With `rules`, also a wait to edit.
    """

    stance: Literal["state", "withdraw", "permit", "propose", "assent", "refuse", "request"] = "state"
    speaker: Speaker
    kind: Kind = "decision"
    standing: Standing = "read"
    doubt: str = ""
    text: str
    quote: str
    rules: tuple[Rule, ...] = ()
    effects: tuple[Effect, ...] = ()
    """What an agent says it will do, or has done."""
    topics: tuple[str, ...] = ()
    """What it is about, where no rule says so: the names in an assertion, say."""
    scope: tuple[str, ...] = ()
    """The tags of a pin. If it is empty, the tags are made from the rules and topics."""
    reach: Reach = "board"
    duration: Duration = "standing"
    revises: bool = False
    """Its words replace an earlier choice ("switch to", "instead of"), and do not just add one.

    Of a permission: it is given in spite of any check that must come first ("commit it anyway").
    """
    partial: bool = False
    """A choice for one purpose ("for the feed"), which leaves an earlier choice standing for the rest."""
    checkable: bool = False
    """A statement about code or a library, which is challenged if no tool call has shown what it names."""
    evidence: str = ""
    """A quote from this turn's tool output that backs it."""
    line: str = ""
    """The id of the instruction line that it stands in."""
    option: int = 0
    """Which of several options a proposal is, or an assent picks, from 1."""
    line_number: int = 0
    paths: tuple[str, ...] = ()
    replaces: str | None = None
    """The commitment that it is meant to take the place of."""
