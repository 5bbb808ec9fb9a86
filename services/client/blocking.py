"""The client's logic is written once, as coroutines. Code with no event loop runs them through here."""

import time
from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from typing import Any, TypeVar, cast

Result = TypeVar("Result")

IS_BLOCKING = ContextVar("is_blocking", default=False)
"""While it is set, the client blocks where it would have suspended."""


def blocking(work: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine that awaits only the client. Unlike `asyncio.run`, this also works inside a running loop."""
    before = IS_BLOCKING.set(True)
    try:
        work.send(None)
    except StopIteration as end:
        return cast(Result, end.value)
    finally:
        IS_BLOCKING.reset(before)
    work.close()
    raise RuntimeError("a blocking call awaited something that needs an event loop")


def as_coroutine(function: Callable[[Any], Result]) -> Callable[[Any], Coroutine[Any, Any, Result]]:
    """A caller's own blocking function, for `blocking` work to await. Any event loop that it starts works as usual."""

    async def call(argument: Any) -> Result:
        before = IS_BLOCKING.set(False)
        try:
            return function(argument)
        finally:
            IS_BLOCKING.reset(before)

    return call


async def pause(seconds: float) -> None:
    if IS_BLOCKING.get():
        time.sleep(seconds)
    else:
        import asyncio

        await asyncio.sleep(seconds)
