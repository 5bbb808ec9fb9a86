import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tests.support.processes import children


def seconds(work, clock=time.perf_counter):
    began = clock()
    work()
    return clock() - began


def percentile(samples, share):
    return sorted(samples)[min(int(len(samples) * share), len(samples) - 1)]


def interleaved(works, rounds, clock=time.perf_counter):
    """Samples for each, taken in turn, so that a busy moment falls on all alike."""
    samples = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            samples[name].append(seconds(work, clock))
    return samples


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The sum of its processes' peaks."""


def command(project, *words, cores=None):
    """One `scorekeeper` command, perhaps held to some cores."""
    began, peaks = time.perf_counter(), {}
    process = subprocess.Popen(
        ["scorekeeper", *map(str, words)], env=project.environment, cwd=project.folder, stdout=subprocess.DEVNULL
    )
    if cores:
        os.sched_setaffinity(process.pid, cores)
    while process.poll() is None:  # Not getrusage, whose peak includes this process's memory at the fork.
        for pid in (process.pid, *children(process.pid)):
            with suppress(OSError, TypeError):  # It has just ended.
                peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        time.sleep(0.02)
    assert process.returncode == os.EX_OK
    return Run(time.perf_counter() - began, sum(peaks.values()) / 1024)
