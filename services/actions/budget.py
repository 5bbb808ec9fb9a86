"""Bounds the work spent on one input. Work is counted, never timed, so a replay stops at the same point."""

from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

_CHARACTERS_SCANNED_IN_A_STEP = 4
_CHARACTERS_COPIED_IN_A_STEP = 64


class OverBudget(Exception):
    """Raised in place of doing work that the budget cannot pay for."""


class Budget:
    """A number of steps. Each kind of work is priced so that a step is about a microsecond at worst."""

    def __init__(self, steps: int) -> None:
        self.left = steps
        self.skipped: dict[str, None] = {}
        """What any limit left unread, in order. Whoever made the budget must report it."""

    def skip(self, what: str) -> None:
        self.skipped[what] = None

    @contextmanager
    def attempt(self, what: str, reserve: int = 0) -> Iterator[None]:
        """Run a block until only `reserve` steps are left. If that stops it, `what` is noted as skipped."""
        self.left -= reserve
        try:
            yield
        except OverBudget:
            self.skip(what)
        finally:
            self.left += reserve

    def spend(self, steps: int) -> None:
        if steps > self.left:
            raise OverBudget
        self.left -= steps

    def scan(self, text: Sized) -> None:
        """Pay for matching or splitting a text."""
        self.spend(len(text) // _CHARACTERS_SCANNED_IN_A_STEP)

    def copy(self, characters: int) -> None:
        """Pay for copying a text, or for searching it for a literal."""
        self.spend(characters // _CHARACTERS_COPIED_IN_A_STEP)

    def each(self, items: Iterable[Item], steps: int) -> Iterator[Item]:
        """The items, paying for each as it is taken."""
        for item in items:
            self.spend(steps)
            yield item
