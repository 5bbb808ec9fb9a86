"""Putting histories on a board, and the input that was not accepted."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from scorekeeper.events.errors import NotFound
from scorekeeper.events.log.interface import DeadLetter
from scorekeeper.projections.text import counted
from scorekeeper.services.adapters.history import Source, find_sources, read_sources, size_of
from scorekeeper.services.app.ingest import Ingestion, Tally
from scorekeeper.services.app.items import as_customers
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import json_option, read_file, reading
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.settings import Settings

paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True, exists=True)
)
into_option = click.option(
    "--board",
    metavar="NAME",
    help="Put everything on this board. Default: other tools' histories get a board of their own.",
)
customers_option = click.option(
    "--customers", is_flag=True, help="The users in these histories are customers, who cannot change the agent's rules."
)


@click.command()
@paths_argument
@into_option
@customers_option
@json_option
def ingest(paths: tuple[Path, ...], board: str | None, customers: bool, as_json: bool) -> None:
    """Put turns or histories on a board. The format is told from the content; `-` is standard input."""
    sources = find_sources(paths)
    with (
        BoardService(Settings.load()) as service,
        service.runtime.bulk(size_of(sources)),
        progress_of(sources) as advance,
    ):
        ingestion = Ingestion(service, board=board)
        items = read_sources(sources, board, ingestion.knows, advance)
        tally = ingestion.run(map(as_customers, items) if customers else items)
    warn_of(tally)
    if as_json:
        terminal.print_json(tally.as_json())
    else:
        say(
            f"{counted(tally.turns, 'turn')} ({tally.new} new), {counted(tally.human_prompts, 'human prompt')}, "
            f"{counted(tally.tool_calls, 'tool call')}, {counted(len(tally.agents), 'agent')}."
        )
        for name in sorted(tally.boards)[:10]:
            say(text("Board:", "dim"), name)
    if tally.rejected:
        terminal.warn(f"{tally.rejected} rejected, and kept: `scorekeeper dead-letters` lists them.")
        sys.exit(1)


@click.command("dead-letters")
@click.argument("ids", nargs=-1)
@click.option("--retry", "again", is_flag=True, help="Try those named again, or all.")
@click.option("--with", "mended", metavar="FILE", help="With --retry and one id: the mended turn.")
@click.option("--drop", is_flag=True, help="Discard those named.")
@json_option
def dead_letters(ids: tuple[str, ...], again: bool, mended: str | None, drop: bool, as_json: bool) -> None:
    """List input that was not accepted, or try it again."""
    if (mended and (len(ids) != 1 or not again)) or (drop and (again or not ids)):
        raise click.UsageError("--with needs --retry and one id; --drop needs ids")
    with reading() as service:
        letters = [each for each in service.log.dead_letters() if not ids or each.id in ids]
        if missing := set(ids) - {each.id for each in letters}:
            raise NotFound(f"there is no dead letter {min(missing)!r}")
        if drop:
            service.log.clear_dead_letters(ids)
        elif again:
            sys.exit(0 if _retry_all(service, letters, read_file(mended) if mended else None) else 1)
        elif as_json:
            terminal.print_json({"dead_letters": [each.model_dump() for each in letters]})
        else:
            terminal.table(
                "Dead letters",
                [
                    {"id": each.id, "from": each.origin, "why": each.reason, "input": text(each.payload, "dim", 80)}
                    for each in letters
                ],
            )
            say("" if letters else "There are no dead letters.")


def _retry_all(service: BoardService, letters: Sequence[DeadLetter], mended: bytes | None) -> bool:
    from scorekeeper.services.workers.retry import retry  # It loads the model's code, which an import has no use for.

    faults = [retry(service, letter, mended) for letter in letters]
    for letter, fault in zip(letters, faults, strict=True):
        say(letter.id, text(fault, "red") if fault else text("accepted", "green"))
    return not any(faults)


@contextmanager
def progress_of(sources: Sequence[Source]) -> Iterator[Callable[[int], None] | None]:
    """In a terminal: a bar, and the function that moves it on by so many bytes."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import Progress

    with Progress(console=terminal.errors, transient=True) as progress:
        task = progress.add_task("Reading", total=size_of(sources) or None)
        yield lambda size: progress.advance(task, size)


def warn_of(tally: Tally) -> None:
    for line in (*tally.all_notices(), *tally.problems):
        terminal.warn(line)
