"""A fault run on three brokers: `python -m tests.support.faults TURNS`."""

import math
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic
from scorekeeper.services import door
from tests.support import kafka
from tests.support.processes import eventually
from tests.support.turns import lively

KINDS = ("extractor", "detector", "notary")
BOARDS, BATCHES = 50, 11
FROZEN_SECONDS = 9
"""Past the session time-out that test fleets have."""


class Crew:
    """The workers, restarted when they stop by themselves, as a supervisor would."""

    def __init__(self, fleet):
        self.fleet, self.restarts = fleet, 0
        self.workers = {kind: [fleet.start("worker", kind) for _ in range(2)] for kind in KINDS}

    def supervise(self):
        for kind, copies in self.workers.items():
            for index, each in enumerate(copies):
                if each.poll() is not None:
                    copies[index], self.restarts = self.fleet.start("worker", kind), self.restarts + 1

    def faults(self, broker):
        """Each step of this generator runs while a batch is on its way."""
        for kind in KINDS:
            self.workers[kind][0].kill()
            yield
        frozen = [self.workers[kind][1] for kind in KINDS]
        for each in frozen:
            each.send_signal(signal.SIGSTOP)
        yield
        time.sleep(FROZEN_SECONDS)
        yield
        for each in frozen:
            each.send_signal(signal.SIGCONT)
        yield
        self.workers["detector"].append(self.fleet.start("worker", "detector"))
        yield
        for kind in KINDS:
            self.workers[kind].pop(0).terminate()
        yield
        broker.kill_node(2)
        yield


def run(folder, count):
    entries = [door.admit(Turn.model_validate(each), "harness") for each in lively(count, BOARDS)]
    with (
        kafka.Broker(folder, nodes=3) as broker,
        kafka.fleet(broker, folder, partitions=6) as fleet,
        fleet.service() as service,
    ):
        crew, size = Crew(fleet), math.ceil(count / BATCHES)
        faults = crew.faults(broker)

        def settled(batch):
            crew.supervise()
            with suppress(Unavailable):
                return service.receipts(batch, 0.5)

        def stored(batch):
            with suppress(Unavailable):
                return service.submit(batch)

        for start in range(0, count, size):
            batch = entries[start : start + size]
            eventually(partial(stored, batch), 120)
            if start:
                time.sleep(0.3)
                next(faults, None)
                time.sleep(1)
                crew.supervise()
            else:
                eventually(partial(settled, batch), 180)
        eventually(lambda: settled(entries), 400)
        on_the_topic = Counter(each.value for each in service.log.read(Topic.RECEIPTS))
        assert len(on_the_topic) == count
        assert service.log.count_dead_letters() == 0
        assert fleet.json("verify")["receipts"] == count
        assert not service.views.halts()
        with fleet.service(KAFKA="") as embedded:
            embedded.submit(entries)
            embedded.catch_up()
            assert {each.value for each in embedded.log.read(Topic.RECEIPTS)} == on_the_topic.keys()
            for name in embedded.views.heads():
                assert list(embedded.board(name).commitments()) == list(service.board(name).commitments())
        return {
            "turns": count,
            "repeats on the receipts topic": on_the_topic.total() - count,
            "worker restarts": crew.restarts,
        }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(run(Path(scratch), int(sys.argv[1])))
