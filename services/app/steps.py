"""Work that pauses for the log. A server does other work during each pause, and a command just blocks."""

import time
from collections.abc import Callable, Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[float, None, Result]
"""It yields the seconds to pause for."""

_FIRST_PAUSE_SECONDS = 0.001
_LONGEST_PAUSE_SECONDS = 0.05


def until(test: Callable[[], object], deadline: float) -> Steps[bool]:
    """Whether the test came to hold before that moment of `time.monotonic`."""
    pause = _FIRST_PAUSE_SECONDS
    while not test():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        yield min(pause := min(pause * 1.2, _LONGEST_PAUSE_SECONDS), left)
    return True


def advance(steps: Steps[Result]) -> float | tuple[Result]:
    """The next pause, or else the result."""
    try:
        return next(steps)
    except StopIteration as end:
        return (end.value,)


def finish(steps: Steps[Result]) -> Result:
    while not isinstance(step := advance(steps), tuple):
        time.sleep(step)
    return step[0]
