"""What reading a history gives."""

from typing import NamedTuple

from scorekeeper.events.ids import turn_key
from scorekeeper.events.inputs import CarriedOver
from scorekeeper.events.json_values import dumped
from scorekeeper.events.turn import ToolCall, Turn

CARRIED_AGENT = "scorekeeper-0.4"


class Imported(NamedTuple):
    turn: Turn
    origin: str
    """The file and line."""
    calls: int
    """As the source counts them: a patch to three files is one call there, and three in the turn."""
    native: bool = False
    """It was written in our own format, where a known id with other content is a mistake.

    Other tools copy a message into a fork under a new session, so there a known id with other content is only noted.
    """
    call_origins: tuple[str, ...] = ()
    """The file and line of each of the turn's calls, where they have lines of their own."""
    renamed: tuple[tuple[int, ToolCall], ...] = ()
    """Each call that became one call of Claude Code's: its index, and the call as it was made."""
    credential: str = ""
    """Set if it came through a gateway."""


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


def as_customers(item: Item) -> Item:
    """For the history of a deployed agent, whose users are not its operators."""
    if not (isinstance(item, Imported) and item.turn.prompt and item.turn.prompt.speaker == "human"):
        return item
    prompt = item.turn.prompt.model_copy(update={"speaker": "customer"})
    return item._replace(turn=item.turn.model_copy(update={"prompt": prompt}))


def identified(turn: Turn, position: str) -> Turn:
    """With no id of its own, it gets one from its content and place, so that reading it twice adds nothing."""
    if turn.turn_id is not None:
        return turn
    content = dumped(turn.model_dump(exclude={"board"}, exclude_defaults=True))
    return turn.model_copy(update={"turn_id": turn_key(position, content)})
