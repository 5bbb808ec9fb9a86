"""The metrics that a gateway takes from the read models."""

import logging
import time
from datetime import datetime
from typing import get_args

from scorekeeper.events.policies import Approver
from scorekeeper.events.stages import FINDINGS, Op, Receipt
from scorekeeper.events.times import seconds_between
from scorekeeper.events.wire import decode
from scorekeeper.projections.budgets import budgets
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config import metrics

log = logging.getLogger("scorekeeper.receipts")

MAX_AGENTS = 200
"""Each that is named is a series in Prometheus. Later ones share a label."""
_SLOW_GAUGE_SECONDS = 5
_ANSWERS = {Op.APPROVE: "approved", Op.DECLINE: "declined"}


class BoardMetrics:
    """Counts each receipt that arrives after the first catch-up, once: a restart or a replay adds no history."""

    def __init__(self, service: BoardService) -> None:
        self._service = service
        self._counted: dict[str, int] = {}
        self._agents: set[str] = set()
        self._row, self._slow_gauges_due = 0, 0.0
        self._budgets: set[tuple[str, str, str]] = set()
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
            metrics.CONTRADICTED.inc(report.status == "contradicted")

    def measure(self) -> int:
        """Sets the gauges, and returns how many records wait for the workers."""
        views, lag = self._service.views, self._service.runtime.lag()
        metrics.OPEN_CONFLICTS.set(views.boards.open_conflicts(views.heads()))
        metrics.HALTED_BOARDS.set(len(views.halts()))
        metrics.DEAD_LETTERS.set(self._service.log.count_dead_letters())
        for stage, records in lag.items():
            metrics.LAG.labels(stage).set(records)
        if time.monotonic() >= self._slow_gauges_due:  # Their cost grows with the asks and the shares.
            self._measure_asks()
            self._measure_budgets()
            self._slow_gauges_due = time.monotonic() + _SLOW_GAUGE_SECONDS
        return sum(lag.values())

    def _measure_asks(self) -> None:
        waiting, now = self._service.approvals_as_last_read(), door.now()
        for approver in get_args(Approver):
            asked = [each.asked_at for each in waiting if each.approver == approver]
            metrics.ASKS_WAITING.labels(approver).set(len(asked))
            metrics.OLDEST_ASK.labels(approver).set(max(seconds_between(min(asked, default=now), now), 0))

    def _measure_budgets(self) -> None:
        """A limit of 0 is a ban, and no budget that could run out."""
        used = {
            (each["policy"], each["rule"], "false" if each["by"] else "true"): each["used"] / each["limit"]
            for each in budgets(self._service.views, door.now())
            if each["limit"]
        }
        for labels, ratio in used.items():
            metrics.BUDGET_USED.labels(*labels).set(ratio)
        for labels in self._budgets - used.keys():
            metrics.BUDGET_USED.remove(*labels)
        self._budgets = set(used)


def _count(receipt: Receipt) -> None:
    metrics.TURNS.labels(receipt.type).inc()
    metrics.RECEIPT_SECONDS.observe(max(time.time() - datetime.fromisoformat(receipt.recorded_at).timestamp(), 0))
    metrics.PROBLEMS.inc(bool(receipt.problem))
    metrics.ASKS.labels("asked").inc(sum(each.status == "waiting" for each in receipt.approvals))
    for ruling in receipt.rulings:
        metrics.RULINGS.labels(ruling.op).inc()
        if ruling.op in _ANSWERS:
            metrics.ASKS.labels(_ANSWERS[ruling.op]).inc()
        if ruling.op in FINDINGS:
            log.info("%s", ruling.op.value, extra={"receipt_id": receipt.receipt_id, "board": receipt.board})
