"""What reading a history gives."""

from typing import NamedTuple

from scorekeeper.events.inputs import CarriedOver
from scorekeeper.events.turn import Turn


class Imported(NamedTuple):
    turn: Turn
    origin: str
    """The file and line."""
    calls: int
    """As the source counts them: a patch to three files is one call there, and three in the turn."""
    native: bool = False
    """It was written in our own format, where a known id with other content is a mistake.

    Other tools copy a message into a fork under a new session, so there a known id is always a repeat.
    """


class Carried(NamedTuple):
    """Commitments from a scorekeeper 0.4 board."""

    board: str
    turn_id: str
    body: CarriedOver
    origin: str


class Rejected(NamedTuple):
    """Input that could not be read, to be kept as a dead letter."""

    origin: str
    reason: str
    payload: str = ""


class Notice(NamedTuple):
    """Something that the user should hear of, though nothing is wrong."""

    origin: str
    message: str


Item = Imported | Carried | Rejected | Notice
