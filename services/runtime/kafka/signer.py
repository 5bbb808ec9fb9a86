"""The notary as a Kafka stage. A board that it cannot sign for waits alone, and is caught up as soon as it can be."""

import logging
from collections.abc import Iterator
from contextlib import suppress

import orjson

from scorekeeper.events.errors import BadConfig, BadInput, CacheLost, Unavailable
from scorekeeper.events.json_values import mapping
from scorekeeper.events.log.interface import Record
from scorekeeper.events.log.kafka import KafkaLog, partition_of
from scorekeeper.events.model import canonical
from scorekeeper.events.proof.chain import Fit, Head
from scorekeeper.events.proof.erased import tree_of
from scorekeeper.events.stages import Receipt, Verdict
from scorekeeper.events.wire import Topic, decode
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.notary import notarise, verdict_in
from scorekeeper.services.runtime.kafka.key_destruction import KeyDestruction
from scorekeeper.services.runtime.kafka.recovery import Recovery, is_fault_of_record, mark_of
from scorekeeper.services.runtime.kafka.stages import Input, Output, Stage, fit_of
from scorekeeper.services.runtime.kafka.unsigned import Unsigned, letter_id, unsigned_boards

_RESUMED_AT_A_TIME = 2000

logger = logging.getLogger("scorekeeper.worker")


class Notary(Stage):
    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._keyring, self._log = Keyring(settings), log
        self._keyring.private_key(None)  # With no key at all, it should not start.
        self._trust = self._keyring.signers_trust()
        self.recovery = Recovery(settings.home / "state", log, Topic.RECEIPTS, self._recover)
        self._state = self.recovery.snapshot
        self._destruction = log.keys and KeyDestruction(log, log.keys)
        if self._destruction:
            self._destruction.due = self._state.signed_erasures()
        self._searched: dict[str, tuple[int, int]] = {}
        """For an unsigned board: a sequence, and an offset in `rulings` before which that verdict is not."""

    def is_new_to(self, key: str) -> bool:
        return not self._state.progress.head(key).sequence

    def handle(self, record: Input) -> list[Output]:
        verdict = decode(Verdict, record.value)
        last = self._state.progress.head(verdict.board).sequence
        fit = fit_of(verdict, record.value, last, self._state)
        if fit is Fit.FORK:
            raise BadInput(
                f"board {verdict.board!r} forks: another verdict is already signed at sequence {verdict.sequence}"
            )
        if fit is Fit.GAP:
            self._require_key(verdict.board)
            raise Unsigned(verdict.board, f"its verdict {last + 1} is not signed yet")
        return [self._sign(verdict, record.value)] if fit is Fit.EXTENDS else []

    def resume(self) -> list[Output]:
        outputs: list[Output] = []
        self._destroy_keys()
        try:
            for board in unsigned_boards(self._log):
                with suppress(Unsigned):
                    for output in self._passed_over(board):
                        outputs.append(output)
                        if len(outputs) >= _RESUMED_AT_A_TIME:
                            return outputs
        except CacheLost:
            raise
        except Unavailable as error:
            logger.warning("cannot look for unsigned boards: %s", error)
        return outputs

    def _destroy_keys(self) -> None:
        """By now the receipt of each erasure that is due has been delivered."""
        try:
            if self._destruction:
                self._destruction.step()
        except Unavailable as error:
            logger.warning("cannot destroy the keys of erased boards yet: %s", error)

    def _passed_over(self, board: str) -> Iterator[Output]:
        """The mark is cleared only by a round that finds nothing to sign, when all before it has been delivered."""
        self._require_key(board)
        signed = last = self._state.progress.head(board).sequence
        sequence, offset = self._searched.pop(board, (0, 0))
        start, is_level = {partition_of(board, self._log.partitions): offset if sequence == last + 1 else 0}, True
        for record in self._log.read(Topic.RULINGS, start, board):
            self._searched[board] = (last + 1, record.offset)
            with suppress(BadInput):
                verdict = decode(Verdict, record.value)
                is_level &= verdict.sequence <= signed
                if verdict.sequence == last + 1 and verdict.board == board:
                    output, last = self._sign(verdict, record.value), last + 1
                    self._searched[board] = (last + 1, record.offset)
                    yield output
        if is_level:
            self._log.clear_dead_letters([letter_id(board)])
            logger.info("a board is signed up to date again", extra={"board": board})

    def _require_key(self, board: str) -> None:
        """Starting such a board afresh with another key would fork it."""
        if key_id := self._state.progress.halts().get(board):
            if not self._trust.knows(key_id):
                raise Unsigned(board, f"its receipts are signed with {key_id}, and that key is missing")
            self._state.cache.discard()
            raise CacheLost(f"the key {key_id} is back, so the receipts are read again")
        try:
            self._keyring.private_key(self._state.progress.head(board).key_id)
        except BadConfig as error:
            raise Unsigned(board, str(error)) from None

    def _sign(self, verdict: Verdict, value: bytes) -> Output:
        self._require_key(verdict.board)
        try:
            with self._state.cache.savepoint():
                head = self._state.progress.head(verdict.board)
                erased = self._state.tree(verdict.board) if verdict.erases else None
                signed = notarise(orjson.loads(value), head, self._keyring.private_key, erased)
                receipt, stored = Receipt.model_validate(signed | verdict.__dict__), canonical(signed)
                self._take(receipt, stored, value)
        except Exception as error:
            if not is_fault_of_record(error):
                raise
            raise Unsigned(verdict.board, f"verdict {verdict.sequence} raised {type(error).__name__}") from error
        return Output(Topic.RECEIPTS, receipt, stored)

    def _take(self, receipt: Receipt, stored: bytes, verdict: bytes) -> None:
        self._state.progress.set_head(receipt.board, Head.after(receipt.seal, stored))
        self._state.set_mark(receipt.board, receipt.sequence, mark_of(verdict))
        tree = tree_of([stored], self._state.tree(receipt.board))
        self._state.set_tree(receipt.board, tree, is_erased=receipt.erases)
        if receipt.erases and self._destruction:
            self._destruction.due[receipt.board] = receipt.sequence

    def _recover(self, record: Record) -> None:
        document = mapping(orjson.loads(record.value))
        is_known = self._trust.knows(str(document.get("key_id")))
        if is_known and self._trust.fault(document):
            return  # It is forged, and the readers halt that board.
        receipt = decode(Receipt, record.value)
        if self._state.progress.head(receipt.board).fit(receipt.seal) is not Fit.EXTENDS:
            return
        if is_known:
            self._take(receipt, record.value, verdict_in(document))
        else:
            self._state.progress.halt(receipt.board, receipt.key_id)
