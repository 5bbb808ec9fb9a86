"""Faust's consumer, changed where it has no setting. Both changes reach into it, which is why aiokafka is pinned."""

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
    logger = _FAUSTS_LOG

    def _new_consumer_thread(self) -> Any:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[Any, Any]]:
        """Faust commits past the offsets that aborted records took up, but not if they directly follow offset 0."""
        async for partition, message in super().getmany(timeout):
            if self._read_offset[partition] == 0 and message.offset > 1:
                await self._add_gap(partition, 1, message.offset)
            yield partition, message
