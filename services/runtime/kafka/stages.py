"""The three workers, as steps from one Kafka record to the records that follow from it."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, Protocol, cast

import orjson

from scorekeeper.events.errors import BadConfig, BadInput, BrokenChain
from scorekeeper.events.json_values import mapping
from scorekeeper.events.log.interface import Record, reused_id
from scorekeeper.events.log.kafka import INBOXES, KafkaLog, partition_of
from scorekeeper.events.model import canonical
from scorekeeper.events.proof.chain import Fit, Head, fit_in_order
from scorekeeper.events.stages import Entry, Header, Reading, Receipt, Role, Verdict
from scorekeeper.events.times import instant
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services import door
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.notary import notarise, verdict_in
from scorekeeper.services.runtime.kafka.recovery import Recovery, mark_of
from scorekeeper.services.runtime.pipeline import Pipeline

logger = logging.getLogger("scorekeeper.worker")


class Input(NamedTuple):
    topic: str
    """Without the cluster's prefix."""
    partition: int
    offset: int
    key: str
    value: bytes
    timestamp: float

    @property
    def origin(self) -> str:
        return f"{self.topic}/{self.partition}@{self.offset}"

    @property
    def role(self) -> Role:
        return cast(Role, INBOXES.get(self.topic, "harness"))


class Output(NamedTuple):
    topic: Topic
    event: Header
    value: bytes


class Stage(Protocol):
    recovery: Recovery | None

    def is_new_to(self, key: str) -> bool:
        """Whether it knows nothing of that board, and so should look at the log before it starts one."""

    def handle(self, record: Input) -> list[Output]:
        """Raises BadInput or NotPermitted for a record that can never be handled."""


class Extractor:
    """It is also the door for turns that a plain Kafka client published."""

    recovery: Recovery | None = None

    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._pipeline, self._partitions = Pipeline(settings.catalogue), log.partitions

    def is_new_to(self, key: str) -> bool:
        return False

    def handle(self, record: Input) -> list[Output]:
        if record.topic != Topic.TURNS or b'"input_hash"' not in record.value:
            entry = self._admit(record)
            return [Output(Topic.TURNS, entry, encode(entry))]
        entry = decode(Entry, record.value)
        if partition_of(entry.board, self._partitions) != record.partition:
            raise BadInput("a stamped turn must be keyed by its board, with the murmur2 partitioner")
        reading = self._pipeline.read(entry)
        return [Output(Topic.CLAIMS, reading, encode(reading))]

    def _admit(self, record: Input) -> Entry:
        """Its id comes from the record, so that reading it twice gives a repeat."""
        turn = door.validate(Turn, door.parse_json(record.value))
        stamps = {"turn_id": turn.turn_id or record.origin, "root": turn.root or turn.cwd}
        if record.key and "board" not in turn.model_fields_set:
            stamps["board"] = door.validate(Turn, {"board": record.key, "agent": turn.agent, "reply": ""}).board
        # The producer chooses a record's timestamp, so it counts only if it is not in the future.
        sent_at = instant(datetime.fromtimestamp(min(max(record.timestamp, 0), 2**33), UTC))
        return door.admit(
            turn.model_copy(update=stamps), record.role, min(sent_at, door.now()), credential=record.topic
        )


class Detector:
    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._pipeline = Pipeline(settings.catalogue)
        self._has_decided = False
        """Whether the snapshot holds verdicts that this process decided."""
        recovery = Recovery(settings.home / "state", log, Topic.RULINGS, self._recover)
        self.recovery: Recovery | None = recovery
        self._state = recovery.snapshot

    def is_new_to(self, key: str) -> bool:
        return self._state.mark(key, 1) is None

    def handle(self, record: Input) -> list[Output]:
        reading = decode(Reading, record.value)
        board = self._state.boards[reading.board]
        if known := board.turn(reading.receipt_id):
            if known.input_hash != reading.input_hash:
                raise reused_id(reading)
            return []
        verdict = self._pipeline.decide(board, reading)
        self._take(verdict, value := encode(verdict))
        self._has_decided = True
        return [Output(Topic.RULINGS, verdict, value)]

    def _take(self, verdict: Verdict, value: bytes) -> None:
        board = self._state.boards[verdict.board]
        board.fold(board.upgraded(verdict))
        self._state.set_mark(verdict.board, verdict.sequence, mark_of(value))

    def _recover(self, record: Record) -> None:
        verdict = decode(Verdict, record.value)
        board = self._state.boards[verdict.board]
        fit = _fit(verdict, record.value, board.sequence, self._state)
        if fit is Fit.EXTENDS and not board.turn(verdict.receipt_id):
            self._take(verdict, record.value)
        elif fit is Fit.FORK and self._has_decided:
            # Which came first cannot be told from here. Folding afresh from the log will tell.
            raise BrokenChain(
                f"another detector ruled otherwise on board {verdict.board!r} at sequence "
                f"{verdict.sequence}; do all run the same release and config?"
            )


class Notary:
    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._keyring, self._log = Keyring(settings), log
        self._trust = self._keyring.trust()
        self._trust.add(self._keyring.private_key(None).public)
        recovery = Recovery(settings.home / "state", log, Topic.RECEIPTS, self._recover)
        self.recovery: Recovery | None = recovery
        self._state = recovery.snapshot
        self._searched: dict[tuple[str, int], int] = {}
        """For a board and a missing sequence, the offset up to which the rulings do not hold it."""

    def is_new_to(self, key: str) -> bool:
        return not self._state.progress.head(key).sequence

    def handle(self, record: Input) -> list[Output]:
        verdict = decode(Verdict, record.value)
        head = self._state.progress.head(verdict.board)
        fit = _fit(verdict, record.value, head.sequence, self._state)
        if fit is Fit.FORK:
            raise BadInput(
                f"board {verdict.board!r} forks: another verdict is already signed at sequence {verdict.sequence}"
            )
        signed: list[Output] = []
        try:
            if fit is Fit.EXTENDS:
                signed.append(self._sign(verdict, record.value))
            elif fit is Fit.GAP:
                self._keyring.private_key(head.key_id)  # Without it, there is no point in searching.
                for each in self._fill_gap(verdict.board, head.sequence + 1, record):
                    signed.append(each)  # The snapshot has it, so it is sent even if the next one's key is missing.
        except BadConfig as error:  # The board's verdicts stay in the topic, and other boards go on.
            logger.error("a board is stalled: %s", error, extra={"board": verdict.board})
        return signed

    def _fill_gap(self, board: str, missing: int, latest: Input) -> Iterator[Output]:
        """Go back for the verdicts that were passed over, while the board's key was missing for instance."""
        start = self._searched.pop((board, missing), 0)
        for record in self._log.read(Topic.RULINGS, {latest.partition: start}, board):
            with suppress(BadInput):
                if (verdict := decode(Verdict, record.value)).sequence == missing:
                    missing += 1
                    yield self._sign(verdict, record.value)
            if record.offset >= latest.offset:
                break
        self._searched[board, missing] = latest.offset

    def _sign(self, verdict: Verdict, value: bytes) -> Output:
        head = self._state.progress.head(verdict.board)
        signed = notarise(orjson.loads(value), head, self._keyring.private_key)
        receipt, stored = Receipt.model_validate(signed | verdict.__dict__), canonical(signed)
        self._take(receipt, stored, value)
        return Output(Topic.RECEIPTS, receipt, stored)

    def _take(self, receipt: Receipt, stored: bytes, verdict: bytes) -> None:
        self._state.progress.set_head(receipt.board, Head.after(receipt.seal, stored))
        self._state.set_mark(receipt.board, receipt.sequence, mark_of(verdict))

    def _recover(self, record: Record) -> None:
        """A forgery is passed over, and the readers halt its board.

        A receipt under a key that is not known here does count: to pass over it would be to sign the board afresh.
        """
        document = mapping(orjson.loads(record.value))
        if self._trust.fault(document) is None or document.get("key_id") not in self._trust.keys:
            receipt = decode(Receipt, record.value)
            if self._state.progress.head(receipt.board).fit(receipt.seal) is Fit.EXTENDS:
                self._take(receipt, record.value, verdict_in(document))


def _fit(verdict: Verdict, value: bytes, last: int, state: Snapshot) -> Fit:
    return fit_in_order(last, verdict.sequence, lambda: state.mark(verdict.board, verdict.sequence) == mark_of(value))


STAGES: dict[str, type[Extractor | Detector | Notary]] = {
    "extractor": Extractor,
    "detector": Detector,
    "notary": Notary,
}
