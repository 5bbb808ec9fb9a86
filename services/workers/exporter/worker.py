"""Sends each receipt to each destination at least once. A position is a board's sequence, so it outlives a replay."""

import logging
import random
import time
from collections.abc import Sequence
from itertools import islice

from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.exports.otlp import Traced, trace_id_of
from scorekeeper.projections.storage.worker_state import ExportState
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config import metrics
from scorekeeper.services.workers.exporter.destinations import Destination, Rejected, TryLater, destinations

_LONGEST_PAUSE_SECONDS = 30

log = logging.getLogger("scorekeeper.exporter")


class Exporter:
    def __init__(self, service: BoardService) -> None:
        self._service, self._destinations = service, destinations(service.settings)
        self._state = ExportState(service.settings.home / "exporter.db")
        self._resting: dict[str, tuple[float, float]] = {}
        """For a destination that is down: until when, and the last pause."""

    def rewind(self, point: str) -> None:
        """Send everything after a time, a sequence or a receipt, even if it was sent before."""
        self._service.catch_up()
        views = self._service.views
        if point.startswith("r-"):
            point = views.history.starting_with(point).time
        for board in views.heads():
            for destination in self._destinations:
                self._state.set_position(destination.name, board, views.timeline(board).sequence_at(point))

    def step(self, pause: float = 0.25) -> int:
        """Returns how many receipts are still to be sent."""
        self._service.catch_up()
        heads, behind, sent = self._service.views.heads(), 0, False
        for destination in self._destinations:
            positions = self._state.positions(destination.name)
            for board, head in heads.items():
                position = positions.get(board, 0)
                if position < head.sequence and self._resting.get(destination.name, (0, 0))[0] <= time.monotonic():
                    position, sent = self._send(destination, board, position), True
                behind += max(head.sequence - position, 0)
        metrics.LAG.labels("exporter").set(behind)
        time.sleep(0 if sent else pause)
        return behind

    def _send(self, destination: Destination, board: str, position: int) -> int:
        with self._state.transaction():
            batch = [
                self._traced(stored)
                for _, stored in islice(self._service.views.history.stream(board, position), destination.batch)
            ]
        try:
            self._deliver(destination, batch)
        except TryLater as trouble:
            pause = min(2 * self._resting.get(destination.name, (0, 0.25))[1], _LONGEST_PAUSE_SECONDS)
            self._resting[destination.name] = (
                time.monotonic() + max(pause * random.uniform(0.5, 1), min(trouble.seconds, 3600)),
                pause,
            )
            log.warning("cannot export %s yet: %s", destination.name, trouble)
            return position
        self._resting.pop(destination.name, None)
        self._state.set_position(destination.name, board, batch[-1].receipt.sequence)
        return batch[-1].receipt.sequence

    def _deliver(self, destination: Destination, batch: Sequence[Traced]) -> None:
        try:
            destination.send(batch)
            metrics.WORKER_RECORDS.labels("exporter", "passed").inc(len(batch))
        except Rejected as refusal:
            if len(batch) > 1:  # It may be too large, or hold one receipt that is not welcome.
                self._deliver(destination, batch[: len(batch) // 2])
                self._deliver(destination, batch[len(batch) // 2 :])
                return
            receipt = batch[0].receipt
            reason = f"{refusal}; `scorekeeper worker exporter --since` sends it again"
            self._service.log.add_dead_letters(
                [
                    door.dead_letter(
                        f"the export of {receipt.receipt_id} to {destination.name}", reason, b"", "agent", receipt.board
                    )
                ]
            )
            metrics.WORKER_RECORDS.labels("exporter", "dead_lettered").inc()

    def _traced(self, stored: bytes) -> Traced:
        receipt = decode(Receipt, stored)
        inherited = self._trace_of(receipt.parent_receipt_id) if receipt.parent_receipt_id else None
        own = self._state.trace(receipt.receipt_id) or self._assign(receipt, inherited)
        return Traced(receipt, stored, own, inherited, tuple(map(self._trace_of, receipt.relied_on)))

    def _trace_of(self, receipt_id: str) -> str | None:
        """An ancestor may not have been sent yet: it is on another board, or came late."""
        trace_id, views = self._state.trace(receipt_id), self._service.views
        if trace_id is None and views.history.stored(receipt_id):
            for each in (*views.chains.ancestors(receipt_id).receipt_ids, receipt_id):
                trace_id = self._state.trace(each) or self._assign(views.history.receipt(each), trace_id)
        return trace_id

    def _assign(self, receipt: Receipt, inherited: str | None) -> str:
        self._state.set_trace(receipt.receipt_id, trace_id := trace_id_of(receipt, inherited))
        return trace_id

    def close(self) -> None:
        self._state.close()
