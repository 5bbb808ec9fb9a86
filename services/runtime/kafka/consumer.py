"""Faust's consumer, changed where it has no setting. The changes reach into it, which is why aiokafka is pinned."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Any

from faust.transport.drivers import aiokafka as driver

_FAUSTS_LOG = logging.getLogger("faust.consumer")
"""A subclass would otherwise log Faust's progress as ours."""


class _Thread(driver.AIOKafkaConsumerThread):  # type: ignore[misc]
    logger = _FAUSTS_LOG

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Or a producer's aborted transaction would become turns.
        return consumer


class Consumer(driver.Consumer):  # type: ignore[misc]
    """It puts what it fetches straight into `waiting`. Faust's streams would start four tasks for each record.

    Faust commits a record's offset only once it has been passed to `ack`, and waits for that before a rebalance.
    """

    logger = _FAUSTS_LOG
    waiting: "asyncio.Queue[Any]"

    def _new_consumer_thread(self) -> Any:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[Any, Any]]:
        async for partition, message in super().getmany(timeout):
            last = self._read_offset[partition]
            if last is not None and message.offset < last:
                continue
            if last is not None and message.offset > last + 1:  # Aborted records took up the offsets between.
                await self._add_gap(partition, last + 1, message.offset)
            self._read_offset[partition] = message.offset
            await self.waiting.put(message)
            self.track_message(message)
        return
        yield  # Faust expects a generator.

    def verify_event_path(self, now: float, tp: Any) -> None:
        """It would report the streams as idle. Our own lag monitor reports a worker that has stalled."""
