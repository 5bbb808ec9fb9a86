"""Running the proxy in front of an MCP server."""

import asyncio
import logging
import sys
from contextlib import closing
from pathlib import Path

import click

from scorekeeper.events.turn import Caller
from scorekeeper.services.cli.options import root_option
from scorekeeper.services.config.settings import Settings


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1)
@click.option("--upstream", metavar="URL", help="A server on streamable HTTP, in place of COMMAND.")
@click.option("--port", default=8751, show_default=True, type=click.IntRange(0, 65535), help="With --upstream.")
@click.option("--host", default="127.0.0.1", show_default=True, help="With --upstream.")
@click.option("--board", metavar="NAME", help="Default: SCOREKEEPER_BOARD, or 'default'.")
@click.option("--agent", metavar="NAME", help="Who makes the calls. Default: SCOREKEEPER_AGENT, or 'mcp'.")
@click.option(
    "--wait",
    default=20,
    show_default=True,
    metavar="SECONDS",
    type=click.FloatRange(0, 86_400),
    help="How long a call waits for an approver before it is answered as stopped.",
)
@root_option
def proxy(
    command: tuple[str, ...],
    upstream: str | None,
    port: int,
    host: str,
    board: str | None,
    agent: str | None,
    wait: float,
    root: Path | None,
) -> None:
    """Gate and record the calls to an MCP server: `scorekeeper proxy -- COMMAND...`."""
    from scorekeeper.services import door
    from scorekeeper.services.proxy.board import ProxyBoard
    from scorekeeper.services.proxy.session import Proxy

    if bool(command) == bool(upstream):
        raise click.UsageError("give either the server's command, after --, or --upstream URL")
    if upstream and not upstream.startswith(("http://", "https://")):
        raise click.BadParameter("it must start with http:// or https://", param_hint="--upstream")
    folder = (root or Path.cwd()).absolute()
    settings = Settings.load(folder)
    if board:
        settings = Settings(settings.home, {**settings.environment, "SCOREKEEPER_BOARD": board})
    caller = {
        "agent": agent or settings.get("AGENT") or "mcp",
        "session": settings.get("SESSION") or "",
        "cwd": str(folder),
        "parent_receipt_id": settings.get("PARENT_RECEIPT_ID"),
    }
    door.validate(Caller, caller | {"board": settings.board})
    logging.basicConfig(format="scorekeeper: %(message)s")
    with closing(ProxyBoard(settings)) as connection:
        shared = Proxy(connection, caller, wait)
        if upstream:
            from scorekeeper.services.proxy import http

            asyncio.run(http.serve(shared, upstream, host, port, lambda url: click.echo(f"Serving on {url}")))
        else:
            from scorekeeper.services.proxy import stdio

            sys.exit(asyncio.run(stdio.run(shared, command)))
