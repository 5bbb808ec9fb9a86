"""Runs the pipeline over a log: embedded, or on Kafka."""

from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.interface import Runtime


def open_runtime(settings: Settings) -> Runtime:
    if settings.kafka:
        from scorekeeper.services.runtime.kafka.runtime import KafkaRuntime

        return KafkaRuntime(settings)
    from scorekeeper.services.runtime.embedded import EmbeddedRuntime

    return EmbeddedRuntime(settings)
