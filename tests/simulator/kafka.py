"""The real stages and read models over topics in memory, with a consumer group of two copies for each stage.

`Worker.poll` stands in for the Faust app in `services/runtime/kafka/apps.py`, and takes its steps in the same order.
"""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace

from scorekeeper.events.errors import BadConfig, CacheLost
from scorekeeper.events.log.interface import DeadLetter, Record
from scorekeeper.events.log.kafka import DEAD_LETTERS, partition_of
from scorekeeper.events.wire import Topic
from scorekeeper.services.runtime.kafka.handling import STAGES, addressed, outgoing
from scorekeeper.services.runtime.kafka.runtime import KafkaRuntime
from scorekeeper.services.runtime.kafka.stages import Input
from tests.simulator.faults import harm
from tests.simulator.world import World

INPUTS = {"extractor": Topic.TURNS, "detector": Topic.CLAIMS, "notary": Topic.RULINGS}


class MemoryLog:
    """As much of KafkaLog as the stages and the runtime use."""

    partitions, identity, keys = 3, "memory", None

    def __init__(self, reached=lambda point, weight: None):
        self.records, self._reached = defaultdict(list), reached

    def send(self, topic, key, value):
        self._reached("before send", 0.3)
        partition = partition_of(key, self.partitions)
        records = self.records[topic, partition]
        records.append(record := Record(partition, len(records), key, value))
        self._reached("after send", 0.3)
        return record

    def append(self, topic, events):
        for event, value in events:
            self.send(topic, event.board, value)

    def read(self, topic, start=None, board=None):
        found = [self.records[topic, each][(start or {}).get(each, 0) :] for each in range(self.partitions)]
        return (record for records in found for record in records if board in (None, record.board))

    def dead_letters(self):
        latest = {each.board: each.value for each in self.read(DEAD_LETTERS)}
        return map(DeadLetter.model_validate_json, filter(None, latest.values()))

    def clear_dead_letters(self, ids):
        for each in ids:
            self.send(DEAD_LETTERS, each, None)


class Worker:
    def __init__(self, name, settings, log):
        self.name, self._log, self._generation = name, log, None
        self.stage = STAGES[name](settings, log)

    def poll(self, records, generation):
        try:
            self._handle(records, generation)
        except CacheLost:
            self._generation = None
            self._handle(records, generation)

    def _handle(self, records, generation):
        recovery, topic = self.stage.recovery, INPUTS[self.name]
        if recovery and (generation != self._generation or any(self.stage.is_new_to(each.board) for each in records)):
            recovery.follow()
        self._generation = generation
        inputs = [Input(topic, each.partition, each.offset, each.board, each.value, 0) for each in records]
        with recovery.snapshot.cache.transaction() if recovery else nullcontext():
            messages = [message for each in inputs for message in outgoing(self.name, self.stage, each)]
            sent = [self._log.send(each.topic, each.key, each.value) for each in messages]
            sent = [record for record, each in zip(sent, messages, strict=True) if each.topic != DEAD_LETTERS]
            for each in addressed(self.stage.resume()):
                self._log.send(each.topic, each.key, each.value)
            if recovery and sent and sent[-1].offset - sent[0].offset + 1 == len(sent):
                recovery.snapshot.progress.skip_own(sent[0].partition, sent[0].offset, sent[-1].offset + 1)

    def close(self):
        if self.stage.recovery:
            self.stage.recovery.close()


class KafkaWorld(World):
    def __init__(self, draw, folder):
        super().__init__(draw, folder)
        self.log = MemoryLog(self.reached)
        self._gateway, self._workers, self._running = None, {}, []
        self._committed, self._generations = defaultdict(int), defaultdict(int)
        self._owners = defaultdict(int)
        """For a stage and a partition, the copy that has it."""

    def submit(self, entries):
        return self._in_gateway(lambda runtime: runtime.submit(entries))

    def work(self):
        for name in self.draw.choices(list(STAGES), k=5):
            self._poll(name)
        if self.draw.random() < 0.3:
            self._in_gateway(self.look)

    def strike(self):
        self.draw.choice([self.crash, self._harm, self._rebalance, self._rebalance, self.change_keys])()

    def settle(self, closing):
        self._runtime().submit(closing)
        for name in STAGES:
            failures = 0
            while self._waiting(name):
                failures += not self._poll(name)
                assert failures < 10, f"the {name} keeps failing, though the faults have stopped"
        for _ in range(10):
            if any(self.log.dead_letters()):
                self._work(("notary", 0), [])
        self._runtime().catch_up()

    def runtimes(self):
        return [self._runtime()]

    def close(self):
        for each in filter(None, [self._gateway, *self._workers.values()]):
            each.close()

    def _harm(self):
        if caches := sorted(self.settings.home.rglob("*.db")):
            self.note("harm", harm(self.draw.choice(caches), self.draw))

    def _rebalance(self):
        """A copy that is in the middle of a batch does not know, and goes on to send what it has decided."""
        name = self._running[-1][0] if self._running else self.draw.choice(list(STAGES))
        self.note("rebalance", name)
        self._generations[name] += 1
        for partition in range(self.log.partitions):
            self._owners[name, partition] = 1 - self._owners[name, partition]
        self._poll(name)

    def _waiting(self, name):
        partitions = range(self.log.partitions)
        found = (self.log.records[INPUTS[name], each][self._committed[name, each] :] for each in partitions)
        return [records for records in found if records]

    def _poll(self, name):
        if not (waiting := self._waiting(name)):
            return True
        records = self.draw.choice(waiting)[: self.draw.randint(1, 8)]
        return self._work((name, self._owners[name, records[0].partition]), records)

    def _work(self, copy, records):
        name, generation = copy[0], self._generations[copy[0]]
        if copy in self._running:
            return False

        def work():
            if copy not in self._workers:
                self._workers[copy] = Worker(name, self.settings, self.log)
            self._workers[copy].poll(records, generation)
            self.reached("before the offset commit", 2)
            if records and generation == self._generations[name]:
                self._committed[name, records[0].partition] = records[-1].offset + 1

        self._running.append(copy)
        self.trace.append(f"workers {self._running}")
        try:
            done = self.attempt(work, lambda: None)
        except BadConfig:  # A notary does not start without its key.
            done = False
        self._running.pop()
        if not done and copy in self._workers:  # Any failure ends a worker's process.
            self._workers.pop(copy).close()
        return done

    def _runtime(self):
        if self._gateway is None:
            self._gateway = KafkaRuntime(replace(self.settings, environment={"SCOREKEEPER_KAFKA": "unused"}))
            self._gateway.log = self.log
        return self._gateway

    def _in_gateway(self, work):
        return self.attempt(lambda: work(self._runtime()), self._end_gateway)

    def _end_gateway(self):
        self._gateway.close()
        self._gateway = None
