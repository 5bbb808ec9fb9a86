"""The mark on a board whose verdicts the notary had to pass over, for want of its key for instance.

The notary moves on, so its offsets show nothing. The mark is a dead letter, which outlasts the notary's restart, and
which gateways and the operator both see.
"""

from scorekeeper.events import ids
from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.log.interface import DeadLetter, Log
from scorekeeper.services import door


class Unsigned(ScorekeeperError):
    """The verdict stays in its topic, and the notary comes back for it."""

    def __init__(self, board: str, cause: str) -> None:
        super().__init__(f"the notary cannot sign for board {board!r}: {cause}")
        self.board = board

    def as_letter(self) -> DeadLetter:
        letter = door.dead_letter("the notary", str(self), b"", "agent", self.board)
        return letter.model_copy(update={"id": letter_id(self.board)})


def letter_id(board: str) -> str:
    return "d-" + ids.derive("unsigned", board, length=12)


def unsigned_boards(log: Log) -> dict[str, str]:
    """Each with the reason."""
    return {each.board: each.reason for each in log.dead_letters() if each.board and each.id == letter_id(each.board)}
