"""What the proxy adds to an allowed call, beside the same call with no proxy. Both use the official SDK."""

import asyncio
import time
from statistics import median

from tests.benchmarks.timing import percentile
from tests.support.mcp_host import Host
from tests.support.processes import Project
from tests.support.turns import human, record

_WARM_UP, _ROUNDS = 20, 300


async def _milliseconds(host):
    async with host.connect(is_direct=True) as bare, host.connect() as proxied:
        samples = ([], [])
        for number in range(_WARM_UP + _ROUNDS):
            for client, taken in zip((bare, proxied), samples, strict=True):
                began = time.perf_counter()
                result = await client.call_tool("run_command", {"command": f"ls folder{number}"})
                taken.append(1000 * (time.perf_counter() - began))
                assert not result.is_error
        assert (await proxied.call_tool("run_command", {"command": "touch archive99/a"})).is_error
    return [each[_WARM_UP:] for each in samples]


def measure(folder):
    for transport in ("stdio", "http"):
        with Project(folder / transport) as project:
            with project.service() as service:
                record(service, *(human(f"Never edit archive{n}/.") for n in range(100)))
            bare, proxied = asyncio.run(_milliseconds(Host(project, transport, "auto")))
        yield (
            f"{transport}: bare {median(bare):.1f} ms, through the proxy {median(proxied):.1f} ms "
            f"({median(proxied) / median(bare):.1f} times; p99 {percentile(bare, 0.99):.0f} and "
            f"{percentile(proxied, 0.99):.0f} ms)"
        )
