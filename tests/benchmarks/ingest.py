"""Ingest to signed receipts, replay and verify: whole processes, at two sizes, beside the peers."""

import json
import os

from obsigna import AgentReceipt, verify_chain

from scorekeeper.projections.digest import digest
from scorekeeper.services import evidence
from scorekeeper.services.keyring import Keyring
from tests.benchmarks import peer
from tests.benchmarks.timing import command, seconds
from tests.support.processes import Project
from tests.support.turns import two_kilobytes

SIZES = (10_000, 100_000)


def measure(folder):
    write = peer.seed(folder / "peer", 1000)
    yield (
        f"scorekeeper 0.4, one write on a board of 1,000: {write:.2f} s, or {10 / write:.1f} turns a second if "
        "only one turn in ten writes"
    )
    rates = []
    for size in SIZES:
        with Project(folder / str(size)) as project:
            path = project.write_lines("turns.jsonl", two_kilobytes(size))
            ingest, replay, _ = runs = [command(project, *each) for each in (["ingest", path], ["replay"], ["verify"])]
            rates.append(size / ingest.seconds)
            yield (
                f"{size} turns of {path.stat().st_size // size} bytes: {rates[-1]:.0f} a second, "
                f"{rates[-1] * write / 10:.0f} times the peer"
            )
            yield f"  replay is {ingest.seconds / replay.seconds:.1f} times faster"
            yield f"  peak MB of ingest, replay and verify: {', '.join(f'{each.megabytes:.0f}' for each in runs)}"
            if size == SIZES[0]:
                with Project(folder / "one core") as held:
                    rate = size / command(held, "ingest", path, cores={min(os.sched_getaffinity(0))}).seconds
                yield f"  held to one core: {rate:.0f} a second, {rate * write / 10:.0f} times the peer"
                yield from _beside_obsigna(project)
                with project.keeper() as keeper:
                    assert keeper.board("b0").count(live=True) == size // 10
                    length = len(digest(keeper.board("b0")))
                yield (
                    f"  a full digest is {length} characters: {length / 800_000:.1%} of a 200,000-token context, "
                    "at four characters a token"
                )
    yield f"the larger run's rate is {rates[1] / rates[0]:.0%} of the smaller's"


def _beside_obsigna(project):
    ours, trust = project.run("receipts", "--json").stdout.encode().splitlines(), Keyring(project.settings()).trust()
    theirs = [
        AgentReceipt.model_validate(json.loads(line))
        for line in project.run("export", "agent-receipts").stdout.splitlines()
    ]
    [key], outcomes = trust.keys.values(), []
    mine = seconds(lambda: outcomes.append(evidence.verify(ours, trust).fault is None))
    other = seconds(lambda: outcomes.append(verify_chain(theirs, key.pem()).valid))
    assert outcomes == [True, True]
    yield (
        f"  verify: {len(ours) / mine:.0f} a second, {other / mine:.1f} times obsigna's verify_chain on the "
        "same history"
    )
