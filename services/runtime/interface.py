"""What a runtime gives the doors, and the one place that picks between the two."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from scorekeeper.events.log.interface import Admission, Log
from scorekeeper.events.stages import Entry
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.config.settings import Settings


class Runtime(Protocol):
    """One thread at a time may use it. Any number may be open on one home."""

    @property
    def log(self) -> Log: ...

    @property
    def views(self) -> ReadModels: ...

    def bulk(self) -> AbstractContextManager[None]:
        """For a command's long import, during which the runtime may take more of the machine."""

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """Return once the new entries are durable. With `all_or_none`, a reused id raises and none is stored."""

    def catch_up(self, until: Callable[[], bool] | None = None, timeout: float = 0) -> bool:
        """Bring the read models up to the log, then wait up to `timeout` seconds for `until` to hold."""

    def lag(self) -> dict[str, int]:
        """For each stage, how many records wait for it."""

    def close(self) -> None: ...


def open_runtime(settings: Settings) -> Runtime:
    if settings.kafka:
        from scorekeeper.services.runtime.kafka.runtime import KafkaRuntime

        return KafkaRuntime(settings)
    from scorekeeper.services.runtime.embedded import EmbeddedRuntime

    return EmbeddedRuntime(settings)
