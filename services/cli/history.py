"""Asking the history what happened, when and why."""

import sys
import time
from pathlib import Path

import click
import orjson

from scorekeeper.events.errors import BadInput, BrokenChain
from scorekeeper.events.stages import Op, Receipt
from scorekeeper.events.times import parse_instant
from scorekeeper.events.wire import decode
from scorekeeper.projections import causes
from scorekeeper.projections.scoreboard import backing
from scorekeeper.projections.storage.search import Query
from scorekeeper.projections.text import counted
from scorekeeper.services.app.replay import replay_into
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import rendering, terminal
from scorekeeper.services.cli.options import board_option, board_to_read, existing, json_option, reading
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.settings import Settings

subject_argument = click.argument("subject", metavar="ID")
_FOLLOW_SECONDS = 0.2
_MAX_SHOWN = 60


@click.command()
@click.option("--board", metavar="NAME", help="Default: every board.")
@click.option("--agent")
@click.option("--ruling", "op", type=click.Choice([each.value for each in Op], case_sensitive=False))
@click.option("--file", help="A path, a folder or a glob that the turn wrote, or was kept from writing.")
@click.option("--tool", help="A tool that it called or was kept from calling: a name or a glob.")
@click.option("--text", help="Words in its excerpt, its rulings, or its calls' arguments and results.")
@click.option("--since", type=parse_instant, metavar="TIME")
@click.option("--until", type=parse_instant, metavar="TIME")
@click.option("--follow", is_flag=True, help="Wait for more.")
@json_option
def receipts(follow: bool, as_json: bool, **wanted: str | None) -> None:
    """List or search the receipts. With --json: one a line, as signed."""
    with reading() as service:
        after = 0
        while True:
            end = service.views.history.last_row()
            for row, stored in service.views.search.receipts(Query(**wanted), after):
                end = max(end, row)
                if as_json:
                    terminal.print_line(stored)
                else:
                    rendering.show_receipt(decode(Receipt, stored))
            if not follow:
                return
            sys.stdout.flush()
            after = end
            time.sleep(_FOLLOW_SECONDS)
            service.catch_up()


@click.command()
@click.argument("receipt")
@click.option("--limit", default=200, type=click.IntRange(1), help="How many to show above it, and how many below.")
@json_option
def chain(receipt: str, limit: int, as_json: bool) -> None:
    """Show what caused a receipt and what it caused, as a tree. The start of an id is enough."""
    with reading() as service:
        history, chains = service.views.history, service.views.chains
        receipt = history.complete(receipt)
        ancestry, below = chains.ancestors(receipt, limit), chains.descendants(receipt, limit)
        if as_json:
            above, under = (
                [orjson.Fragment(history.stored(each) or b"null") for each in ids]
                for ids in (ancestry.receipt_ids, below)
            )
            return terminal.print_json(
                {
                    "ancestors": above,
                    "descendants": under,
                    "missing_parent": ancestry.missing_parent,
                    "cycle": ancestry.cycle,
                }
            )
        if ancestry.missing_parent or ancestry.cycle:
            say(
                text(
                    "The links form a cycle." if ancestry.cycle else f"{ancestry.missing_parent} has not arrived.",
                    "yellow",
                )
            )
        rendering.show_tree(map(history.receipt, [*ancestry.receipt_ids, receipt, *below]), receipt)
        if limit in (len(below), len(ancestry.receipt_ids)):
            say(text("There may be more: raise --limit.", "dim"))
    return None


@click.command()
@subject_argument
@json_option
def why(subject: str, as_json: bool) -> None:
    """Trace a commitment or a denial back to the human's words, or to the missing link.

    For a report, it also shows the reports and calls that it rests on.
    """
    with reading() as service:
        found = causes.why(service.views, subject)
    if as_json:
        return terminal.print_json(
            {
                "steps": [each.model_dump() for each in found.steps],
                "hole": found.hole,
                "commitments": [each.model_dump() for each in found.commitments],
                "sources": [each.model_dump() for each in found.sources],
            }
        )
    for each in found.commitments:
        say(
            text(each.id, "dim"),
            f'"{each.entitlement.quote}"',
            text(f"({backing(each)}, {each.time[:19]}, {each.status})", "dim"),
        )
    for index, step in enumerate(found.steps[:_MAX_SHOWN]):
        rendering.show_receipt(step, "↑ " if index else "  ")
    if len(found.steps) > _MAX_SHOWN:
        rendering.show_receipt(found.steps[-1], f"↑ {counted(len(found.steps) - _MAX_SHOWN, 'step')} on: ")
    rendering.show_sources(found.sources[:_MAX_SHOWN])
    return say(text(f"The trail ends: {found.hole}.", "yellow")) if found.hole else None


@click.command()
@subject_argument
@json_option
def impact(subject: str, as_json: bool) -> None:
    """List the agents, turns and files downstream of a commitment or a receipt."""
    with reading() as service:
        found = causes.impact(service.views, subject)
    if as_json:
        return terminal.print_json(found._asdict() | {"relied_on_by": [each._asdict() for each in found.relied_on_by]})
    turns = counted(len(found.receipt_ids), "turn")
    say(f"Downstream of {found.origin}: {'over ' if found.truncated else ''}{turns}. `scorekeeper chain` shows them.")
    terminal.table(
        "Agents", [{"agent": agent, "turns": turns} for agent, turns in list(found.agents.items())[:_MAX_SHOWN]]
    )
    rendering.show_relied_on_by(found.relied_on_by[:_MAX_SHOWN])
    return terminal.table("Files written", [{"path": path} for path in found.files])


@click.command()
@click.argument("start")
@click.argument("end", required=False)
@board_option
@json_option
def diff(start: str, end: str | None, board: str | None, as_json: bool) -> None:
    """Show how a board changed between two points: receipts, sequences or times. END defaults to now."""
    name = board_to_read(board, Settings.load())
    with reading() as service:
        timeline = service.views.timeline(name)
        changes = timeline.difference(
            timeline.sequence_at(start), timeline.sequence_at(end) if end else service.views.head(name).sequence
        )
    if as_json:
        return terminal.print_json(
            {
                "changes": [
                    {side: each and each.model_dump() for side, each in change._asdict().items()} for change in changes
                ]
            }
        )
    rows = [
        {
            **rendering.commitment_row(each),
            "was": before.status if before and after else "not there" if after else "there only at the start",
        }
        for before, after in changes
        if (each := after or before)
    ]
    return terminal.table("Changes", rows) if rows else say("Nothing changed.")


@click.command()
@click.option(
    "--into", metavar="BOARD", help="Instead, run a board's stored turns through today's rules onto this new board."
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="With --into: another config.yaml to try.",
)
@board_option
@json_option
def replay(into: str | None, config: Path | None, board: str | None, as_json: bool) -> None:
    """Rebuild every read model from the log, or ask what other rules would have ruled."""
    settings = Settings.load()
    if config and (not into or settings.kafka):
        raise BadInput("--config needs --into, and the embedded runtime: on Kafka the workers' config decides")
    if not into:
        return _rebuild(settings, as_json)
    name = board_to_read(board, settings)
    with reading() as service, BoardService(Settings(settings.home, settings.environment, config)) as target:
        differences = list(replay_into(service, name, target, into))
    if as_json:
        return terminal.print_json({"differences": [each._asdict() for each in differences]})
    terminal.table(
        "Ruled otherwise",
        [
            {
                "agent": each.agent,
                "turn": text(each.excerpt, width=60),
                "was": "; ".join(each.was),
                "now": "; ".join(each.now),
            }
            for each in differences
        ],
    )
    return say(f"{counted(len(differences), 'turn')} ruled otherwise on board {into}. Board {name} is as it was.")


def _rebuild(settings: Settings, as_json: bool) -> None:
    with BoardService(existing(settings)) as service:
        with terminal.errors.status("Replaying"):
            count = service.replay()
        if as_json:
            terminal.print_json({"receipts": count})
        else:
            say(f"Rebuilt the read models from {counted(count, 'receipt')}.")
        for name, reason in service.views.halts().items():
            raise BrokenChain(f"board {name!r} is halted: {reason}")
