"""From one input record to the records to send."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import NamedTuple

from scorekeeper.events.errors import ScorekeeperError, TooLarge, TurnIdReused
from scorekeeper.events.log.interface import DeadLetter
from scorekeeper.events.log.kafka import DEAD_LETTERS, MAX_RECORD_BYTES, KafkaLog
from scorekeeper.events.stages import Header
from scorekeeper.services import door
from scorekeeper.services.config import metrics
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.recovery import is_fault_of_record
from scorekeeper.services.runtime.kafka.signer import Notary
from scorekeeper.services.runtime.kafka.stages import Detector, Extractor, Input, Output, Stage
from scorekeeper.services.runtime.kafka.unsigned import Unsigned

STAGES: dict[str, Callable[[Settings, KafkaLog], Stage]] = {
    "extractor": Extractor,
    "detector": Detector,
    "notary": Notary,
}

_MAX_VALUE_BYTES = MAX_RECORD_BYTES - 2**16

log = logging.getLogger("scorekeeper.worker")


class Outgoing(NamedTuple):
    topic: str
    key: str
    value: bytes
    content: Header | DeadLetter
    generation: int | None = None
    """Of the board key that its input had, so that the two are erased together."""


def outgoing(worker: str, stage: Stage, record: Input) -> list[Outgoing]:
    """A record that cannot be handled becomes a dead letter, so that its partition moves on."""
    try:
        with stage.recovery.snapshot.cache.savepoint() if stage.recovery else nullcontext():
            outputs = stage.handle(record)
            if any(len(each.value) > _MAX_VALUE_BYTES for each in outputs):
                raise TooLarge(f"the {worker}'s output for it is over {_MAX_VALUE_BYTES} bytes")
    except Unsigned as error:
        log.error("%s", error, exc_info=error.__cause__, extra={"worker": worker, "board": error.board})
        return [_as_outgoing(error.as_letter())]
    except Exception as error:
        if not is_fault_of_record(error):
            raise
        return [_dead_letter(worker, stage, record, error)]
    metrics.WORKER_RECORDS.labels(worker, "passed" if outputs else "repeat").inc()
    return addressed(outputs, record.generation)


def addressed(outputs: Sequence[Output], generation: int | None = None) -> list[Outgoing]:
    return [Outgoing(each.topic, each.event.board, each.value, each.event, generation) for each in outputs]


def _dead_letter(worker: str, stage: Stage, record: Input, error: Exception) -> Outgoing:
    known = isinstance(error, ScorekeeperError)
    reason = str(error) if known else f"the {worker} raised {type(error).__name__}"
    reason += "; its content is in the turns topic" if isinstance(error, TurnIdReused) else ""
    letter = door.dead_letter(
        record.origin, reason, record.value, record.role, record.key[:256] or None, redaction=stage.redaction
    )
    log.warning("%s was dead-lettered as %s", record.origin, letter.id, exc_info=not known, extra={"worker": worker})
    metrics.WORKER_RECORDS.labels(worker, "dead_lettered").inc()
    return _as_outgoing(letter)._replace(generation=record.generation)


def _as_outgoing(letter: DeadLetter) -> Outgoing:
    return Outgoing(DEAD_LETTERS, letter.id, letter.model_dump_json().encode(), letter)
