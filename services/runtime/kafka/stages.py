"""A worker as a step from one Kafka record to the records that follow from it. The notary is in `signer`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple, cast

from scorekeeper.events.credentials import INBOX
from scorekeeper.events.errors import BadInput, BrokenChain
from scorekeeper.events.log.interface import Record, reused_id
from scorekeeper.events.log.kafka import INBOXES, KafkaLog, partition_of
from scorekeeper.events.proof.chain import Fit, fit_in_order
from scorekeeper.events.stages import Entry, Header, Reading, Role, Verdict
from scorekeeper.events.times import instant
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services import door
from scorekeeper.services.config.redaction import DEFAULT_REDACTION
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.inbox_policies import InboxPolicies
from scorekeeper.services.runtime.kafka.recovery import Recovery, mark_of
from scorekeeper.services.runtime.pipeline import Pipeline


class Input(NamedTuple):
    topic: str
    """Without the cluster's prefix."""
    partition: int
    offset: int
    key: str
    value: bytes
    timestamp: float
    generation: int | None = None
    """Of the board key that it was encrypted with."""

    @property
    def origin(self) -> str:
        return f"{self.topic}/{self.partition}@{self.offset}"

    @property
    def role(self) -> Role:
        return cast(Role, INBOXES.get(self.topic, "harness"))

    @property
    def is_unstamped(self) -> bool:
        """For the extractor: whether a plain client published it."""
        return self.topic != Topic.TURNS or b'"input_hash"' not in self.value


class Output(NamedTuple):
    topic: Topic
    event: Header
    value: bytes


class Stage(ABC):
    recovery: Recovery | None = None
    redaction = DEFAULT_REDACTION
    """For its dead letters. Only the extractor sees input that has not passed the door."""

    @abstractmethod
    def handle(self, record: Input) -> list[Output]:
        """Raises BadInput or NotPermitted for a record that can never be handled."""

    def is_new_to(self, key: str) -> bool:
        """Whether it knows nothing of that board, and so should look at the log before it starts one."""
        return False

    def preparation(self, records: Sequence[Input]) -> Callable[[], None] | None:
        """Work that may block, and must be done before these records are handled."""
        return None

    def resume(self) -> list[Output]:
        """Called every few seconds, for the work that it had to put off."""
        return []


class Extractor(Stage):
    """It is also the door for turns that a plain Kafka client published."""

    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._pipeline, self._partitions = Pipeline(settings.catalogue), log.partitions
        self._home, self._log, self.redaction = settings.home, log, settings.redaction

    @cached_property
    def _policies(self) -> InboxPolicies:
        return InboxPolicies(self._home / "state", self._log)

    def preparation(self, records: Sequence[Input]) -> Callable[[], None] | None:
        return self._policies.follow if any(each.is_unstamped for each in records) else None

    def handle(self, record: Input) -> list[Output]:
        if record.is_unstamped:
            entry = self._admit(record)
            return [
                Output(Topic.TURNS, each, encode(each)) for each in (*self._policies.adoptions_before(entry), entry)
            ]
        entry = decode(Entry, record.value)
        if partition_of(entry.board, self._partitions) != record.partition:
            raise BadInput("a stamped turn must be keyed by its board, with the murmur2 partitioner")
        if entry.type == "erase" and "_policies" in vars(self):
            self._policies.forget(entry.board)
        reading = self._pipeline.read(entry)
        return [Output(Topic.CLAIMS, reading, encode(reading))]

    def _admit(self, record: Input) -> Entry:
        """Its id comes from the record, so that reading it twice gives a repeat."""
        turn = door.validate(Turn, door.parse_json(record.value))
        stamps = {"turn_id": turn.turn_id or record.origin, "root": turn.root or turn.cwd}
        if record.key and "board" not in turn.model_fields_set:
            stamps["board"] = door.validate(Turn, {"board": record.key, "agent": turn.agent, "reply": ""}).board
        # The producer chooses a record's timestamp. An agent's never counts, and a harness's not in the future.
        sent_at = instant(datetime.fromtimestamp(min(max(record.timestamp, 0), 2**33), UTC))
        recorded_at = door.now() if record.role == "agent" else min(sent_at, door.now())
        stamped, credential = turn.model_copy(update=stamps), INBOX + record.topic
        return door.admit(stamped, record.role, recorded_at, credential=credential, redaction=self.redaction)


class Detector(Stage):
    def __init__(self, settings: Settings, log: KafkaLog) -> None:
        self._pipeline = Pipeline(settings.catalogue)
        self._has_decided = False
        """Whether the snapshot holds verdicts that this process decided."""
        self.recovery = Recovery(settings.home / "state", log, Topic.RULINGS, self._recover)
        self._state = self.recovery.snapshot

    def is_new_to(self, key: str) -> bool:
        return not self._state.boards[key].sequence

    def handle(self, record: Input) -> list[Output]:
        reading = decode(Reading, record.value)
        board = self._state.boards[reading.board]
        if known := board.turn(reading.receipt_id):
            if known.input_hash != reading.input_hash:
                raise reused_id(reading)
            return []
        if self._state.was_erased(reading):
            return []
        verdict = self._pipeline.decide(board, reading)
        self._take(verdict, value := encode(verdict))
        self._has_decided = True
        return [Output(Topic.RULINGS, verdict, value)]

    def _take(self, verdict: Verdict, value: bytes) -> None:
        board = self._state.boards[verdict.board]
        if verdict.erases:
            self._state.note_erased_inputs(verdict.board)
        board.fold(board.upgraded(verdict))
        self._state.set_mark(verdict.board, verdict.sequence, mark_of(value))

    def _recover(self, record: Record) -> None:
        verdict = decode(Verdict, record.value)
        board = self._state.boards[verdict.board]
        fit = fit_of(verdict, record.value, board.sequence, self._state, erases=verdict.erases)
        if fit is Fit.EXTENDS and not board.turn(verdict.receipt_id):
            self._take(verdict, record.value)
        elif fit is Fit.FORK and self._has_decided:
            # Which came first cannot be told from here. Folding afresh from the log will tell.
            raise BrokenChain(
                f"another detector ruled otherwise on board {verdict.board!r} at sequence "
                f"{verdict.sequence}; do all run the same release and config?"
            )


def fit_of(verdict: Verdict, value: bytes, last: int, state: Snapshot, *, erases: bool = False) -> Fit:
    return fit_in_order(
        last, verdict.sequence, lambda: state.mark(verdict.board, verdict.sequence) == mark_of(value), erases=erases
    )
