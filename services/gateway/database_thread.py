"""Runs database work on one thread. Requests pause on the event loop, so a waiting one holds up no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from weakref import WeakValueDictionary

from scorekeeper.services.app.steps import Result, Steps, advance


class DatabaseThread:
    """Each `queue`, usually a board's name, has one piece of work with the thread at a time, so queues take turns."""

    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._queues = WeakValueDictionary[object, asyncio.Lock]()

    async def call(self, work: Callable[..., Result], *arguments: Any, queue: object = None) -> Result:
        async with self._queues.setdefault(queue, asyncio.Lock()):
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def finish(self, steps: Steps[Result], queue: object = None) -> Result:
        while not isinstance(step := await self.call(lambda: advance(steps), queue=queue), tuple):
            await asyncio.sleep(step)
        return step[0]

    def close(self) -> None:
        self._thread.shutdown()
