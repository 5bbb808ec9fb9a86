"""The one thread that uses the gateway's service. Requests take turns at it, and wait for the log off it."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.services.app.ingest import Ingestion
from scorekeeper.services.app.service import BoardService, Steps, Wait
from scorekeeper.services.config.metrics import BoardMetrics
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gateway.spool import SpanSpool

Result = TypeVar("Result")

STALLED_SECONDS = 120
_POLL_SECONDS = 0.005
_ROUND_SECONDS = 0.2
_SLOW_ROUND_SECONDS = 2.0

log = logging.getLogger("scorekeeper.gateway")


class DatabaseThread:
    def __init__(self, settings: Settings) -> None:
        self._thread = ThreadPoolExecutor(1, "service")
        self.service = BoardService(settings)
        self.spool = SpanSpool(settings.home / "spans.db")
        self.metrics = BoardMetrics(self.service)
        self.trouble: str | None = "it is still catching up with the log"
        self.backlog = 0
        self._progress = self._slow_round = time.monotonic() - _SLOW_ROUND_SECONDS

    @property
    def alive(self) -> bool:
        """A long first catch-up is progress too, and a restart would only lengthen it."""
        return not self.metrics.started or time.monotonic() - self._progress < STALLED_SECONDS

    async def call(self, work: Callable[..., Result], *arguments: Any) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    async def finish(self, steps: Steps[Result]) -> Result:
        outcome: bool | None = None
        step: Wait | list[Result]
        while isinstance(step := await self.call(self._advance, steps, outcome), Wait):
            deadline, pause = time.monotonic() + step.timeout, _POLL_SECONDS
            while (
                not (outcome := await self.call(self.service.runtime.catch_up, step.until))
                and time.monotonic() < deadline
            ):
                await asyncio.sleep(pause := min(pause * 1.2, 0.1))
        return step[0]

    def _advance(self, steps: Steps[Result], outcome: bool | None) -> Wait | list[Result]:
        """Runs on to the end, or to a wait that is not over at once."""
        try:
            wait = next(steps) if outcome is None else steps.send(outcome)
            while self.service.runtime.catch_up(wait.until):
                wait = steps.send(True)
        except StopIteration as end:
            return [end.value]
        return wait

    async def keep_up(self) -> None:
        while True:
            try:
                await self.call(self._round)
                self.trouble = None
            except Exception as error:
                if str(error) != self.trouble:
                    log.error(
                        "the gateway is not keeping up: %s", error, exc_info=not isinstance(error, ScorekeeperError)
                    )
                self.trouble = str(error)
            self._progress = time.monotonic()
            await asyncio.sleep(_ROUND_SECONDS)

    def _round(self) -> None:
        for items in self.spool.due(Ingestion(self.service).knows):
            Ingestion(self.service).run(items, wait=False)
        self.service.runtime.catch_up()
        self.metrics.count_new_receipts()
        if time.monotonic() - self._slow_round >= _SLOW_ROUND_SECONDS:
            self._slow_round = time.monotonic()
            self.service.refresh_scoreboard()
            self.backlog = self.metrics.measure()

    async def close(self) -> None:
        await self.call(self.spool.close)
        await self.call(self.service.close)
        self._thread.shutdown()
