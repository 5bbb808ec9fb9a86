"""200 clients on one gateway for a minute."""

import asyncio
import time
from collections import Counter

import aiohttp

from tests.benchmarks.timing import percentile
from tests.support.processes import Project
from tests.support.turns import two_kilobytes

CLIENTS, SECONDS = 200, 60


def measure(folder):
    acknowledged, statuses, waits, turns = set(), Counter(), [], two_kilobytes(10**7, boards=20)

    async def client(session, end):
        while (began := time.monotonic()) < end:
            async with session.post(
                "/v1/turns", json=next(turns), params={"wait": str(len(waits) % 2 == 0)}
            ) as response:
                statuses[response.status] += 1
                acknowledged.update(each["receipt_id"] for each in (await response.json()).get("receipts", ()))
            waits.append(time.monotonic() - began)

    async def crowd(url):
        async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as session:
            await asyncio.gather(*(client(session, time.monotonic() + SECONDS) for _ in range(CLIENTS)))

    with Project(folder) as project:
        asyncio.run(crowd((gateway := project.serve()).url))
        gateway.process.kill()
        lost = acknowledged - {each["receipt_id"] for each in project.receipts()}
        assert not lost
        assert project.json("verify")["ok"]
    yield (
        f"{len(acknowledged)} turns acknowledged, {len(lost)} lost after kill -9; statuses {dict(statuses)}; p99 "
        f"{percentile(waits, 0.99):.2f} s"
    )
