"""The metrics that a gateway takes from the read models."""

import logging
import time
from datetime import datetime

from scorekeeper.events.stages import FINDINGS, Receipt
from scorekeeper.events.wire import decode
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config import metrics

log = logging.getLogger("scorekeeper.receipts")

MAX_AGENTS = 200
"""Each that is named is a series in Prometheus. Later ones share a label."""


class BoardMetrics:
    """Counts each receipt that arrives after the first catch-up, once: a restart or a replay adds no history."""

    def __init__(self, service: BoardService) -> None:
        self._service = service
        self._counted: dict[str, int] = {}
        self._agents: set[str] = set()
        self._row = 0
        self.started = False

    def count_new_receipts(self) -> None:
        views = self._service.views
        if not self.started:
            self._counted = {name: head.sequence for name, head in views.heads().items()}
            self._row, self.started = views.history.last_row(), True
        for self._row, stored in views.history.stream(after=self._row):  # noqa: B020
            receipt = decode(Receipt, stored)
            if receipt.sequence > self._counted.get(receipt.board, 0):
                self._counted[receipt.board] = receipt.sequence
                _count(receipt)
                self._count_reports(receipt)

    def _count_reports(self, receipt: Receipt) -> None:
        if receipt.reports and len(self._agents) < MAX_AGENTS:
            self._agents.add(receipt.agent)
        agent = receipt.agent if receipt.agent in self._agents else metrics.OTHER_AGENTS
        for report in receipt.reports:
            metrics.REPORTS.labels(agent, report.status).inc()

    def measure(self) -> int:
        """Sets the gauges, and returns how many records wait for the workers."""
        views, lag = self._service.views, self._service.runtime.lag()
        metrics.OPEN_CONFLICTS.set(views.boards.open_conflicts(views.heads()))
        metrics.HALTED_BOARDS.set(len(views.halts()))
        metrics.DEAD_LETTERS.set(self._service.log.count_dead_letters())
        for stage, records in lag.items():
            metrics.LAG.labels(stage).set(records)
        return sum(lag.values())


def _count(receipt: Receipt) -> None:
    metrics.TURNS.labels(receipt.type).inc()
    metrics.RECEIPT_SECONDS.observe(max(time.time() - datetime.fromisoformat(receipt.recorded_at).timestamp(), 0))
    metrics.PROBLEMS.inc(bool(receipt.problem))
    for ruling in receipt.rulings:
        metrics.RULINGS.labels(ruling.op).inc()
        if ruling.op in FINDINGS:
            log.info("%s", ruling.op.value, extra={"receipt_id": receipt.receipt_id, "board": receipt.board})
