"""Whole hook processes, beside scorekeeper 0.4's."""

import json
import subprocess
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks import installed, peer
from tests.benchmarks.timing import interleaved, scaled
from tests.support.processes import BIN, Project, eventually
from tests.support.turns import PROSE, human, record

TARGETS = {10: 6, 1000: 55}
"""For each number of commitments, how many times faster than the peer we must be."""


def _fire(program, event, environment, folder, **fields):
    payload = json.dumps({"session_id": "s", "cwd": str(folder), **fields}).encode()
    return subprocess.check_output([program, "hook", event], input=payload, env=environment, cwd=folder)


def _write(folder, module):
    return {"tool_name": "Write", "tool_input": {"file_path": f"{folder}/app/feed.py", "content": f"import {module}\n"}}


def measure(folder):
    program = installed.programs() / "scorekeeper"
    for size, target in TARGETS.items():
        peer.seed(theirs := folder / f"peer-{size}", size)
        with installed.project(folder / str(size)) as project, project.service() as service:
            record(service, human("Use PostgreSQL."), *(human(f"Never edit archive{n}/.") for n in range(size - 1)))
            hooks = {
                "ours": (
                    partial(_fire, program, "pre-tool-use", project.environment, project.folder),
                    project.folder,
                ),
                "peer": (partial(_fire, peer.FOLDER / "bin/scorekeeper", "pre-tool-use", {}, theirs), theirs),
            }
            assert all(b'"deny"' in fire(**_write(root, "pymongo")) for fire, root in hooks.values())
            eventually(lambda: list(Path(project.runtime_folder).glob("*/*.sock")))
            works = {name: partial(fire, **_write(root, "psycopg")) for name, (fire, root) in hooks.items()}
            works["bare"] = partial(subprocess.run, [program.with_name("python"), "-c", ""])
            works["ours"]()  # The resident loads the rules at its first call.
            samples = interleaved(works, scaled(31 if size == 10 else 7))
            ours, others, bare = (1000 * median(each) for each in samples.values())
            yield (
                f"pre-tool-use at {size}: ours {ours:.0f} ms, peer {others:.0f} ms, {others / ours:.1f} times "
                f"faster (target {target}; a bare Python takes {bare:.0f} ms)"
            )
    yield from _as_a_transcript_grows(folder / "growing")


def _as_a_transcript_grows(folder):
    row = json.dumps({"type": "assistant", "message": {"content": " ".join(PROSE)}}) + "\n"
    with Project(folder) as project:

        def exchange(path):
            fire = partial(
                _fire,
                BIN / "scorekeeper",
                environment=project.environment,
                folder=project.folder,
                transcript_path=str(path),
                session_id=path.stem,
            )
            fire("session-start")
            yield
            while True:
                fire("user-prompt-submit", prompt="Carry on.")
                with path.open("a") as file:
                    file.write(row)
                yield fire("stop")

        works = {size: exchange(project.write(f"{size}.jsonl", row * size)).__next__ for size in (10, 100_000)}
        interleaved(works, 4)
        short, long = map(median, interleaved(works, scaled(21)).values())
        yield (
            f"prompt and stop hooks, on a {len(row) // 10} MB transcript: {long / short:.2f} times their time "
            "on a new one"
        )
