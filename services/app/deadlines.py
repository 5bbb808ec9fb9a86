"""Keeps a slow database from holding the gate past the deadline of any call that it is judging."""

import math
import time

from scorekeeper.projections.storage import Cache
from scorekeeper.services.app.steps import Result, Steps, advance

_LEAST_SECONDS = 0.25
"""For a call that is late only because it queued."""


class Deadlines:
    """The calls share one thread, so each step must end by the earliest of their deadlines."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._open: list[float] = []

    def within(self, steps: Steps[Result], deadline: float) -> Steps[Result]:
        self._open.append(deadline)
        try:
            while True:
                now = time.monotonic()
                earliest = min((each for each in self._open if each > now), default=now)
                self._cache.answer_by(max(earliest, now + _LEAST_SECONDS))
                if isinstance(step := advance(steps), tuple):
                    return step[0]
                yield step
        finally:
            self._open.remove(deadline)
            self._cache.answer_by(math.inf)
            steps.close()
