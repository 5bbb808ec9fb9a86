"""The three workers, as steps from one Kafka record to the records that follow from it."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, Protocol, cast

import orjson

from scorekeeper.events.errors import BadInput, BrokenChain, NotPermitted
from scorekeeper.events.log.interface import Record, reused_id
from scorekeeper.events.log.kafka import INBOXES, KafkaLog, partition_of
from scorekeeper.events.model import canonical
from scorekeeper.events.proof.signing import Head
from scorekeeper.events.stages import Entry, Header, Reading, Receipt, Role, Verdict
from scorekeeper.events.times import instant
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.projections import board
from scorekeeper.services import door
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.detector import decide
from scorekeeper.services.extractor.worker import extract
from scorekeeper.services.notary import notarise
from scorekeeper.services.runtime.kafka.snapshot import Snapshot, mark_of

Refusal = (BadInput, NotPermitted)
"""Raised for a record that can never be handled. It is dead-lettered, and its partition moves on."""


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
    inputs: tuple[str, ...]
    snapshot: Snapshot | None

    def is_new_to(self, key: str) -> bool:
        """Whether it knows nothing of that board, and so should look at the log before it starts one."""

    def handle(self, record: Input) -> Output | None: ...


class Extractor:
    """It is also the door for turns that a plain Kafka client published."""

    inputs: tuple[str, ...] = (Topic.TURNS, *INBOXES)
    snapshot: Snapshot | None = None

    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._catalogue, self._partitions = settings.catalogue, log.partitions

    def is_new_to(self, key: str) -> bool:
        return False

    def handle(self, record: Input) -> Output:
        if record.topic != Topic.TURNS or b'"input_hash"' not in record.value:
            entry = self._admit(record)
            return Output(Topic.TURNS, entry, encode(entry))
        entry = decode(Entry, record.value)
        if partition_of(entry.board, self._partitions) != record.partition:
            raise BadInput("a stamped turn must be keyed by its board, with the murmur2 partitioner")
        reading = extract(entry, self._catalogue)
        return Output(Topic.CLAIMS, reading, encode(reading))

    def _admit(self, record: Input) -> Entry:
        """Its id and time come from the record, so that reading it twice gives the same entry."""
        turn = door.validate(Turn, door.parse_json(record.value))
        stamps = {"turn_id": turn.turn_id or record.origin, "root": turn.root or turn.cwd}
        if record.key and "board" not in turn.model_fields_set:
            stamps["board"] = door.validate(Turn, {"board": record.key, "agent": turn.agent, "reply": ""}).board
        recorded_at = instant(datetime.fromtimestamp(min(max(record.timestamp, 0), 2**33), UTC))
        return door.admit(turn.model_copy(update=stamps), record.role, recorded_at)


class Detector:
    inputs: tuple[str, ...] = (Topic.CLAIMS,)

    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._catalogue = settings.catalogue
        self._own = False
        """Whether the state holds verdicts that this process decided."""
        self._state = Snapshot(settings.home / "state", log, Topic.RULINGS, board.SCHEMA, self._recover)
        self.snapshot: Snapshot | None = self._state

    def is_new_to(self, key: str) -> bool:
        return self._state.mark(key, 1) is None

    def handle(self, record: Input) -> Output | None:
        reading = decode(Reading, record.value)
        state = board.Board(self._state.db, reading.board)
        if known := state.turn(reading.receipt_id):
            if known.input_hash != reading.input_hash:
                raise reused_id(reading)
            return None
        verdict = decide(state, reading, self._catalogue)
        self._take(verdict, value := encode(verdict))
        self._own = True
        return Output(Topic.RULINGS, verdict, value)

    def _take(self, verdict: Verdict, value: bytes) -> None:
        board.Board(self._state.db, verdict.board).fold(verdict)
        self._state.note(verdict.board, verdict.sequence, mark_of(value))

    def _recover(self, record: Record) -> None:
        with suppress(BadInput):  # The notary dead-letters it.
            verdict = decode(Verdict, record.value)
            state = board.Board(self._state.db, verdict.board)
            if verdict.sequence == state.sequence + 1 and not state.turn(verdict.receipt_id):
                self._take(verdict, record.value)
            elif self._own and self._state.mark(verdict.board, verdict.sequence) not in (None, mark_of(record.value)):
                # Which came first cannot be told from here. Folding afresh from the log will tell.
                raise BrokenChain(
                    f"another detector ruled otherwise on board {verdict.board!r} at sequence "
                    f"{verdict.sequence}; do all run the same release and config?"
                )


class Notary:
    inputs: tuple[str, ...] = (Topic.RULINGS,)
    _SCHEMA = (
        "CREATE TABLE IF NOT EXISTS heads (board TEXT PRIMARY KEY, sequence INTEGER, hash TEXT, key_id TEXT) "
        "WITHOUT ROWID"
    )

    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._keyring = Keyring(settings)
        self._trust = self._keyring.trust()
        self._trust.add(self._keyring.private_key(None).public)
        self._state = Snapshot(settings.home / "state", log, Topic.RECEIPTS, self._SCHEMA, self._recover)
        self.snapshot: Snapshot | None = self._state

    def is_new_to(self, key: str) -> bool:
        return not self._head(key).sequence

    def handle(self, record: Input) -> Output | None:
        verdict = decode(Verdict, record.value)
        head = self._head(verdict.board)
        is_signed = verdict.sequence <= head.sequence
        if is_signed and self._state.mark(verdict.board, verdict.sequence) != mark_of(record.value):
            raise BadInput(
                f"board {verdict.board!r} forks: another verdict is already signed at sequence {verdict.sequence}"
            )
        if verdict.sequence != head.sequence + 1:
            return None  # A repeat; or it lies past a hole, and will come again after what fills that.
        receipt, stored = notarise(verdict, head, self._keyring.private_key)
        self._take(receipt, stored, record.value)
        return Output(Topic.RECEIPTS, receipt, stored)

    def _head(self, name: str) -> Head:
        return Head(
            *self._state.db.execute("SELECT sequence, hash, key_id FROM heads WHERE board = ?", (name,)).fetchone()
            or ()
        )

    def _take(self, receipt: Receipt, stored: bytes, verdict: bytes) -> None:
        self._state.db.execute(
            "INSERT OR REPLACE INTO heads VALUES (?, ?, ?, ?)", (receipt.board, *Head.after(receipt, stored))
        )
        self._state.note(receipt.board, receipt.sequence, mark_of(verdict))

    def _recover(self, record: Record) -> None:
        with suppress(BadInput):  # The readers halt that board.
            receipt = decode(Receipt, record.value)
            head = self._head(receipt.board)
            if (receipt.sequence, receipt.previous_hash) == (head.sequence + 1, head.hash) and not self._trust.fault(
                document := orjson.loads(record.value)
            ):
                self._take(receipt, record.value, verdict_in(document))


def verdict_in(receipt: dict[str, object]) -> bytes:
    return canonical(
        {name: value for name, value in receipt.items() if name not in ("previous_hash", "key_id", "signature")}
    )


STAGES: dict[str, type[Extractor | Detector | Notary]] = {
    "extractor": Extractor,
    "detector": Detector,
    "notary": Notary,
}
