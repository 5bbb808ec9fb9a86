"""What an adapter adds to one step of an agent: each framework's example, with and without its line."""

import re
import shutil
import time
from itertools import pairwise
from statistics import median

from tests.support.frameworks import EXAMPLES, REQUIREMENTS, Model, Shell, install_client, run_program
from tests.support.processes import Project
from tests.support.sources import git_copy

STEPS, ROUNDS = 20, 2
_ADAPTER = re.compile(r"(?m)^scorekeeper.*|Scorekeeper\(\)(\.track)?")


class _Timed(Model):
    """The time from one of its answers to the next request is a step: the framework, the adapter and the tool."""

    def __init__(self):
        super().__init__({"": [*([Shell(f"echo {number}")] for number in range(STEPS + 1)), ["That is all."]]})
        self.times = []

    def _answer(self, request):
        if b'"tools"' in request.body:
            self.times.append(time.perf_counter())
        return super()._answer(request)


def measure(folder):
    source, examples = git_copy(folder / "source"), shutil.copytree(EXAMPLES, folder / "examples")
    with Project(folder) as project:
        gateway = project.serve()
        order = {"agent": "setup", "prompt": {"from": "human", "text": "Use PostgreSQL."}}
        gateway("/v1/turns?wait=true", order)
        for name, requirements in REQUIREMENTS.items():
            python, samples = install_client(folder / name, source, *requirements), {"bare": [], "tracked": []}
            text = (examples / f"{name}_team.py").read_text()
            for variant in [*samples] * ROUNDS:
                (program := examples / f"{variant}.py").write_text(
                    _ADAPTER.sub("", text) if variant == "bare" else text
                )
                before = gateway("/v1/boards/default")["sequence"]
                with _Timed() as model:
                    run_program(
                        python, program, "Don't push.", project=project, model=model, SCOREKEEPER_URL=gateway.url
                    )
                assert (gateway("/v1/boards/default")["sequence"] - before > STEPS) == (variant == "tracked")
                samples[variant] += [1000 * (later - earlier) for earlier, later in pairwise(model.times[1:])]
            bare, tracked = map(median, samples.values())
            yield f"{name}: a step takes {bare:.0f} ms bare and {tracked:.0f} ms tracked, {tracked / bare:.1f} times"
