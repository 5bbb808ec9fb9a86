"""Running the gateway and the workers."""

import asyncio
import signal
import threading
from contextlib import closing

import click
import orjson

from scorekeeper.events.errors import BadConfig
from scorekeeper.projections.text import counted
from scorekeeper.services.cli import terminal
from scorekeeper.services.config.logs import log_as_json
from scorekeeper.services.config.settings import DEFAULT_PORT, Settings

host_option = click.option("--host", default="127.0.0.1", show_default=True)


@click.command()
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535))
@host_option
def serve(port: int, host: str) -> None:
    """Run the HTTP gateway and its console. Any address but loopback needs a token."""
    from scorekeeper.services.gateway import server

    settings = Settings.load()
    log_as_json(settings.get("LOG"))
    asyncio.run(server.serve(settings, host, port, lambda url: click.echo(f"Serving on {url}")))


@click.command()
@click.argument("kind", type=click.Choice(["extractor", "detector", "notary", "all", "projector", "model", "exporter"]))
@click.option("--metrics-port", type=click.IntRange(1, 65535), help="Serve /metrics and /livez here.")
@host_option
@click.option(
    "--since", metavar="POINT", help="exporter: send again all after a time or a receipt; 0 is the beginning."
)
@click.option("--backfill", is_flag=True, help="model: read old turns too.")
@click.option("--once", is_flag=True, help="projector, model, exporter: exit once caught up.")
def worker(kind: str, metrics_port: int | None, host: str, since: str | None, backfill: bool, once: bool) -> None:
    """Run a worker. `all` is the extractor, detector and notary, which need Kafka. `projector` needs PostgreSQL."""
    from scorekeeper.services.config.metrics import serve_metrics

    settings = Settings.load()
    log_as_json(settings.get("LOG"))
    if metrics_port:
        serve_metrics(host, metrics_port)
    if kind in ("model", "exporter"):
        _trail(kind, settings, since, backfill, once)
    elif not settings.kafka:
        raise BadConfig("set SCOREKEEPER_KAFKA: embedded, these workers run inside each command")
    elif kind == "projector":
        _project(settings, once)
    else:
        from scorekeeper.services.runtime.kafka.apps import run_workers

        run_workers(kind, settings, metrics_port, host)


def _stop_signal() -> threading.Event:
    stop = threading.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, lambda *_: stop.set())
    return stop


def _project(settings: Settings, once: bool) -> None:
    from scorekeeper.services.runtime.kafka.projector import Projector
    from scorekeeper.services.workers.follower import run_follower

    with closing(Projector(settings)) as projector:
        run_follower("projector", projector.step, settings.home, _stop_signal(), once=once)


def _trail(kind: str, settings: Settings, since: str | None, backfill: bool, once: bool) -> None:
    from scorekeeper.services.app.service import BoardService
    from scorekeeper.services.workers.exporter.worker import Exporter
    from scorekeeper.services.workers.follower import run_follower
    from scorekeeper.services.workers.model.worker import ModelWorker

    stop = _stop_signal()
    with (
        BoardService(settings) as service,
        closing(Exporter(service) if kind == "exporter" else ModelWorker(service, backfill=backfill)) as trailing,
    ):
        if since and isinstance(trailing, Exporter):
            trailing.rewind(since)
        run_follower(kind, trailing.step, settings.home, stop, once=once)


@click.command()
def migrate() -> None:
    """Move this home's embedded history onto the Kafka at SCOREKEEPER_KAFKA. Run it before the workers start."""
    from scorekeeper.services.runtime.kafka.migration import migrate as move

    terminal.say(f"Moved {counted(move(Settings.load()), 'receipt')} onto Kafka. The embedded log is untouched.")


@click.command()
@click.argument("kind", type=click.Choice(["openapi", "asyncapi"]))
def spec(kind: str) -> None:
    """Print the OpenAPI document of the gateway, or the AsyncAPI document of the topics."""
    from scorekeeper.services.gateway import openapi

    terminal.print_line(orjson.dumps(getattr(openapi, kind)(), option=orjson.OPT_INDENT_2))
