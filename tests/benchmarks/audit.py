"""`audit` on real sessions, beside proof-of-done's, which checks only what an agent says when it stops."""

import json

from tests.benchmarks import installed, loads
from tests.benchmarks.timing import command, scaled, spread
from tests.support.processes import CACHE

TARGET = 1.5
ONE_AT_A_TIME = 40


def measure(folder):
    if not (sessions := loads.sessions()):
        yield loads.NO_SESSIONS
        return
    peer = installed.from_index(CACHE / "proof-of-done-0.1.1", "proof-of-done", "0.1.1")
    together, alone = spread(sessions, scaled(len(sessions))), spread(sessions, scaled(ONE_AT_A_TIME))
    with installed.project(folder) as project:

        def both(*paths):
            """We exit with 1 if a file has a bad line, and the peer with 3 if it finds no session."""
            return (
                command(project, "audit", "--json", *paths, statuses=(0, 1)),
                command(project, "audit", "--format", "json", *paths, program=peer, statuses=(0, 3)),
            )

        both(min(sessions, key=lambda each: each.stat().st_size))  # So that neither reads its own files from the disk.
        ours, theirs = both(*together)
        yield from _compared("in one command", together, [ours], [theirs])
        turns = json.loads(ours.output)["read"]["turns"]
        yield f"  {turns} turns; peak MB {ours.megabytes:.0f} and {theirs.megabytes:.0f}"
        yield from _compared("with a command for each", alone, *zip(*map(both, alone), strict=True))


def _compared(how, sessions, ours, theirs):
    yield f"{len(sessions)} sessions, {loads.megabytes(sessions):.0f} MB, {how}:"
    for name, field, note in (("time", "seconds", f" (target at most {TARGET})"), ("CPU", "cpu_seconds", "")):
        mine, other = (sum(getattr(each, field) for each in runs) for runs in (ours, theirs))
        yield f"  {name}: ours {mine:.1f} s, proof-of-done {other:.1f} s, {mine / other:.2f} times{note}"
