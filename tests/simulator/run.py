"""One seed: a scenario, run through faults on both runtimes, replayed without them, and held to the invariants."""

import random
from contextlib import closing, contextmanager

from scorekeeper.events.stages import Entry
from scorekeeper.events.wire import Topic, decode
from tests.simulator import invariants
from tests.simulator.embedded import EmbeddedWorld
from tests.simulator.kafka import KafkaWorld
from tests.simulator.replay import Replay
from tests.simulator.scenario import Scenario
from tests.support.folders import folder_in_memory

INPUTS = 30


class Failure(AssertionError):
    def __init__(self, seed, name, error, trace):
        super().__init__(f"seed {seed}: {name}: {error!r}. To see it again: python -m tests.simulator 1 --first {seed}")
        self.name, self.trace = name, trace


def simulate(seed):
    """Returns how many faults of each kind struck."""

    @contextmanager
    def step(name, trace=()):
        try:
            yield
        except Exception as error:
            raise Failure(seed, name, error, trace) from error

    def check(invariant, *subjects, trace):
        with step(invariant.__name__.replace("_", " "), trace):
            invariant(*subjects)

    scenario = Scenario(random.Random(f"scenario {seed}"), INPUTS)
    entries = [each.entry for each in scenario.sent]
    with (
        folder_in_memory() as folder,
        scenario.typed_claims(),
        closing(EmbeddedWorld(random.Random(f"embedded {seed}"), folder / "embedded")) as embedded,
        closing(KafkaWorld(random.Random(f"kafka {seed}"), folder / "kafka")) as kafka,
    ):
        for world in (embedded, kafka):
            with step(f"running the {type(world).__name__}", world.trace):
                world.run(entries, scenario.closing)
            check(invariants.no_fork, world, trace=world.trace)
            check(invariants.nothing_acknowledged_is_lost, world, trace=world.trace)
        logged = [decode(Entry, each.value) for each in embedded.log.read(Topic.TURNS)]
        replay = Replay(logged, scenario, embedded.settings)
        check(invariants.replay_equals_live, embedded, replay, trace=embedded.trace)
        check(invariants.both_runtimes_give_the_same_bytes, embedded, kafka, trace=kafka.trace)
        check(invariants.replay_equals_live, kafka, replay, trace=kafka.trace)
    told = []
    for each in replay.steps:
        told.append(_in_words(each))
        for invariant in invariants.OF_EACH_STEP:
            check(invariant, each, trace=told)
    return embedded.counts + kafka.counts


def _in_words(step):
    reading, verdict = step.reading, step.verdict
    said = [f"{each.text} ({each.reach})" for each in reading.claims] or [reading.command or reading.excerpt]
    return (
        f"{reading.board} {reading.receipt_id[:6]} {reading.agent} as {step.speaker}/{reading.role} "
        f"at {reading.time[:19]}, {verdict.link} of {str(verdict.parent_receipt_id)[:6]}: {said[0]} -> "
        f"{[f'{each.op} {each.commitment_id} {each.against}' for each in verdict.rulings]}"
    )
