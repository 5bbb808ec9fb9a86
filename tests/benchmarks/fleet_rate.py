"""The rate and latency of the workers on Kafka, beside Faust apps that only pass each record on.

As a program, it is one of those apps: `python -m tests.benchmarks.fleet_rate SOURCE TARGET`.
"""

import sys
import time
from itertools import pairwise

from kafka import KafkaConsumer, TopicPartition

from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic, encode
from scorekeeper.services import door
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.cluster import cluster_of
from tests.benchmarks.timing import percentile, seconds
from tests.support import kafka
from tests.support.processes import ROOT
from tests.support.turns import two_kilobytes

TURNS, BOARDS, PARTITIONS = 10_000, 50, 4


def measure(folder):
    entries = (door.admit(Turn.model_validate(each), "harness") for each in two_kilobytes(TURNS + 2300, boards=BOARDS))
    events, rates = [(each, encode(each)) for each in entries], {}
    with kafka.Broker(folder) as broker:
        for name, copies in (("pass-through", 1), ("ours", 1), ("ours", 2)):
            with kafka.fleet(broker, folder / f"{name}-{copies}", PARTITIONS) as fleet:
                fleet.environment["PYTHONPATH"] = str(ROOT)
                if name == "ours":
                    for _ in range(copies):
                        fleet.start("worker", "all")
                else:
                    for source, target in pairwise(Topic):
                        fleet.start("-m", __name__, source, target, program=sys.executable)
                rates[name, copies], offered, waits = _drive(fleet, events)
            share = rates[name, copies] / rates["pass-through", 1]
            yield (
                f"{name}, {copies} of each: {rates[name, copies]:.0f} turns a second ({share:.0%}), of "
                f"{offered:.0f} offered; one at a "
                f"time, p50 {1000 * percentile(waits, 0.5):.0f} ms, p99 {1000 * percentile(waits, 0.99):.0f} ms"
            )


def _drive(fleet, events):
    log = KafkaLog(cluster := cluster_of(fleet.settings()))
    consumer = KafkaConsumer(bootstrap_servers=cluster.servers, auto_offset_reset="earliest")
    consumer.assign([TopicPartition(cluster.topic(Topic.RECEIPTS), each) for each in range(PARTITIONS)])

    def through(batch):
        log.append(Topic.TURNS, batch)
        waiting = {entry.receipt_id.encode() for entry, _ in batch}
        while waiting:
            assert [each.log.read_text() for each in fleet.started if each.poll() is not None] == []
            waiting -= {dict(each.headers)["ce_id"] for records in consumer.poll(200).values() for each in records}

    def drain():
        """By offsets alone: to read the receipts here would take a core from the workers."""
        while sum(log.ends(Topic.RECEIPTS).values()) < len(events):
            time.sleep(0.1)

    time.sleep(15)  # For every copy to join its group.
    through(events[:2000])
    waits = [seconds(lambda each=each: through([each])) for each in events[2000:2300]]
    consumer.close()
    publishing = seconds(lambda: log.append(Topic.TURNS, events[2300:]))
    draining = seconds(drain)
    log.close()
    return TURNS / (publishing + draining), TURNS / publishing, waits


def _pass_on(source, target):
    """Plain Faust, in its safe form: a batch is acknowledged once its deliveries have been awaited."""
    import asyncio

    import faust

    cluster = cluster_of(Settings.load())
    options = {
        "web_enabled": False,
        "topic_allow_declare": False,
        "topic_disable_leader": True,
        "stream_recovery_delay": 0,
    }
    app = faust.App(
        cluster.topic(f"pass-{source}"),
        broker=f"kafka://{cluster.servers}",
        key_serializer="raw",
        value_serializer="raw",
        **options,
    )
    onward = app.topic(cluster.topic(target))

    @app.agent(app.topic(cluster.topic(source)))
    async def forward(stream):
        async for batch in stream.noack_take(500, within=0.005):
            messages = [event.message for event in batch]
            await asyncio.gather(
                *[await onward.send(key=each.key, value=each.value, headers=each.headers) for each in messages]
            )
            for event in batch:
                await stream.ack(event)

    faust.Worker(app, quiet=True, loglevel="error").execute_from_commandline()


if __name__ == "__main__":
    _pass_on(*sys.argv[1:])
