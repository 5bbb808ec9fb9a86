"""How to reach Kafka, from the SCOREKEEPER_KAFKA* settings."""

import logging
import re
import ssl
from pathlib import Path

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.log.kafka import Cluster
from scorekeeper.services.config.settings import Settings

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_MECHANISMS = ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")

logging.getLogger("kafka").addHandler(logging.NullHandler())  # Our own error says what its warnings would.


def cluster_of(settings: Settings) -> Cluster:
    servers, prefix = settings.kafka or "", settings.get("KAFKA_PREFIX") or "scorekeeper"
    username, mechanism = settings.get("KAFKA_USERNAME"), (settings.get("KAFKA_MECHANISM") or "PLAIN").upper()
    # A password is never sent in the clear unless that is asked for by name.
    protocol = (
        settings.get("KAFKA_PROTOCOL")
        or ("SASL_SSL" if username else "SSL" if settings.get("KAFKA_CA") else "PLAINTEXT")
    ).upper()
    if not all(re.fullmatch(r"(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?", each.strip()) for each in servers.split(",")):
        raise BadConfig(f"SCOREKEEPER_KAFKA is {servers!r}; write HOST:PORT, with commas between several")
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", prefix):
        raise BadConfig("SCOREKEEPER_KAFKA_PREFIX may hold only letters, digits, dots, dashes and underscores")
    for name, value, known in (("PROTOCOL", protocol, _PROTOCOLS), ("MECHANISM", mechanism, _MECHANISMS)):
        if value not in known:
            raise BadConfig(f"SCOREKEEPER_KAFKA_{name} is {value!r}; it must be one of {', '.join(known)}")
    if "SASL" in protocol and not (username and settings.get("KAFKA_PASSWORD")):
        raise BadConfig(f"{protocol} needs SCOREKEEPER_KAFKA_USERNAME and SCOREKEEPER_KAFKA_PASSWORD")
    return Cluster(
        servers,
        prefix,
        protocol,
        _tls(settings) if "SSL" in protocol else None,
        mechanism,
        username,
        settings.get("KAFKA_PASSWORD"),
        Path(settings.get("BOARD_KEYS") or settings.home / "keys" / "boards"),
    )


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.get("KAFKA_CA"))
        if certificate := settings.get("KAFKA_CERTIFICATE"):
            context.load_cert_chain(certificate, settings.get("KAFKA_KEY"))
    except OSError as error:
        raise BadConfig(f"cannot load SCOREKEEPER_KAFKA_CA, _CERTIFICATE or _KEY: {error}") from None
    return context
