"""Records what is in a fleet's Kafka topics, and puts such a recording back."""

import json
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.structs import OffsetAndMetadata

from scorekeeper.services.runtime.kafka.lag import INPUTS
from tests.support import kafka

PARTITIONS = 2
_TOPICS = ("receipts", "rulings", "claims", "turns", "inbox")


def recording(fleet):
    """Each record, and how far each worker has come."""
    committed = {worker: _committed(fleet, worker) for worker in INPUTS}
    return json.dumps({"committed": committed, "records": {name: records(fleet, name) for name in _TOPICS}}, indent=1)


def restore(path, fleet):
    recorded = json.loads(path.read_text())
    with kafka.producer(fleet) as producer:
        for name, listed in recorded["records"].items():
            for each in listed:
                headers = [(key, value.encode()) for key, value in each["headers"].items()]
                value, key = each["value"].encode(), each["key"].encode()
                producer.send(kafka.topic(fleet, name), value, key, headers, each["partition"]).get(60)
    for worker, places in recorded["committed"].items():
        with closing(
            KafkaConsumer(bootstrap_servers=fleet.settings().kafka, group_id=kafka.topic(fleet, worker))
        ) as member:
            offsets = {
                TopicPartition(kafka.topic(fleet, name), at): OffsetAndMetadata(end, "", -1) for name, at, end in places
            }
            member.assign(list(offsets))
            member.commit(offsets)


def records(fleet, name):
    places, found = [TopicPartition(kafka.topic(fleet, name), each) for each in range(PARTITIONS)], []
    with closing(KafkaConsumer(bootstrap_servers=fleet.settings().kafka, auto_offset_reset="earliest")) as consumer:
        consumer.assign(places)
        total = sum(consumer.end_offsets(places).values())
        while len(found) < total:
            found += [each for batch in consumer.poll(200).values() for each in batch]
    return [
        {
            "partition": each.partition,
            "key": each.key.decode(),
            "headers": {key: value.decode() for key, value in each.headers},
            "value": each.value.decode(),
        }
        for each in sorted(found, key=lambda each: (each.partition, each.offset))
    ]


def _committed(fleet, worker):
    with KafkaAdminClient(bootstrap_servers=fleet.settings().kafka) as admin:
        [offsets] = admin.list_group_offsets([kafka.topic(fleet, worker)]).values()
    return sorted([place.topic.partition(".")[2], place.partition, each.offset] for place, each in offsets.items())
