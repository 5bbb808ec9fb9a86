"""Sends each receipt to each destination at least once. A position is a board's sequence, so it outlives a replay."""

import logging
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from scorekeeper.events.proof.chain import Head
from scorekeeper.events.stages import Receipt
from scorekeeper.events.times import later_by
from scorekeeper.events.wire import decode
from scorekeeper.projections.exports.no_text import without_text
from scorekeeper.projections.exports.otlp import Traced, trace_id_of
from scorekeeper.projections.storage.worker_state import ExportState
from scorekeeper.projections.text import counted, one_line
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config import metrics
from scorekeeper.services.workers.exporter.collector import PartialSuccess
from scorekeeper.services.workers.exporter.destinations import Destination, destinations, sends_text
from scorekeeper.services.workers.exporter.posting import Rejected, TryLater

_LONGEST_PAUSE_SECONDS = 30
_RECEIPTS_OF_A_BOARD = 500
"""In one round, so that a long history does not hold up the other boards."""
_BATCH_BYTES = 2 * 2**20
_PASSED_OVER = 2000
_ROUND_SECONDS = 5
_DAY_SECONDS = 86_400

log = logging.getLogger("scorekeeper.exporter")


@dataclass
class _Batch:
    receipts: list[tuple[Receipt, bytes]] = field(default_factory=list)
    size: int = 0
    passed_over: int = 0
    reaches: dict[str, int] = field(default_factory=dict)
    """Each board's position once it is sent. That may be past receipts that the destination does not want."""

    def is_full(self, receipts: int) -> bool:
        return len(self.receipts) >= receipts or self.size >= _BATCH_BYTES or self.passed_over >= _PASSED_OVER


class Exporter:
    def __init__(self, service: BoardService) -> None:
        self._service, self._destinations = service, destinations(service.settings)
        self._sends_text = sends_text(service.settings)
        self._state = ExportState(service.settings.home / "exporter.db")
        self._resting: dict[str, tuple[float, float]] = {}
        """For a destination that is down: until when, and the last pause."""
        self._last_board: dict[str, str] = {}
        """For each destination. A round that was cut short goes on after that board."""

    def rewind(self, point: str) -> None:
        """Send everything after a time, a sequence or a receipt, even if it was sent before."""
        self._service.catch_up()
        views = self._service.views
        if point.startswith("r-"):
            point = views.history.starting_with(point).time
        positions = {board: views.timeline(board).sequence_before_any_after(point) for board in views.heads()}
        for destination in self._destinations:
            self._move(destination, positions)
            self._state.put(**{f"start of {destination.name}": ""})

    def step(self, pause: float = 0.25) -> int:
        """Returns how many receipts are still to be sent."""
        self._service.catch_up()
        heads, behind, sent = self._service.views.heads(), 0, False
        for destination in self._destinations:
            positions = self._state.positions(destination.name)
            if self._resting.get(destination.name, (0, 0))[0] <= time.monotonic():
                sent |= self._round(destination, heads, positions)
            behind += sum(max(head.sequence - positions.get(board, 0), 0) for board, head in heads.items())
        metrics.LAG.labels("exporter").set(behind)
        time.sleep(0 if sent else pause)
        return behind

    def _round(self, destination: Destination, heads: Mapping[str, Head], positions: dict[str, int]) -> bool:
        """Advances `positions`, and says whether any moved. A slow destination yields to the others."""
        last, deadline = self._last_board.get(destination.name, ""), time.monotonic() + _ROUND_SECONDS
        waiting = (board for board, head in heads.items() if positions.get(board, 0) < head.sequence)
        starts = {board: positions.get(board, 0) for board in sorted(waiting, key=lambda each: (each <= last, each))}
        for batch in self._batches(destination, starts):
            with self._state.transaction():
                traced = [self._traced(*each) for each in batch.receipts]
            try:
                self._deliver(destination, traced)
            except TryLater as trouble:
                self._rest(destination, trouble)
                break
            self._resting.pop(destination.name, None)
            self._move(destination, batch.reaches)
            positions |= batch.reaches
            self._last_board[destination.name] = next(reversed(batch.reaches))
            if time.monotonic() > deadline:
                break
        return any(positions.get(board, 0) > start for board, start in starts.items())

    def _batches(self, destination: Destination, starts: Mapping[str, int]) -> Iterator[_Batch]:
        batch, since = _Batch(), self._start_of(destination) if destination.skips_history else ""
        for board, start in starts.items():
            for sequence, stored in islice(self._service.views.history.stream(board, start), _RECEIPTS_OF_A_BOARD):
                receipt, batch.reaches[board] = decode(Receipt, stored), sequence
                if destination.wants(receipt) and receipt.effective_time >= since:
                    batch.receipts.append((receipt, stored) if self._sends_text else without_text(receipt))
                    batch.size += len(batch.receipts[-1][1])
                else:
                    batch.passed_over += 1
                if batch.is_full(destination.batch):
                    yield batch
                    batch = _Batch()
        if batch.reaches:
            yield batch

    def _start_of(self, destination: Destination) -> str:
        if (start := self._state.get(name := f"start of {destination.name}")) is None:
            self._state.put(**{name: (start := later_by(door.now(), -_DAY_SECONDS))})
        return str(start)

    def _move(self, destination: Destination, positions: Mapping[str, int]) -> None:
        with self._state.transaction():
            for board, sequence in positions.items():
                self._state.set_position(destination.name, board, sequence)

    def _rest(self, destination: Destination, trouble: TryLater) -> None:
        pause = min(2 * self._resting.get(destination.name, (0, 0.25))[1], _LONGEST_PAUSE_SECONDS)
        until = time.monotonic() + max(pause * random.uniform(0.5, 1), min(trouble.seconds, 3600))
        self._resting[destination.name] = (until, pause)
        log.warning("cannot export %s yet: %s", destination.name, trouble)

    def _deliver(self, destination: Destination, batch: Sequence[Traced]) -> None:
        if not batch:
            return
        try:
            rejected, message = destination.send(batch) or PartialSuccess()
        except Rejected as refusal:
            if len(batch) == 1:
                self._dead_letter(destination, batch, 1, str(refusal))
            else:  # It may be too large, or hold one receipt that is not welcome.
                self._deliver(destination, batch[: len(batch) // 2])
                self._deliver(destination, batch[len(batch) // 2 :])
            return
        metrics.WORKER_RECORDS.labels("exporter", "passed").inc(len(batch) - rejected)
        count = f"it rejected {rejected} of {counted(len(batch), 'receipt')}"
        if rejected or message:
            log.warning("exporting %s, %s: %s", destination.name, count, one_line(door.clean(message, 500)))
        # OTLP forbids sending them again. The message may quote a board, and a letter about several is never erased.
        if rejected:
            self._dead_letter(destination, batch, rejected, f"{count}, for a reason that is in the exporter's log")

    def _dead_letter(self, destination: Destination, batch: Sequence[Traced], rejected: int, why: str) -> None:
        first, *others = (each.receipt for each in batch)
        origin = f"the export of {first.receipt_id}{f' and {len(others)} more' if others else ''} to {destination.name}"
        earliest = min(each.effective_time for each in (first, *others))
        since = later_by(earliest, -1) if earliest > "1970" else "0"  # No time comes before the year 1.
        reason = f"{why}; `scorekeeper worker exporter --since {since}` sends again"
        board = first.board if all(each.board == first.board for each in others) else None
        self._service.log.add_dead_letters([door.dead_letter(origin, reason, b"", "agent", board)])
        metrics.WORKER_RECORDS.labels("exporter", "dead_lettered").inc(rejected)

    def _traced(self, receipt: Receipt, stored: bytes) -> Traced:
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
