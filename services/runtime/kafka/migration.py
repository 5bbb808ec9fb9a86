"""Moves an embedded history onto Kafka. Receipts go over byte for byte, so they still verify."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import orjson

from scorekeeper.events.errors import BadConfig, BadInput
from scorekeeper.events.log.interface import Record
from scorekeeper.events.stages import Entry, Header, Receipt, Verdict
from scorekeeper.events.wire import Topic, decode
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.notary import verdict_in
from scorekeeper.services.runtime.embedded import EmbeddedRuntime
from scorekeeper.services.runtime.kafka.runtime import KafkaRuntime

_BATCH_RECORDS = 500


def migrate(settings: Settings) -> int:
    """Safe to run again after an interruption: what is sent twice is a repeat."""
    if not settings.kafka or not (settings.home / "log.db").exists():
        raise BadConfig(f"this needs SCOREKEEPER_KAFKA, and an embedded log in {settings.home}")
    with closing(EmbeddedRuntime(settings)) as source, closing(KafkaRuntime(settings)) as target:
        source.catch_up()
        target.catch_up()
        heads = source.views.heads()
        for name in heads.keys() & target.views.heads().keys():
            shared = min(heads[name].sequence, target.views.head(name).sequence)
            if source.views.history.stored_at(name, shared) != target.views.history.stored_at(name, shared):
                raise BadInput(f"board {name!r} already has another history on Kafka")
        # From the last topic back, so that each worker finds its own output already there.
        for topic in (Topic.RECEIPTS, Topic.RULINGS, Topic.TURNS):
            events = _events(topic, source.log.read(Topic.TURNS if topic is Topic.TURNS else Topic.RECEIPTS))
            while batch := list(islice(events, _BATCH_RECORDS)):
                target.log.append(topic, batch)
        target.log.add_dead_letters(list(source.log.dead_letters()))
        return sum(head.sequence for head in heads.values())


def _events(topic: Topic, records: Iterator[Record]) -> Iterator[tuple[Header, bytes]]:
    models: dict[Topic, type[Header]] = {Topic.TURNS: Entry, Topic.RULINGS: Verdict, Topic.RECEIPTS: Receipt}
    for record in records:
        value = verdict_in(orjson.loads(record.value)) if topic is Topic.RULINGS else record.value
        yield decode(models[topic], value), value
