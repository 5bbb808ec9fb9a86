import os
import re
import resource
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

from tests.support.processes import children


def scaled(size):
    return max(1, round(size * float(os.environ.get("BENCH_SCALE", 1))))


def spread(items, count):
    """Up to `count` of them, evenly spaced."""
    return [items[index * len(items) // count] for index in range(count)] if count < len(items) else items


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
    cpu_seconds: float
    """With those of the processes that it started."""
    megabytes: float
    """The sum of its processes' peaks."""
    output: bytes


def command(project, *words, cores=None, program="scorekeeper", statuses=(0,)):
    """One command, perhaps held to some cores."""
    began, cpu, peaks = time.perf_counter(), _cpu_of_children(), {}
    process = subprocess.Popen(
        [program, *map(str, words)], env=project.environment, cwd=project.folder, stdout=PIPE, stderr=PIPE
    )
    if cores:
        os.sched_setaffinity(process.pid, cores)
    while True:  # Not getrusage, whose peak includes this process's memory at the fork.
        for pid in (process.pid, *children(process.pid)):
            with suppress(OSError, TypeError):  # It has just ended.
                peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        with suppress(subprocess.TimeoutExpired):
            output, errors = process.communicate(timeout=0.1)
            break
    assert process.returncode in statuses, errors
    return Run(time.perf_counter() - began, _cpu_of_children() - cpu, sum(peaks.values()) / 1024, output)


def _cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cpu_of(pid):
    """The seconds that a running process has used so far."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
