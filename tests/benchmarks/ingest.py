"""Ingest to signed receipts, replay and verify: whole processes, on three loads and at two sizes, beside the peers."""

import json
import os
from statistics import median

from obsigna import AgentReceipt, verify_chain

from scorekeeper.projections.digest import digest
from scorekeeper.services.app import proofs
from scorekeeper.services.config.keyring import Keyring
from tests.benchmarks import installed, loads, peer
from tests.benchmarks.timing import command, scaled, seconds, spread
from tests.support.turns import two_kilobytes

TURNS, ROUNDS = scaled(10_000), 3
SMALL = TURNS // 2
TIMES_THE_PEER, SHARE_AT_TEN_TIMES = 250, 0.8


def measure(folder):
    yield from _beside_the_peer(folder)
    yield from _other_loads(folder)
    yield from _at_ten_times_the_size(folder)


def _ingest(folder, turns, cores=None):
    with installed.project(folder) as project:
        return command(project, "ingest", project.write_lines("turns.jsonl", turns), cores=cores)


def _rate(turns, run):
    return f"{turns / run.seconds:.0f} turns a second, and {1000 * run.cpu_seconds / turns:.2f} ms of CPU each"


def _beside_the_peer(folder):
    """In turn, so that a slow spell falls on both. The peer gets ten turns for each write on its board of 1,000."""
    theirs, ours = [], []
    for number in range(ROUNDS):
        theirs.append(10 / peer.seed(folder / f"peer-{number}", 1000))
        with installed.project(folder / f"ours-{number}") as project:
            ours.append(command(project, "ingest", project.write_lines("turns.jsonl", two_kilobytes(TURNS))))
    ratios = sorted(TURNS / mine.seconds / other for mine, other in zip(ours, theirs, strict=True))
    alone = _ingest(folder / "one-core", two_kilobytes(TURNS), {min(os.sched_getaffinity(0))})
    yield f"scorekeeper 0.4: {median(theirs):.1f} turns a second, as the median of {ROUNDS} rounds"
    yield f"{TURNS} turns of 2 KB, one in ten with an order: {_rate(TURNS, ingest := sorted(ours)[ROUNDS // 2])}"
    yield f"  {median(ratios):.0f} times the peer ({ratios[0]:.0f} to {ratios[-1]:.0f}; target {TIMES_THE_PEER})"
    yield f"  on one core: {_rate(TURNS, alone)}; {TURNS / alone.seconds / median(theirs):.0f} times the peer"
    replay, verify = command(project, "replay"), command(project, "verify")
    yield f"  replay is {ingest.seconds / replay.seconds:.1f} times faster"
    peaks = ", ".join(f"{each.megabytes:.0f}" for each in (ingest, replay, verify))
    yield f"  peak MB of ingest, replay and verify: {peaks}"
    yield from _beside_obsigna(project)
    yield _digest_share(project)


def _other_loads(folder):
    count = scaled(1000)
    yield f"{count} replies dense with claims: {_rate(count, _ingest(folder / 'dense', loads.dense(count)))}"
    if not (sessions := spread(loads.sessions(), scaled(70))):
        yield loads.NO_SESSIONS
        return
    with installed.project(folder / "real") as project:
        run = command(project, "ingest", "--json", *sessions, statuses=(0, 1))  # A real file may have a bad line.
    turns, megabytes = json.loads(run.output)["turns"], loads.megabytes(sessions)
    yield (
        f"{len(sessions)} real sessions, {megabytes:.0f} MB, {turns} turns: {_rate(turns, run)}; "
        f"{megabytes / run.seconds:.1f} MB a second"
    )


def _at_ten_times_the_size(folder):
    """The time to start is left out, since it would favour the longer run."""
    start = _ingest(folder / "start", two_kilobytes(10)).seconds
    for name, small, load in (
        ("turns", SMALL, two_kilobytes),
        ("boards", scaled(100), lambda size: two_kilobytes(SMALL, boards=size)),
        ("agents", scaled(100), lambda size: loads.of_agents(SMALL, size)),
        ("levels of delegation", scaled(100), lambda size: loads.delegated(SMALL, size)),
    ):
        rates, peaks = [], []
        for size in (small, 10 * small):
            run = _ingest(folder / f"{name}-{size}", turns := list(load(size)))
            rates.append(len(turns) / (run.seconds - start))
            peaks.append(run.megabytes)
        yield (
            f"{small} and {10 * small} {name}: {rates[0]:.0f} and {rates[1]:.0f} turns a second, which is "
            f"{rates[1] / rates[0]:.0%} (target {SHARE_AT_TEN_TIMES:.0%}); {peaks[0]:.0f} and {peaks[1]:.0f} MB"
        )


def _digest_share(project):
    with project.service() as service:
        assert service.board("b0").count(live=True) == len(range(0, TURNS, 10))
        length = len(digest(service.board("b0")))
    return f"  a full digest is {length} characters: {length / 4 / 200_000:.1%} of 200,000 tokens of four characters"


def _beside_obsigna(project):
    ours, trust = project.run("receipts", "--json").stdout.encode().splitlines(), Keyring(project.settings()).trust()
    theirs = [
        AgentReceipt.model_validate(json.loads(line))
        for line in project.run("export", "agent-receipts").stdout.splitlines()
    ]
    [key], outcomes = trust.keys.values(), []
    mine = seconds(lambda: outcomes.append(proofs.verify(ours, trust).fault is None))
    other = seconds(lambda: outcomes.append(verify_chain(theirs, key.pem()).valid))
    assert outcomes == [True, True]
    yield (
        f"  verify: {len(ours) / mine:.0f} a second, {other / mine:.1f} times obsigna's verify_chain on the "
        "same history"
    )
