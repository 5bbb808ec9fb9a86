"""Runs database work on one thread. Requests pause on the event loop, so a waiting one holds up no other."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from scorekeeper.services.app.steps import Result, Steps, advance


class DatabaseThread:
    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)

    async def call(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def finish(self, steps: Steps[Result]) -> Result:
        while not isinstance(step := await self.call(lambda: advance(steps)), tuple):
            await asyncio.sleep(step)
        return step[0]

    def close(self) -> None:
        self._thread.shutdown()
