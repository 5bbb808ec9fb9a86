"""Where receipts are sent, as the settings say."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.stages import Receipt
from scorekeeper.projections.exports import slack
from scorekeeper.projections.exports.otlp import Traced
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.workers.exporter.collector import SIGNALS, Collector, PartialSuccess, address_of
from scorekeeper.services.workers.exporter.webhooks import SignedWebhook, SlackWebhook, is_alarm

_OTLP_BATCH = 500


class Destination(NamedTuple):
    name: str
    send: Callable[[Sequence[Traced]], PartialSuccess | None]
    batch: int = 1
    """Receipts in one request."""
    wants: Callable[[Receipt], bool] = lambda _: True
    skips_history: bool = False
    """People read it, so its first run leaves out what is over a day old."""


def destinations(settings: Settings) -> list[Destination]:
    found = [
        Destination(signal, Collector(signal, address, settings.environment).send, _OTLP_BATCH)
        for signal in SIGNALS
        if (address := address_of(signal, settings.environment))
    ]
    if url := settings.get("WEBHOOK_URL"):
        found.append(Destination("webhook", SignedWebhook(url, settings.get("WEBHOOK_SECRET")).send, wants=is_alarm))
    if url := settings.get("SLACK_URL"):
        found.append(Destination("slack", SlackWebhook(url).send, wants=slack.is_news, skips_history=True))
    if not found:
        raise BadConfig(
            "there is nowhere to export to: set OTEL_EXPORTER_OTLP_ENDPOINT, SCOREKEEPER_WEBHOOK_URL or "
            "SCOREKEEPER_SLACK_URL"
        )
    return found


def sends_text(settings: Settings) -> bool:
    given = settings.get("EXPORT_TEXT") or settings.config.get("export_text", True)
    if given not in (True, False, "on", "off"):  # YAML reads `on` and `off` as booleans.
        raise BadConfig(f"export_text is {given!r}; it must be on or off")
    return given in (True, "on")
