"""The embedded runtime: a SQLite log, and no process of its own.

Whoever wants an answer runs the pipeline over every pending turn, its own or not. Readings and verdicts pass in memory:
they can be derived from the turn until its receipt is stored, and the receipt then holds the verdict whole. The read
models' write lock keeps processes from doing the same work, but only the log's own check prevents a fork.
"""

import logging
import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from scorekeeper.events.errors import ScorekeeperError, StaleHead, Unavailable, UnknownVersion
from scorekeeper.events.log.interface import Admission, Record
from scorekeeper.events.log.sqlite import SqliteLog
from scorekeeper.events.model import canonical
from scorekeeper.events.policies import POLICY_BOARD
from scorekeeper.events.proof.erased import tree_of
from scorekeeper.events.stages import Entry, Receipt
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.projections.read_models import ReadModels, retried_if_lost
from scorekeeper.projections.storage.waiters import Waiters
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.notary import notarise
from scorekeeper.services.runtime.adoption import adoptions_before
from scorekeeper.services.runtime.interface import Runtime, Watcher

if TYPE_CHECKING:
    from scorekeeper.services.runtime.parallel import ReadAhead
    from scorekeeper.services.runtime.pipeline import Pipeline

_BATCH_TURNS = 500
_SHORT_BATCH_TURNS = 64
_SHORT_BATCH_SECONDS = 0.025
_LEAST_BATCH_SECONDS = 0.005
_OLDEST_EVERY = 4
_FEW_TURNS = 4
"""Boards with no more than this waiting keep their order, so a brief is signed before its delegate's first turn."""

logger = logging.getLogger("scorekeeper.pipeline")


class EmbeddedRuntime:
    def __init__(self, settings: Settings, views_path: Path | None = None) -> None:
        self._settings, self._keyring, self._opened = settings, Keyring(settings), ExitStack()
        self._log_path = settings.home / "log.db"
        self._read_only = not all(os.access(each, os.W_OK) for each in (settings.home, self._log_path) if each.exists())
        # A read-only home, such as a copy kept as evidence, gets its read models in a temporary folder.
        if self._read_only and not views_path:
            views_path = Path(self._opened.enter_context(tempfile.TemporaryDirectory()), "views.db")
        self._views_path = views_path or settings.home / "views.db"
        prepare(str(self._views_path.parent))
        self._waiters, self._short_batches = Waiters(self._views_path), count(1)
        self._ahead: ReadAhead | None = None
        self._stalls: dict[str, str] = {}
        """The boards whose next turn could not be signed in the last round, each with the reason."""

    @cached_property
    def log(self) -> SqliteLog:
        log = self._opened.enter_context(closing(self._open_log()))
        if not self._read_only:
            self._keyring.prepare(may_create=not log.end(Topic.RECEIPTS))
        return log

    def _open_log(self) -> SqliteLog:
        return SqliteLog(self._log_path, read_only=self._read_only)

    @cached_property
    def views(self) -> ReadModels:
        log, views = self.log, ReadModels(self._views_path, self._keyring.trust(), gaps_refill=False)
        self._opened.callback(views.close)
        views.cache.refill = self._follow
        retried_if_lost(lambda: views.attach(log.identity))
        return views

    @cached_property
    def _pipeline(self) -> "Pipeline":
        # Most commands only read, and should not pay for loading the rules.
        from scorekeeper.services.runtime.pipeline import Pipeline

        return Pipeline(self._settings.catalogue)

    @contextmanager
    def bulk(self, size: int) -> Iterator[None]:
        from scorekeeper.services.runtime.parallel import ReadAhead

        self._ahead = ahead = ReadAhead(self._settings.additions_to_catalogue, size)
        try:
            yield
        finally:
            self._ahead = None
            ahead.close()

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        adoptions = self._adoptions(entries)
        return self._admit([*adoptions, *entries], all_or_none)[len(adoptions) :]

    def _adoptions(self, entries: Sequence[Entry]) -> list[Entry]:
        """With no policy in the log, a write does not depend on the read models."""
        if (applied := self.log.last_receipt_id(POLICY_BOARD)) is None:
            return []
        self.views.cache.reopen_if_replaced()
        if self.views.board(POLICY_BOARD).turn(applied) is None:
            self.catch_up()
        return adoptions_before(entries, self.views)

    def _admit(self, entries: Sequence[Entry], all_or_none: bool) -> list[Admission]:
        turns = [(entry, encode(entry)) for entry in entries]
        if self._ahead is None:
            return self.log.admit(turns, all_or_none=all_or_none)
        earlier, outcomes = self.log.end(), self.log.admit(turns, all_or_none=all_or_none)
        self._ahead.start([value for (_, value), outcome in zip(turns, outcomes, strict=True) if outcome == "new"])
        retried_if_lost(lambda: self._work_up_to(earlier))  # One batch behind, so that neither side waits.
        return outcomes

    def catch_up(self) -> None:
        end = self.log.end()
        retried_if_lost(lambda: self._work_up_to(end))

    def advance(self, board: str | None = None) -> bool:
        last, end = self.log.last_receipt_id(board) if board else None, self.log.end()
        retried_if_lost(lambda: self._work_up_to(end, briefly=True))
        if self._read_only or not self._pending(1, end, self._stalls) or board in (*self._stalls, *self.views.halts()):
            return False
        return board is None or (last is not None and not self.views.board(board).turn(last))

    def rebuild(self) -> None:
        self.views.cache.discard()

    def lag(self) -> dict[str, int]:
        return {"pipeline": self.log.backlog()}

    def stall(self, board: str | None = None) -> str | None:
        return next(iter(self._stalls.values()), None) if board is None else self._stalls.get(board)

    def watcher(self) -> Watcher:
        return _Watcher(EmbeddedRuntime(self._settings, self._views_path), self._views_path, self._open_log)

    def close(self) -> None:
        self._opened.close()

    def _work_up_to(self, end: int, *, briefly: bool = False) -> None:
        stalls: dict[str, str] = {}
        suspects: set[str] = set()
        signed: set[str] = set()
        self._follow()
        while not self._read_only and self._pending(1, end, stalls):
            try:
                with self.views.writing():
                    if self._has_followed():
                        turns = (
                            self._short_batch(stalls)
                            if briefly
                            else self._in_time(self._pending(_BATCH_TURNS, end, stalls))
                        )
                        signed = self._sign(turns, stalls)
            except StaleHead as error:
                self._recover(error, suspects, stalls)
            self._follow()
            if briefly and signed and self._pending(1, end, stalls):  # A board that was not tried is still stalled.
                stalls = {board: why for board, why in self._stalls.items() if board not in signed} | stalls
                break
        for board in stalls.keys() - self._stalls.keys():
            logger.error("a board is stalled: %s", stalls[board], extra={"board": board})
        self._stalls = stalls

    def _recover(self, error: StaleHead, suspects: set[str], stalls: dict[str, str]) -> None:
        """Usually another signer came first. If none did, the read models are wrong; if they are not, the log is."""
        if not self._has_followed():
            return
        if error.board in suspects:
            stalls[error.board] = str(error)
        else:
            suspects.add(error.board)
            self.views.cache.discard()

    def _pending(self, limit: int, end: int, stalls: dict[str, str]) -> list[Record]:
        return [each for each in self.log.pending(limit, [*self.views.halts(), *stalls]) if each.offset < end]

    def _short_batch(self, stalls: dict[str, str]) -> Iterator[Record]:
        """The shortest queues go first. Now and then the oldest turns do, so that every board moves."""
        began, skipping = time.monotonic(), [*self.views.halts(), *stalls]
        if next(self._short_batches) % _OLDEST_EVERY:
            turns = self.log.pending_of_shortest_queues(_SHORT_BATCH_TURNS, skipping, _FEW_TURNS)
        else:
            turns = self.log.pending(_SHORT_BATCH_TURNS, skipping)
        # Choosing reads the whole backlog, which must stay a small part of the work.
        return self._in_time(turns, max(_SHORT_BATCH_SECONDS, 4 * (time.monotonic() - began)))

    def _in_time(self, turns: Iterable[Record], seconds: float = math.inf) -> Iterator[Record]:
        """At least one. It ends early too if someone waits for the write lock."""
        began, next_look = time.monotonic(), _LEAST_BATCH_SECONDS
        for record in turns:
            yield record
            if (taken := time.monotonic() - began) >= seconds:
                return
            if taken >= next_look:
                if self._waiters.exist():
                    return
                next_look = taken + _LEAST_BATCH_SECONDS

    def _has_followed(self) -> bool:
        return self.views.progress.position().get(0, 0) >= self.log.end(Topic.RECEIPTS)

    def _follow(self) -> None:
        self.views.attach(self.log.identity)
        if _is_ahead(self.views, self.log):
            self.views.cache.discard()
            self.views.attach(self.log.identity)
        if not self._has_followed():
            self.views.follow(self.log.read(Topic.RECEIPTS, self.views.progress.position()))

    def _sign(self, turns: Iterable[Record], stalls: dict[str, str]) -> set[str]:
        """Returns the boards that got a receipt."""
        signed: list[tuple[Receipt, bytes]] = []
        for record in (each for each in turns if each.board not in stalls):
            try:
                signed.append(self._receipt_for(record))
            except (Unavailable, UnknownVersion, MemoryError):
                raise
            except Exception as error:  # A missing key, say. The turn stays pending, and other boards go on.
                known = isinstance(error, ScorekeeperError)
                stalls[record.board] = str(error) if known else f"signing a turn raised {type(error).__name__}"
        if signed:  # The log commits first. After a crash between the two commits, the read models follow it.
            self.views.cache.require_in_place()
            self.views.progress.skip_own(0, *self.log.extend(signed))
        return {receipt.board for receipt, _ in signed}

    def _receipt_for(self, record: Record) -> tuple[Receipt, bytes]:
        reading = (self._ahead and self._ahead.take(record.value)) or self._pipeline.read(decode(Entry, record.value))
        verdict = self._pipeline.decide(self.views.board(record.board), reading)
        erased = tree_of(each for _, each in self.views.history.stream(record.board)) if verdict.erases else None
        signed = notarise(verdict.model_dump(), self.views.head(record.board), self._keyring.private_key, erased)
        receipt, stored = Receipt.model_validate(signed | verdict.__dict__), canonical(signed)
        self.views.fold(receipt, stored)
        return receipt, stored


class _Watcher:
    def __init__(self, follower: Runtime, views_path: Path, open_log: Callable[[], SqliteLog]) -> None:
        self.follower, self._open_log = follower, open_log
        self.views = ReadModels(views_path, reads_only=True)
        self._log: SqliteLog | None = None

    def stall(self, board: str) -> str | None:
        return self.follower.stall(board)

    def freshness_test(self, board: str) -> Callable[[], bool]:
        log = self._log = self._log or self._open_log()
        last = {name: log.last_receipt_id(name) for name in (board, POLICY_BOARD)}

        def is_fresh() -> bool:
            if self.views.progress.source() != log.identity or _is_ahead(self.views, log):
                return False
            return all(self.views.board(name).turn(each) for name, each in last.items() if each)

        return is_fresh

    def close(self) -> None:
        self.views.close()
        if self._log:
            self._log.close()


def _is_ahead(views: ReadModels, log: SqliteLog) -> bool:
    """True once the log has been restored from a backup. The log is the truth."""
    return views.progress.position().get(0, 0) > log.end(Topic.RECEIPTS)
