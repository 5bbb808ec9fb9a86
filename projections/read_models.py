"""All read models in one database, with the position in `receipts` that they have reached.

Delivery is at least once, so only a receipt that extends its board's head is folded. A repeat drops out, and one past a
gap waits to come again. A fork, a forgery or a receipt that cannot be folded halts that board and no other.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import orjson

from scorekeeper.events.errors import BadInput, CacheLost, Unavailable, UnknownVersion
from scorekeeper.events.json_values import mapping
from scorekeeper.events.log.interface import Record
from scorekeeper.events.model import sha256
from scorekeeper.events.proof.chain import Fit, Head
from scorekeeper.events.proof.signing import PublicKey, Trust
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode
from scorekeeper.projections.board import Board
from scorekeeper.projections.storage import (
    Cache,
    approvals,
    boards,
    chains,
    erasure,
    history,
    inbox,
    progress,
    reliance,
    scores,
    search,
    settlements,
    tallies,
    text_index,
    timeline,
    tokens,
)
from scorekeeper.projections.storage.cache import SqliteCache

_FOLDS = (
    history.fold,
    timeline.fold,
    search.fold,
    scores.fold,
    reliance.fold,
    settlements.fold,
    inbox.fold,
    tallies.fold,
    tokens.fold,
)
"""Each is given the database, the receipt's row in `turns`, the receipt and its bytes."""
SCHEMA = "".join(
    each.SCHEMA
    for each in (
        boards,
        history,
        chains,
        timeline,
        search,
        scores,
        reliance,
        settlements,
        progress,
        inbox,
        tallies,
        text_index,
        tokens,
    )
)
_BATCH_RECEIPTS = 1000
_REBUILDS = 3


class ReadModels:
    """With no trusted key, receipts are held to their hash chain alone.

    Where the log holds each receipt once and in order, `gaps_refill` is false, and a gap halts its board too.
    """

    def __init__(
        self,
        place: Path | str | Cache,
        trust: Trust | None = None,
        *,
        gaps_refill: bool = True,
        reads_only: bool = False,
    ) -> None:
        self._trust, self._gaps_refill = trust or Trust(), gaps_refill
        self.cache: Cache = (
            SqliteCache(place, SCHEMA, reads_only=reads_only) if isinstance(place, Path | str) else place
        )
        db = self.cache
        self.boards, self.history, self.chains = boards.Boards(db), history.History(db), chains.Chains(db)
        self.search, self.scores, self.progress = search.Search(db), scores.Scores(db), progress.Progress(db)
        self.approvals, self.reliance = approvals.Approvals(db), reliance.Reliance(db)
        self.settlements, self.tokens = settlements.Settlements(db), tokens.Tokens(db)
        self.erasures = erasure.Erasures(db)
        self.inbox, self.tallies, self.text = inbox.Inbox(db), tallies.Tallies(db), text_index.TextIndex(db)
        self.head, self.heads, self.halts = self.progress.head, self.progress.heads, self.progress.halts
        self.is_compacted, self.compact = db.is_compacted, db.compact_through
        self.writing, self.close = db.transaction, db.close

    def board(self, name: str) -> Board:
        return self.boards[name]

    def timeline(self, name: str) -> timeline.Timeline:
        return timeline.Timeline(self.cache, name)

    def attach(self, log_identity: str) -> None:
        """Call it before following a log. The read models of any other log are dropped."""
        self.cache.reopen_if_replaced()
        if self.progress.source() != log_identity:
            with self.writing():
                if (source := self.progress.source()) != log_identity:
                    if source or self.progress.position():
                        self.cache.clear()
                    self.progress.set_source(log_identity)

    def follow(self, records: Iterable[Record]) -> int:
        """Fold records of the receipts topic, in a transaction for each batch. Returns how many were new."""
        folded, stream = 0, iter(records)
        # If a signed receipt does not fit, the fault may lie in what was folded earlier. A rebuild tells.
        may_be_damaged = self.cache.refill is not None and bool(self.progress.position())
        while batch := list(islice(stream, _BATCH_RECEIPTS)):
            with self.writing():
                halted = self.halts()
                for record, fault in zip(batch, self._authenticate(batch), strict=True):
                    if record.board in halted:
                        continue
                    outcome = fault or self._take(record)
                    folded += outcome is Fit.EXTENDS
                    if isinstance(outcome, str):
                        if may_be_damaged and not fault:
                            self.cache.lose("does not fit the log")
                        halted[record.board] = (
                            f"the record at offset {record.offset} of the receipts topic is bad: {outcome}"
                        )
                        self.progress.halt(record.board, halted[record.board])
                self.progress.advance({record.partition: record.offset + 1 for record in batch})
        return folded

    def fold(self, receipt: Receipt, stored: bytes) -> None:
        """Inside a transaction, for a receipt that is known to extend its board's head. All or nothing."""
        with self.cache.savepoint():
            if receipt.erases:
                self.text.forget(receipt.board)
                inbox.uncount(self.cache, receipt.board)
                erasure.remove_views(self.cache, receipt.board)
            board = self.boards[receipt.board]
            row = board.fold(receipt := board.upgraded(receipt))
            for fold in _FOLDS:
                fold(self.cache, row, receipt, stored)
            if receipt.next_key:
                self.progress.add_vouched_key(receipt.next_key)
            self.progress.set_head(receipt.board, Head.after(receipt.seal, stored))

    def _take(self, record: Record) -> Fit | str:
        """How an authentic record fits its chain, or why its board must halt."""
        try:
            receipt = decode(Receipt, record.value)
            head = self.head(receipt.board)
            fit = head.fit(receipt.seal, lambda: self._is_repeat(receipt, record.value))
            if fit is Fit.EXTENDS:
                self.fold(receipt, record.value)
        except (Unavailable, UnknownVersion):
            raise
        except Exception as error:
            return str(error) if isinstance(error, BadInput) else f"folding it raised {type(error).__name__}"
        return head.misfit(receipt.seal) if fit is Fit.FORK or (fit is Fit.GAP and not self._gaps_refill) else fit

    def _is_repeat(self, receipt: Receipt, stored: bytes) -> bool:
        is_erased = receipt.sequence < self.erasures.latest(receipt.board).sequence
        return is_erased or self.history.stored_at(receipt.board, receipt.sequence) == stored

    def _authenticate(self, batch: Sequence[Record]) -> list[str | None]:
        """What is wrong with each record's signature. It checks the stored bytes, before any is decoded or upgraded."""
        if not self._trust.keys:
            return [None] * len(batch)
        for key in self.progress.vouched_keys():
            self._trust.add(PublicKey.parse(key))
        for record in batch:
            if b'"next_key":"' in record.value:
                self._trust.learn(record.value)
        faults: list[str | None] = []
        vouched: set[object] = set()
        for record in reversed(batch):  # From the end: a good signature vouches for every hash that leads to it.
            document = _parse_object(record.value)
            faults.append(None if sha256(record.value) in vouched else self._trust.fault(document))
            if faults[-1] is None:
                vouched.add(document.get("previous_hash"))
        return faults[::-1]


def retried_if_lost(work: Callable[[], None]) -> None:
    """For work that starts by following the log, and so rebuilds a cache that it lost on an earlier try."""
    for _ in range(_REBUILDS):
        with suppress(CacheLost):
            return work()
    return work()


def _parse_object(stored: bytes) -> dict[str, object]:
    try:
        return mapping(orjson.loads(stored))
    except orjson.JSONDecodeError:
        return {}
