"""For each board, how many of the inputs that this process stored have no receipt yet."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.stages import Entry
from scorekeeper.services.app.steps import Steps
from scorekeeper.services.runtime.interface import Runtime

MAX_UNSIGNED = 200
"""A board with more inputs than this on their way waits before it adds to them."""
_LONGEST_WAIT_SECONDS = 10.0
_STUCK_SECONDS = 2.0
_PAUSE_SECONDS = 0.02
_FEWEST_TO_RECOUNT = 1000


class Backlog:
    """It counts whole writes, and looks at the read models only when it must, so it costs a write next to nothing."""

    def __init__(self, runtime: Runtime, *, is_embedded: bool) -> None:
        self._runtime, self._is_embedded = runtime, is_embedded
        self._stuck_at: dict[str, int] = {}
        """The sequence at which a board was last waited for in vain."""
        self._writes: dict[str, list[tuple[str, int, str]]] = {}
        """Oldest first, each with its last input's receipt id, the board's total before it, and that input's stamp."""
        self._totals = Counter[str]()
        self._until_recount = _FEWEST_TO_RECOUNT

    def add(self, entries: Sequence[Entry]) -> None:
        last = {each.board: each for each in entries}
        for board, entry in last.items():
            self._writes.setdefault(board, []).append((entry.receipt_id, self._totals[board], entry.recorded_at))
        self._totals.update(each.board for each in entries)
        self._until_recount -= len(last)
        if self._until_recount <= 0:
            for board in list(self._writes):
                self._forget_signed(board)
            self._until_recount = max(len(self._writes), _FEWEST_TO_RECOUNT)

    def exceeds(self, board: str, most: int) -> bool:
        if self._count(board) > most:
            self._forget_signed(board)
        return self._count(board) > most

    def wait_for_room(self, boards: Iterable[str]) -> Steps[None]:
        """A flood waits here, and not in the log, where other boards would queue behind it."""
        deadline = time.monotonic() + _LONGEST_WAIT_SECONDS
        with suppress(Unavailable):
            for board in boards:
                yield from self._wait_while_moving(board, deadline)

    def _wait_while_moving(self, board: str, deadline: float) -> Steps[None]:
        """In an outage, writes go on at full speed."""
        sequence, moved_at = -1, 0.0
        while self.exceeds(board, MAX_UNSIGNED) and time.monotonic() < deadline:
            is_working = self._runtime.advance(board)
            if (head := self._runtime.views.head(board).sequence) != sequence:
                sequence, moved_at = head, time.monotonic()
            elif not is_working and time.monotonic() - moved_at > _STUCK_SECONDS:
                self._stuck_at[board] = sequence
            if not is_working and (self._is_embedded or self._stuck_at.get(board) == sequence):
                return
            yield 0 if is_working else _PAUSE_SECONDS

    def _count(self, board: str) -> int:
        return self._totals[board] - self._writes[board][0][1] if board in self._writes else 0

    def _forget_signed(self, name: str) -> None:
        """A board's inputs are signed in order."""
        writes = self._writes[name]
        with suppress(Unavailable):  # A write must not depend on the read models.
            board, erased_at = self._runtime.views.board(name), self._runtime.views.erasures.latest(name).recorded_at
            del writes[: bisect_left(writes, True, key=lambda write: write[2] > erased_at and not board.turn(write[0]))]
        if not writes:
            del self._writes[name], self._totals[name]
            self._stuck_at.pop(name, None)
