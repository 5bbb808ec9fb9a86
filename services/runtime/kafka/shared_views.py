"""The read models in PostgreSQL, from SCOREKEEPER_POSTGRES."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.projections.read_models import SCHEMA, ReadModels
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.runtime.kafka.cluster import cluster_of

if TYPE_CHECKING:
    from scorekeeper.projections.storage.postgres.cache import Access, PostgresCache


def open_cache(settings: Settings, access: "Access") -> "PostgresCache":
    """It connects at its first use."""
    if not settings.postgres:
        raise BadConfig("set SCOREKEEPER_POSTGRES: without it, each process keeps read models of its own")
    if not find_spec("psycopg"):
        raise BadConfig("SCOREKEEPER_POSTGRES needs psycopg: install scorekeeper-fleet with its extra, [postgres]")
    from scorekeeper.projections.storage.postgres.cache import PostgresCache
    from scorekeeper.projections.storage.postgres.connection import Address

    return PostgresCache(Address(settings.postgres), cluster_of(settings).prefix, SCHEMA, access)


def require_source(views: ReadModels, log: KafkaLog) -> None:
    """They are not rebuilt unasked, as two fleets that shared them by mistake would do so for ever."""
    if views.progress.source() != log.identity:
        views.cache.lose(
            f"are of another topic named {log.cluster.prefix}.receipts (two fleets need two prefixes or two databases)"
        )
