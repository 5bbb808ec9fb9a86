import os
import subprocess
import time


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def percentile(samples, share):
    return sorted(samples)[min(int(len(samples) * share), len(samples) - 1)]


def interleaved(works, rounds):
    """Samples for each, taken in turn, so that a busy moment falls on all alike."""
    samples = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            samples[name].append(seconds(work))
    return samples


def command(project, *words):
    """(seconds, peak MB) of one `scorekeeper` process."""
    began = time.perf_counter()
    process = subprocess.Popen(
        ["scorekeeper", *map(str, words)], env=project.environment, cwd=project.folder, stdout=subprocess.DEVNULL
    )
    peak = 0
    while process.poll() is None:  # Not getrusage, whose peak includes this process's memory at the fork.
        with open(f"/proc/{process.pid}/status") as status:  # noqa: PTH123
            peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
        time.sleep(0.02)
    assert process.returncode == os.EX_OK
    return time.perf_counter() - began, peak / 1024
