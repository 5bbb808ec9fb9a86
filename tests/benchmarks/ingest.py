"""Ingest to signed receipts, replay and verify: whole processes, at two sizes, beside the peers."""

import json
import os
from statistics import median

from obsigna import AgentReceipt, verify_chain

from scorekeeper.projections.digest import digest
from scorekeeper.services.app import proofs
from scorekeeper.services.config.keyring import Keyring
from tests.benchmarks import peer
from tests.benchmarks.timing import command, seconds
from tests.support.processes import Project
from tests.support.turns import two_kilobytes

SMALL, LARGE, ROUNDS = 10_000, 100_000, 5


def measure(folder):
    yield from _beside_the_peer(folder)
    rates = []
    for size in (SMALL, LARGE):
        with Project(folder / str(size)) as project:
            path = project.write_lines("turns.jsonl", two_kilobytes(size))
            ingest, replay, _ = runs = [command(project, *each) for each in (["ingest", path], ["replay"], ["verify"])]
            rates.append(size / ingest.seconds)
            yield f"{size} turns of {path.stat().st_size // size} bytes: {rates[-1]:.0f} a second"
            yield f"  replay is {ingest.seconds / replay.seconds:.1f} times faster"
            yield f"  peak MB of ingest, replay and verify: {', '.join(f'{each.megabytes:.0f}' for each in runs)}"
            if size == SMALL:
                yield from _beside_obsigna(project)
                yield _digest_share(project)
    yield f"the larger run's rate is {rates[1] / rates[0]:.0%} of the smaller's"


def _beside_the_peer(folder):
    """In turn, so that a slow spell falls on both. The peer gets ten turns for each write on its board of 1,000."""
    rates = {"peer": [], "ours": [], "ours on one core": []}
    for number in range(ROUNDS):
        rates["peer"].append(10 / peer.seed(folder / f"peer-{number}", 1000))
        for name, cores in (("ours", None), ("ours on one core", {min(os.sched_getaffinity(0))})):
            with Project(folder / f"{name}-{number}") as project:
                path = project.write_lines("turns.jsonl", two_kilobytes(SMALL))
                rates[name].append(SMALL / command(project, "ingest", path, cores=cores).seconds)
    theirs = rates.pop("peer")
    yield f"scorekeeper 0.4: {median(theirs):.1f} turns a second, as the median of {ROUNDS} rounds"
    for name, ours in rates.items():
        ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
        spread = f"{min(ratios):.0f} to {max(ratios):.0f}"
        yield f"{name}: {median(ours):.0f} a second, {median(ratios):.0f} times the peer ({spread})"


def _digest_share(project):
    with project.service() as service:
        assert service.board("b0").count(live=True) == SMALL // 10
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
