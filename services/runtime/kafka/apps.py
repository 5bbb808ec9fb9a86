"""One Faust app for each worker, built so that it loses nothing.

Faust acknowledges an event however its handler ends, and does not check that output was delivered. So records go
past its streams, a batch is acknowledged only once all its output is on the broker, and any failure ends the
process before Faust can see it. Output is deterministic, so whatever is then done twice is a repeat.
"""

import asyncio
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import count
from typing import Any, NoReturn

import faust
from aiokafka import AIOKafkaProducer

from scorekeeper.events.errors import BrokenChain, CacheLost, ScorekeeperError, Unavailable
from scorekeeper.events.log.kafka import DEAD_LETTERS, INBOXES, MAX_RECORD_BYTES, Cluster, KafkaLog, partition_of
from scorekeeper.services.config import metrics
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.cluster import cluster_of
from scorekeeper.services.runtime.kafka.consumer import Consumer
from scorekeeper.services.runtime.kafka.fair_queue import MOST_IN_A_BATCH, FairQueue
from scorekeeper.services.runtime.kafka.handling import STAGES, Outgoing, addressed, outgoing
from scorekeeper.services.runtime.kafka.lag import INPUTS
from scorekeeper.services.runtime.kafka.stages import Input, Stage

_IDLE_SECONDS = 1.0
_FOLLOW_SECONDS = 10.0
_RESUME_SECONDS = 2.0
_PATIENCE_SECONDS = 45
_REBUILDS = 3
_SWITCH_SECONDS = 0.001
"""So that Faust's fetching thread brings in other boards' records during a batch."""

log = logging.getLogger("scorekeeper.worker")


def run_workers(kind: str, settings: Settings, metrics_port: int | None = None, host: str = "127.0.0.1") -> None:
    kafka = KafkaLog(cluster_of(settings))
    if kind == "all":
        kafka.close()
        _supervise(metrics_port, host)
    else:
        run_stage(kind, STAGES[kind](settings, kafka), kafka, settings)


def run_stage(name: str, stage: Stage, kafka: KafkaLog, settings: Settings) -> None:
    if stage.recovery:
        stage.recovery.follow()  # Before it joins the group, so that no partition waits for this.
    sys.setswitchinterval(_SWITCH_SECONDS)
    cluster, session = kafka.cluster, settings.number("KAFKA_SESSION_SECONDS", 15)
    prepare(str(settings.home))
    (state := settings.home / "state").mkdir(exist_ok=True)  # Faust makes its own folder, but not that one's parent.
    app = faust.App(
        cluster.topic(name),
        broker=[f"kafka://{each.strip()}" for each in cluster.servers.split(",")],
        broker_credentials=_credentials(cluster),
        broker_session_timeout=session,
        broker_heartbeat_interval=min(session / 6, 2),
        broker_rebalance_timeout=4 * session,
        broker_request_timeout=5 * session,
        broker_commit_interval=1,
        broker_max_poll_records=2 * MOST_IN_A_BATCH,
        consumer_auto_offset_reset="earliest",
        consumer_max_fetch_size=2**20,
        stream_recovery_delay=0,
        key_serializer="raw",
        value_serializer="raw",
        store="memory://",
        datadir=state / "faust",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
    )
    app.transport.Consumer = Consumer
    runner = _Runner(name, stage, kafka, app.consumer)
    app.agent(app.topic(*map(cluster.topic, INPUTS[name])), name=name)(runner.consume)
    worker = faust.Worker(app, override_logging=False, redirect_stdouts=False, quiet=True)
    worker.spinner = None  # It would put escape codes among the JSON logs.
    worker.execute_from_commandline()


class _Runner:
    def __init__(self, name: str, stage: Stage, kafka: KafkaLog, consumer: Consumer) -> None:
        self._name, self._stage, self._kafka, self._consumer = name, stage, kafka, consumer
        consumer.waiting = asyncio.Queue(2 * MOST_IN_A_BATCH)
        self._generation, self._followed, self._resumed = -1, time.monotonic(), time.monotonic()

    async def consume(self, stream: Any) -> None:
        working = asyncio.create_task(self._work())
        try:
            async for _ in stream.noack():  # To read the stream is to subscribe to its topics.
                raise AssertionError("a record went past the consumer's queue")
        finally:
            working.cancel()

    async def _work(self) -> None:
        """Takes one record when idle, and under load a batch in which the boards take turns."""
        fair, waiting = FairQueue[Any](), self._consumer.waiting
        producer = AIOKafkaProducer(
            **self._kafka.cluster.connection(),
            enable_idempotence=True,
            max_request_size=MAX_RECORD_BYTES,
            max_batch_size=2**18,
        )
        try:
            await producer.start()
            log.info("started", extra={"worker": self._name})
            while True:
                for message in await _gathered(waiting, 2 * MOST_IN_A_BATCH - len(fair), is_idle=not fair):
                    fair.put(message.tp, self._board_of(message), message)
                messages, began = fair.take(), time.thread_time()
                await self._process(messages, producer)
                for message in fair.finish(len(messages), time.thread_time() - began):
                    self._consumer.ack(message)
                metrics.note_progress(self._name)
        except Exception as error:
            self._die(error)
        finally:
            await asyncio.shield(producer.stop())

    async def _process(self, messages: Sequence[Any], producer: AIOKafkaProducer) -> None:
        records = [record for message in messages if (record := self._input(message))]
        if preparation := self._stage.preparation(records):
            await asyncio.to_thread(preparation)
        for rebuilds in count():
            try:
                await self._recover(messages)
                await self._handle(records, producer)
                if (recovery := self._stage.recovery) and recovery.snapshot.needs_compacting():
                    await asyncio.to_thread(recovery.snapshot.compact)
                return
            except CacheLost as error:
                if rebuilds == _REBUILDS:
                    raise
                log.warning("%s", error, extra={"worker": self._name})
                self._followed = float("-inf")

    async def _recover(self, messages: Sequence[Any]) -> None:
        """After a rebalance, another copy may have carried these boards on."""
        generation = max((message.generation_id for message in messages), default=self._generation)
        recovery = self._stage.recovery
        due = generation != self._generation or time.monotonic() - self._followed > _FOLLOW_SECONDS
        self._generation = generation
        if recovery and (due or any(map(self._stage.is_new_to, {_key(message) for message in messages}))):
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while True:
                try:
                    await asyncio.to_thread(recovery.follow)
                    break
                except Unavailable:
                    if time.monotonic() > deadline:
                        raise
                    await asyncio.sleep(0.5)
            self._followed = time.monotonic()

    def _board_of(self, message: Any) -> str | None:
        """A plain client's key need not be its board, so its records keep their partition's order."""
        is_inbox = message.topic.removeprefix(self._kafka.cluster.prefix + ".") in INBOXES
        return _key(message) if not is_inbox and "ce_id" in dict(message.headers or ()) else None

    def _input(self, message: Any) -> Input | None:
        """None if its board's key is destroyed."""
        topic = message.topic.removeprefix(self._kafka.cluster.prefix + ".")
        if (opened := self._kafka.incoming(topic, message.value or b"")) is None:
            return None
        place = (topic, message.partition, message.offset)
        return Input(*place, _key(message), opened.value, message.timestamp, opened.generation)

    async def _handle(self, records: Sequence[Input], producer: AIOKafkaProducer) -> None:
        """The snapshot is committed last, so it never holds what the log does not."""
        snapshot = self._stage.recovery and self._stage.recovery.snapshot
        with snapshot.cache.transaction() if snapshot else nullcontext():
            messages = [each for record in records for each in outgoing(self._name, self._stage, record)]
            offsets = await self._deliver(messages, producer)
            if time.monotonic() - self._resumed > _RESUME_SECONDS:
                await self._deliver(addressed(await asyncio.to_thread(self._stage.resume)), producer)
                self._resumed = time.monotonic()
            for partition, written in offsets.items():
                if snapshot and written[-1] - written[0] + 1 == len(written):
                    snapshot.progress.skip_own(partition, written[0], written[-1] + 1)

    async def _deliver(self, messages: Sequence[Outgoing], producer: AIOKafkaProducer) -> dict[int, list[int]]:
        """Returns the offsets that the stage's own output took in each partition."""
        cluster, partitions = self._kafka.cluster, self._kafka.partitions
        async with asyncio.timeout(_PATIENCE_SECONDS):
            sent = [
                await producer.send(
                    cluster.topic(topic), record[0], key.encode(), partition_of(key, partitions), headers=record[1]
                )
                for topic, key, value, content, generation in messages
                if (record := self._kafka.outgoing(content, value, generation))
            ]
            delivered = await asyncio.gather(*sent)
        offsets: dict[int, list[int]] = {}
        for each in delivered:
            if not each.topic.endswith(DEAD_LETTERS):
                offsets.setdefault(each.partition, []).append(each.offset)
        return offsets

    def _die(self, error: Exception) -> NoReturn:
        known = isinstance(error, ScorekeeperError)
        log.critical(
            "stopping: %s", error if known else type(error).__name__, exc_info=not known, extra={"worker": self._name}
        )
        if isinstance(error, BrokenChain) and self._stage.recovery:
            self._stage.recovery.snapshot.cache.discard()
        os._exit(1)


async def _gathered(waiting: "asyncio.Queue[Any]", most: int, *, is_idle: bool) -> list[Any]:
    try:
        async with asyncio.timeout(_IDLE_SECONDS):
            first = [await waiting.get()] if is_idle else []
    except TimeoutError:
        return []
    await asyncio.sleep(0)  # The consumer's turn, even after a batch that sent nothing.
    return first + [waiting.get_nowait() for _ in range(min(waiting.qsize(), most - len(first)))]


def _key(message: Any) -> str:
    return bytes(message.key or b"").decode(errors="replace")


def _credentials(cluster: Cluster) -> Any:
    if "SASL" in cluster.protocol:
        return faust.SASLCredentials(
            username=cluster.username, password=cluster.password, mechanism=cluster.mechanism, ssl_context=cluster.tls
        )
    return faust.SSLCredentials(cluster.tls) if cluster.tls else None


def _supervise(metrics_port: int | None, host: str) -> None:
    """Each in a process of its own, in the same groups as separate workers. When one ends, all do."""
    command = [sys.executable, "-m", "scorekeeper.services.launch", "worker"]
    children = [
        subprocess.Popen(
            [*command, name, *(["--host", host, "--metrics-port", str(metrics_port + index)] if metrics_port else [])]
        )
        for index, name in enumerate(STAGES, 1)
    ]
    stopping: list[int] = []
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda number, _: stopping.append(number))
    while not stopping and all(child.poll() is None for child in children):
        time.sleep(0.2)
    for child in children:
        child.terminate()
    failed = [child.wait() not in (0, -signal.SIGTERM) for child in children]
    sys.exit(int(any(failed) or not stopping))
