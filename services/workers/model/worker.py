"""Reads new turns with the model. Its queue is on disk, so an outage delays a reading and loses none."""

import logging
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta
from itertools import islice

from scorekeeper.events import ids
from scorekeeper.events.credentials import INTERNAL
from scorekeeper.events.errors import BadInput
from scorekeeper.events.inputs import Exchange, ModelAnswer
from scorekeeper.events.stages import Entry
from scorekeeper.events.times import instant
from scorekeeper.events.turn import Caller
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.digest import digest
from scorekeeper.projections.storage.worker_state import ModelQueue
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config import metrics
from scorekeeper.services.workers.model.backends import Outage, Unusable, model_config, open_backend
from scorekeeper.services.workers.model.checking import checked
from scorekeeper.services.workers.model.question import SYSTEM, ModelOutput, question

ORIGIN = "the model's reading of "
_FIRST_RETRY_SECONDS = 0.5
_LONGEST_RETRY_SECONDS = 300
_LOOK_BACK = timedelta(minutes=10)

log = logging.getLogger("scorekeeper.model")


class ModelWorker:
    """At its first start it skips old turns, which would cost money to read, unless `backfill` is set."""

    def __init__(self, service: BoardService, *, backfill: bool = False) -> None:
        self._service, self._config = service, model_config(service.settings)
        self._backend = open_backend(self._config)
        self._queue = ModelQueue(service.settings.home / "model.db")
        self._pool = ThreadPoolExecutor(self._config.concurrency, "model")
        self._running: dict[Future[ModelAnswer], Entry] = {}
        if backfill or self._queue.get("since") is None:
            self._queue.put(since="" if backfill else instant(datetime.now(UTC) - _LOOK_BACK), position=[])

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._queue.close()

    @property
    def waiting(self) -> int:
        return self._queue.count()

    def step(self, pause: float = 0.1) -> int:
        """Returns how many turns are still to be read."""
        self._service.catch_up()
        while self._enqueue():
            pass
        self._service.catch_up()
        self._start()
        if not self._running:
            time.sleep(pause)
        for done in wait(self._running, pause, FIRST_COMPLETED).done:
            self._settle(self._running.pop(done), done)
        metrics.LAG.labels("model").set(waiting := self.waiting)
        return waiting

    def drain(self, timeout: float) -> bool:
        """Whether every turn so far has been read or dead-lettered in that time."""
        deadline = time.monotonic() + timeout
        self.step(0)
        while self.waiting and time.monotonic() < deadline:
            self.step(0.02)
        return not self.waiting

    def read_again(self, board: str, receipt_id: str) -> None:
        for record in self._service.log.read(Topic.TURNS, board=board):
            if receipt_id.encode() in record.value and decode(Entry, record.value).receipt_id == receipt_id:
                self._queue.add(receipt_id, record.value)

    def _enqueue(self) -> bool:
        position, since = dict(self._queue.get("position")), self._queue.get("since")
        records = list(islice(self._service.log.read(Topic.TURNS, position), 500))
        if not records:
            return False
        with self._queue.transaction():
            for record in records:
                position[record.partition] = record.offset + 1
                if (
                    (entry := _worth_reading(record.value))
                    and entry.recorded_at >= since
                    and not self._is_erased(entry)
                    and self._is_new_text(entry)
                ):
                    self._queue.add(entry.receipt_id, record.value)
            self._queue.put(position=list(position.items()))
        return True

    def _is_new_text(self, entry: Entry) -> bool:
        """Every session sends its instruction files again. The model reads each version once."""
        prompt = entry.body.prompt if isinstance(entry.body, Exchange) else None
        if not (prompt and prompt.source):
            return True
        key, version = f"file {entry.board} {prompt.source}", ids.derive(prompt.text, length=24)
        is_new = self._queue.get(key) != version
        self._queue.put(**{key: version})
        return bool(is_new and prompt.text.strip())

    def _start(self) -> None:
        if self._spent() >= self._config.daily_tokens or time.time() < self._paused_until():
            return
        busy = {entry.receipt_id for entry in self._running.values()}
        for stored in self._queue.due(time.time(), 2 * self._config.concurrency):
            entry = decode(Entry, stored)
            board = self._service.views.board(entry.board)
            if entry.receipt_id in busy or len(self._running) >= self._config.concurrency:
                continue
            if self._is_erased(entry) or board.turn(ids.receipt_id(entry.board, ids.model_turn_id(entry.receipt_id))):
                self._forget(entry)
            elif (known := board.turn(entry.receipt_id)) is None:
                self._postpone(entry, 0.1)
            elif isinstance(entry.body, Exchange) and known.input_hash == entry.input_hash:
                asked = question(
                    entry.body,
                    self._service.views.history.receipt(entry.receipt_id),
                    digest(board, board.holders(entry.actor)),
                    self._config.prompt_tokens,
                )
                self._running[self._pool.submit(self._read, entry.body, entry.root, asked)] = entry
            else:
                self._forget(entry)

    def _read(self, exchange: Exchange, root: str, asked: str) -> ModelAnswer:
        return checked(
            self._backend.ask(SYSTEM, asked, ModelOutput), exchange, root, self._backend.name, self._service.catalogue
        )

    def _settle(self, entry: Entry, done: Future[ModelAnswer]) -> None:
        self._service.catch_up()
        if self._is_erased(entry):  # The answer quotes the turn.
            self._forget(entry)
            return
        try:
            answer = done.result()
        except Outage as error:
            log.warning("%s; the reading will be tried again", error, extra={"receipt_id": entry.receipt_id})
            self._count("unavailable", (0, 0))
            self._postpone(entry, _FIRST_RETRY_SECONDS)
            self._pause(max(error.retry_after, _FIRST_RETRY_SECONDS))
            return
        except Exception as error:
            self._count("unusable", error.tokens if isinstance(error, Unusable) else (0, 0))
            reason = (
                str(error) if isinstance(error, Unusable) else f"its answer could not be read: {type(error).__name__}"
            )
            self._service.log.add_dead_letters(
                [door.dead_letter(ORIGIN + entry.receipt_id, reason, b"", "harness", entry.board)]
            )
        else:
            self._count("answered", (answer.input_tokens, answer.output_tokens))
            caller = Caller(
                board=entry.board,
                agent=entry.agent,
                session=entry.session,
                parent_receipt_id=entry.receipt_id,
                link="correction",
            )
            self._service.submit(
                [
                    door.admit_command(
                        caller,
                        answer,
                        "harness",
                        turn_id=ids.model_turn_id(entry.receipt_id),
                        time=entry.effective_time,
                        credential=f"{INTERNAL}model",
                        redaction=self._service.settings.redaction,
                    )
                ]
            )
            self._service.catch_up()
        self._forget(entry)

    def _is_erased(self, entry: Entry) -> bool:
        return entry.recorded_at <= self._service.views.erasures.latest(entry.board).recorded_at

    def _paused_until(self) -> float:
        return float(self._queue.get("paused_until") or 0)

    def _pause(self, seconds: float) -> None:
        """Hold back every reading. It is kept on disk, since the hooks' resident process often restarts."""
        self._queue.put(paused_until=max(self._paused_until(), time.time() + seconds))

    def _postpone(self, entry: Entry, first_delay: float) -> None:
        self._queue.postpone(entry.receipt_id, time.time(), first_delay, _LONGEST_RETRY_SECONDS)

    def _forget(self, entry: Entry) -> None:
        self._queue.remove(entry.receipt_id)

    def _spent(self) -> int:
        day, tokens = self._queue.get("spent") or ("", 0)
        return int(tokens) if day == door.now()[:10] else 0

    def _count(self, outcome: str, tokens: tuple[int, int]) -> None:
        metrics.MODEL_CALLS.labels(outcome).inc()
        for direction, count in zip(("input", "output"), tokens, strict=True):
            metrics.MODEL_TOKENS.labels(direction).inc(count)
        self._queue.put(spent=(door.now()[:10], spent := self._spent() + sum(tokens)))
        if spent >= self._config.daily_tokens:
            log.warning("today's %d tokens are spent; readings wait for tomorrow", self._config.daily_tokens)


def _worth_reading(stored: bytes) -> Entry | None:
    try:
        entry = decode(Entry, stored)
    except BadInput:
        return None  # The extractor deals with it.
    body = entry.body
    return (
        entry
        if isinstance(body, Exchange)
        and (body.reply or (body.prompt and body.prompt.speaker not in ("automatic", "customer")))
        else None
    )
