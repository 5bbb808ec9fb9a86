"""A quiet board's answers through a real gateway: at rest, and while another board takes batches without pause.

As a program, it is the flood: `python -m tests.benchmarks.isolation URL WAIT`.
"""

import http.client
import sys
import time
from collections import Counter
from contextlib import closing
from itertools import count, islice
from urllib.parse import urlsplit

import orjson

from tests.benchmarks.timing import percentile
from tests.support import kafka
from tests.support.processes import ROOT, Project, eventually
from tests.support.turns import pin, said, two_kilobytes

BATCH_TURNS, TARGET = 200, 20
REST_SECONDS, FLOOD_SECONDS = 3, 15
_PAUSE_SECONDS = 0.005
"""Between calls, at rest too, so that they meet the flood at any point of its work."""
_VARIABLES = {"GATE_SECONDS": 3, "RATE_LIMIT": 10**6}


def measure(folder):
    for wait in (False, True):
        yield from embedded(folder / f"embedded-{wait}", wait)
    with kafka.Broker(folder) as broker:
        for wait in (False, True):
            yield from on_kafka(broker, folder / f"kafka-{wait}", wait)


def embedded(folder, wait):
    with Project(folder, **_VARIABLES) as project:
        yield from _compare("embedded", project, wait)


def on_kafka(broker, folder, wait):
    with kafka.fleet(broker, folder, 4) as fleet:
        fleet.start("worker", "all")
        yield from _compare("Kafka", fleet, wait)


def _compare(runtime, project, wait):
    gateway = project.serve(program=project.program_with(""), **_VARIABLES)
    gateway("/v1/boards/quiet/commitments", pin("Never push.", "forbid:push"))
    _sample(gateway.url, 1)
    at_rest, _ = _sample(gateway.url, REST_SECONDS)
    project.environment["PYTHONPATH"] = f"{ROOT}:{project.environment.get('PYTHONPATH', '')}"
    flood = project.start("-m", __name__, gateway.url, wait, program=sys.executable)
    eventually(lambda: flood.log.read_text())
    began, before = time.perf_counter(), _batches(flood)
    flooded, behind = _sample(gateway.url, FLOOD_SECONDS)
    rate = (_batches(flood) - before) * BATCH_TURNS / (time.perf_counter() - began)
    assert flood.poll() is None, flood.log.read_text()
    flood.kill()
    yield f"{runtime}, the flood {'with' if wait else 'without'} wait=true, at {rate:.0f} turns a second"
    for name, samples in flooded.items():
        median, p99 = percentile(at_rest[name], 0.5), percentile(samples, 0.99)
        is_missed = behind[name] or (p99 > TARGET * median and name.startswith("gate"))
        yield (
            f"  {name}: median at rest {1000 * median:.1f} ms; flooded, median {1000 * percentile(samples, 0.5):.1f} "
            f"ms, p99 {1000 * p99:.0f} ms of {len(samples)}: {p99 / median:.0f} times"
            + (f" (MISSED; {behind[name]} said that the board was behind)" if is_missed else "")
        )


def _batches(flood):
    return flood.log.read_text().count("\n")


def _sample(url, seconds):
    """The kinds of call take turns, so that a busy moment falls on all alike."""
    samples, behind, end = {}, Counter(), time.perf_counter() + seconds

    def timed(name, path, body):
        time.sleep(_PAUSE_SECONDS)
        began, answer = time.perf_counter(), _post(link, path, body)
        samples.setdefault(name, []).append(time.perf_counter() - began)
        return answer

    def gate(name, command, decision):
        call = {"agent": "main", "cwd": "/shop", "tool": {"name": "Bash", "input": {"command": command}}}
        answer = timed(f"gate, {name}", "/v1/boards/quiet/gate", call)
        is_behind = "is behind" in answer["reason"]
        assert is_behind or answer["decision"] == decision, answer
        behind[f"gate, {name}"] += is_behind

    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as link:
        while time.perf_counter() < end:
            for _ in range(3):
                gate("allowed", "ls", "allow")
            gate("denied", "git push", "deny")
            timed("a turn", "/v1/turns", said("I looked at the orders page.", board="quiet"))
            gate("just after a turn", "ls", "allow")
            timed("a turn with wait=true", "/v1/turns?wait=true", said("It is the query.", board="quiet"))
    return samples, behind


def _post(link, path, body):
    link.request("POST", path, orjson.dumps(body))
    answer = (response := link.getresponse()).read()
    assert response.status == 200, answer
    return orjson.loads(answer)


def _flood(url, wait):
    link, turns = http.client.HTTPConnection(urlsplit(url).netloc), two_kilobytes(10**7)
    for number in count():
        _post(link, f"/v1/turns?wait={wait}", list(islice(turns, BATCH_TURNS)))
        print(number, flush=True)


if __name__ == "__main__":
    _flood(*sys.argv[1:])
