"""Whether a charge fits in what is left of its budget.

The board of budgets counts every board's calls, and decides. Each other board counts its own calls in the same way,
so that a recorded call that went over the limit there is a conflict in its own receipt.
"""

from decimal import Decimal

from scorekeeper.events.passes import UNIT, Charge, Pass
from scorekeeper.events.times import later_by
from scorekeeper.projections.board import Board

_END_OF_TIME = "9999"


class Ledger:
    """A board's passes, with the changes of the input that is being judged."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self.changed: dict[str, Pass] = {}
        self._added: dict[str, list[tuple[str, int]]] = {}

    def get(self, pass_id: str) -> Pass | None:
        return self.changed.get(pass_id) or self._board.get_pass(pass_id)

    def put(self, new: Pass) -> None:
        old, self.changed[new.id] = self.get(new.id), new
        if sign := new.counts - bool(old and old.counts):
            for charge in new.charges:
                self._added.setdefault(charge.count, []).append((new.time, sign * int(charge.amount)))

    def excess(self, charge: Charge, time: str, *, has_run: bool = False) -> str | None:
        """In words that follow "the call", if it does not fit.

        Shares that are dated after a call count against it too, as gateways' clocks differ, unless it has run.
        """
        period = (later_by(time, -charge.seconds), time if has_run else _END_OF_TIME) if charge.seconds else None
        added = (each for at, each in self._added.get(charge.count, ()) if not period or period[0] < at <= period[1])
        left = max(int(charge.limit) - self._board.spent(charge.count, period) - sum(added), 0)
        if int(charge.amount) <= left:
            return None
        return f"takes {_shown(charge.amount)} from a budget of {_shown(charge.limit)} that has {_shown(left)} left"


def _shown(millionths: str | int) -> str:
    return f"{(Decimal(millionths) / UNIT).normalize():,f}"
