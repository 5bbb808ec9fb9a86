"""The receipts that hold findings, on every board."""

from collections.abc import Iterator
from heapq import merge

from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import Receipt
from scorekeeper.projections.read_models import ReadModels


class Findings:
    """A call that broke a budget only together with other boards' calls is found on the board of budgets.

    Here that ruling is put back with the turn that recorded the call.
    """

    def __init__(self, views: ReadModels) -> None:
        self._history = history = views.history
        self._overspent: dict[str, list[Receipt]] = {}
        for settled in history.with_findings(BUDGET_BOARD):
            for turn, ruling in history.findings_in(settled):
                if turn.board != BUDGET_BOARD:
                    self._overspent.setdefault(turn.board, []).append(turn.model_copy(update={"rulings": (ruling,)}))

    def of_board(self, name: str) -> Iterator[Receipt]:
        """In order. A turn may come twice, with other rulings."""
        return merge(self._history.with_findings(name), self._overspent.get(name, ()), key=lambda each: each.sequence)
