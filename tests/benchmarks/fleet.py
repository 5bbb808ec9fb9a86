"""CPU for each turn on Kafka, stage by stage, beside release 0.1.0, and what a large fleet would need.

Each release runs its own three workers, and its own `ingest`, which is both the door and a follower of the receipts.
"""

from collections import Counter

from tests.benchmarks import installed
from tests.benchmarks.timing import command, cpu_of, scaled
from tests.support import first_release, kafka
from tests.support.turns import two_kilobytes

TURNS, ROUNDS, BOARDS, PARTITIONS = scaled(10_000), 2, 50, 4
TARGET = 0.6
TURNS_A_SECOND = 100_000_000 / 86_400
CLIENT, BROKER = "door and read models", "broker"
_WARM_UP_TURNS = scaled(2000)


def measure(folder):
    releases = {"0.1.0": first_release.installed(), "now": installed.programs()}
    costs = {name: Counter() for name in releases}
    with kafka.Broker(folder) as broker:
        for number in range(ROUNDS):  # In turn, so that a slow spell falls on both.
            for name, programs in releases.items():
                costs[name].update(_seconds_a_turn(broker, folder / f"{name}-{number}", programs))
    old, new = ({stage: total / ROUNDS for stage, total in each.items()} for each in costs.values())
    yield f"{TURNS} turns of 2 KB on {BOARDS} boards, {ROUNDS} times. Microseconds of CPU for each turn, 0.1.0 and now:"
    for stage in old:
        yield f"  {stage}: {1e6 * old[stage]:.0f} and {1e6 * new[stage]:.0f} ({new[stage] / old[stage]:.0%})"
    before, now = (sum(each.values()) - each[BROKER] for each in (old, new))
    share = f"{now / before:.0%}; target at most {TARGET:.0%}"
    yield f"  all but the broker: {1e6 * before:.0f} and {1e6 * now:.0f} ({share})"
    cores = ", ".join(f"{stage} {TURNS_A_SECOND * cost:.2f}" for stage, cost in new.items())
    yield (
        f"100 million such turns a day are {TURNS_A_SECOND:.0f} a second. At an even rate they keep "
        f"{TURNS_A_SECOND * sum(new.values()):.1f} of these cores busy: {cores}"
    )
    slowest = max(("extractor", "detector", "notary"), key=new.get)
    yield (
        f"a board has one partition, and so one process of each worker: the {slowest} limits it to "
        f"{1 / new[slowest]:.0f} turns a second"
    )


def _seconds_a_turn(broker, folder, programs):
    program = programs / "scorekeeper"
    with kafka.fleet(broker, folder, PARTITIONS, program=program) as fleet:
        workers = kafka.start_workers(installed.use(fleet, programs), program=program)
        pids = {name: each.pid for name, each in workers.items()}
        pids[BROKER] = int((broker.folder / "node-1.pid").read_text())

        def ingest(count, start):
            path = fleet.write_lines("turns.jsonl", two_kilobytes(count, start, BOARDS))
            return command(fleet, "ingest", path).cpu_seconds

        ingest(_WARM_UP_TURNS, 0)
        starting = ingest(BOARDS, _WARM_UP_TURNS)
        before = {name: cpu_of(pid) for name, pid in pids.items()}
        used = {CLIENT: ingest(TURNS, _WARM_UP_TURNS + BOARDS) - starting}
        used |= {name: cpu_of(pid) - before[name] for name, pid in pids.items()}
    return {name: each / TURNS for name, each in used.items()}
