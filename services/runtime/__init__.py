"""Runs the pipeline over a log: embedded, or on Kafka."""

from scorekeeper.events.errors import BadConfig
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.interface import Runtime


def open_runtime(settings: Settings) -> Runtime:
    if settings.kafka:
        from scorekeeper.services.runtime.kafka.runtime import KafkaRuntime

        return KafkaRuntime(settings)
    if settings.postgres:
        raise BadConfig("SCOREKEEPER_POSTGRES needs SCOREKEEPER_KAFKA: an embedded log keeps its read models beside it")
    from scorekeeper.services.runtime.embedded import EmbeddedRuntime

    return EmbeddedRuntime(settings)
