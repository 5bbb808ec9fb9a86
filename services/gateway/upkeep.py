"""The gateway's regular work, and its health: following the log, reading spooled traces, and measuring."""

import asyncio
import logging
import time

from scorekeeper.events.errors import ScorekeeperError, Unavailable
from scorekeeper.services.app.erasing import Sweeper
from scorekeeper.services.app.ingest import Ingestion
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config import metrics
from scorekeeper.services.gateway.board_metrics import BoardMetrics
from scorekeeper.services.gateway.database_thread import DatabaseThread
from scorekeeper.services.gateway.spool import SpanSpool

DEAD_SECONDS = 120
LATE_SECONDS = 5
_ROUND_SECONDS = 0.2
_MEASURING_SECONDS = 1.0
_WRITE_FAILURE_SECONDS = 30

log = logging.getLogger("scorekeeper.gateway")


class Upkeep:
    def __init__(self, service: BoardService, thread: DatabaseThread) -> None:
        self._service, self._thread = service, thread
        self.spool = SpanSpool(service.settings.home / "spans.db", service.settings.redaction)
        self.metrics = BoardMetrics(service)
        self._sweeper = Sweeper(service)
        self.backlog = self.halted_boards = 0
        self._failure: str | None = None
        self._outage: str | None = None
        self._last_round, self._last_measured = time.monotonic(), 0.0

    @property
    def ready(self) -> bool:
        """It has caught up once, so its gate knows the rules."""
        return self.metrics.started

    @property
    def alive(self) -> bool:
        """A long first catch-up is progress too, and a restart would only lengthen it."""
        return not self.ready or time.monotonic() - self._last_round < DEAD_SECONDS

    @property
    def trouble(self) -> str | None:
        """Why inputs are not being stored, or not getting receipts."""
        if self._failure or not self.ready:
            return self._failure or "it is still catching up with the log"
        if (silence := time.monotonic() - self._last_round) > LATE_SECONDS:
            return f"it has not caught up with the log for {silence:.0f} s"
        when, write_failure = self._service.write_failure or (0.0, None)
        return (
            write_failure
            if write_failure and time.monotonic() - when < _WRITE_FAILURE_SECONDS
            else self._service.runtime.stall()
        )

    def require_log(self) -> None:
        """While Kafka is out of reach, a request is refused at once. Otherwise it would queue behind time-outs."""
        if self._outage:
            raise Unavailable(self._outage)

    async def run(self) -> None:
        metrics.HEALTHY.set_function(lambda: self.trouble is None)
        while True:
            is_behind = False
            try:
                is_behind = await self._thread.call(self._round, queue=self)
                self._failure = None
            except Exception as error:
                known = isinstance(error, ScorekeeperError)
                failure = str(error) if known else f"catching up raised {type(error).__name__}"
                if failure != self._failure:
                    log.error("the gateway is not keeping up: %s", failure, exc_info=not known)
                self._failure = failure
            self._last_round = time.monotonic()
            await asyncio.sleep(0 if is_behind else _ROUND_SECONDS)

    def _round(self) -> bool:
        """Whether turns still wait for it."""
        service = self._service
        try:
            is_behind = service.advance()
            self._outage = None
        except Unavailable as error:
            self._outage = str(error) if service.settings.kafka else None
            raise
        self.metrics.count_new_receipts()
        if time.monotonic() - self._last_measured >= _MEASURING_SECONDS:
            service.refresh_scoreboard()
            self.backlog, self.halted_boards = self.metrics.measure(), len(service.views.halts())
            self._last_measured = time.monotonic()
        self._sweeper.step()
        for items in self.spool.due(Ingestion(service).knows):
            Ingestion(service).run(items, wait=False)
        return is_behind
