"""Looking at a board, and changing it."""

from pathlib import Path
from typing import get_args

import click

from scorekeeper.events.commitment import Commitment, Kind
from scorekeeper.events.stages import Receipt
from scorekeeper.projections import scoreboard
from scorekeeper.projections.text import counted
from scorekeeper.services.cli import rendering, terminal
from scorekeeper.services.cli.options import (
    ask,
    board_holding,
    board_option,
    board_to_read,
    existing,
    has_log,
    json_option,
    reading,
    reason_option,
    root_option,
)
from scorekeeper.services.config.settings import Settings

_MAX_ROWS = 200


@click.command()
@board_option
@click.option("--at", metavar="POINT", help="As it stood at a receipt, a sequence or a time.")
@click.option(
    "--events", default=8, type=click.IntRange(0, 1000), help="How many of the latest receipts to look at for rulings."
)
@click.option("--no-color", is_flag=True)
@root_option
@json_option
def board(board: str | None, at: str | None, events: int, no_color: bool, root: Path | None, as_json: bool) -> None:
    """Show the scoreboard."""
    settings = existing(Settings.load(root))
    name = board_to_read(board, settings)
    state = ask(settings, "board", board=name, at=at)
    if as_json:
        return terminal.print_json(state)
    terminal.console.no_color |= no_color
    terminal.say(
        terminal.text(f"Board {name}", "bold"), terminal.text(f"after {counted(state['sequence'], 'receipt')}", "dim")
    )
    if state["halted"]:
        terminal.warn(f"This board is halted: {state['halted']}")
    if not state["commitments"]:
        terminal.say("It has no commitments. `scorekeeper boards` lists the boards.")
    terminal.console.print()
    for title, rows in scoreboard.grouped(map(Commitment.model_validate, state["commitments"])).items():
        terminal.table(
            f"{title} (the first {_MAX_ROWS} of {len(rows)})" if len(rows) > _MAX_ROWS else title,
            [rendering.commitment_row(each) for each in rows[:_MAX_ROWS]],
        )
    if at is None:
        terminal.table("Reports", scoreboard.records_of(ask(settings, "agents", board=name)["agents"])[:_MAX_ROWS])
    latest = ask(
        settings,
        "receipts",
        board=name,
        after=str(max(state["sequence"] - events, 0)),
        limit=str(min(events, state["sequence"])),
    )
    if ruled := [each for each in map(Receipt.model_validate, latest["receipts"]) if each.rulings]:
        terminal.say(terminal.text("Latest rulings", "bold"))
    for receipt in ruled:
        rendering.show_receipt(receipt)
    return None


@click.command()
@json_option
def boards(as_json: bool) -> None:
    """List the boards."""
    rows = ask(existing(Settings.load()), "boards")["boards"]
    if as_json:
        terminal.print_json({"boards": rows})
    else:
        terminal.table("Boards", rows)


@click.command()
@board_option
@click.option("--agent", help="Leave out the limits that bind only others.")
@click.option("--session", default="")
@root_option
def digest(board: str | None, agent: str | None, session: str, root: Path | None) -> None:
    """Print what an agent is told about the board."""
    settings = Settings.load(root)
    if has_log(settings):
        text = ask(settings, "digest", board=board_to_read(board, settings), agent=agent, session=session)["digest"]
        click.echo(text, nl=bool(text))


@click.command()
@board_option
@root_option
def report(board: str | None, root: Path | None) -> None:
    """Print the scoreboard as Markdown."""
    with reading(root) as service:
        click.echo(
            scoreboard.as_markdown(
                [service.views.board(name) for name in ([board] if board else service.views.heads())],
                service.views.scores.of_board,
            ),
            nl=False,
        )


@click.command()
@click.argument("claim")
@click.option(
    "--scope",
    multiple=True,
    metavar="TAG",
    help="What the gate enforces, such as attr:database=postgres or forbid:push. Repeat it for more.",
)
@click.option("--kind", default="decision", type=click.Choice(get_args(Kind)))
@click.option("--replaces", metavar="ID", help="The commitment that this one supersedes.")
@click.option(
    "--only-for", metavar="AGENT[/SESSION]", help="Bind that actor and its delegates, and not the whole board."
)
@click.option("--locked", is_flag=True, help="As the operator: nothing said in a conversation can change it.")
@board_option
@json_option
def pin(
    claim: str,
    scope: tuple[str, ...],
    kind: str,
    replaces: str | None,
    only_for: str | None,
    locked: bool,
    board: str | None,
    as_json: bool,
) -> None:
    """Record a commitment of yours."""
    settings = Settings.load()
    body = {"claim": claim, "scope": scope, "kind": kind, "replaces": replaces, "locked": locked}
    if only_for:
        body |= {"agent": only_for.partition("/")[0], "session": only_for.partition("/")[2], "reach": "lineage"}
    terminal.show_result(ask(settings, "pin", body, board=board or settings.board), as_json)
    if not scope and not as_json:
        terminal.say(terminal.text("With no --scope it goes in the digest, and the gate does not enforce it.", "dim"))


@click.command()
@click.argument("commitment_id", metavar="ID")
@reason_option
@board_option
@json_option
def retract(commitment_id: str, reason: str, board: str | None, as_json: bool) -> None:
    """End a commitment."""
    settings = Settings.load()
    name = board_holding(commitment_id, board, settings)
    terminal.show_result(ask(settings, "retract", {"reason": reason}, board=name, id=commitment_id), as_json)


@click.command()
@click.option("--keep", required=True, metavar="ID", help="The side that is to stand.")
@click.option("--once", is_flag=True, help="Accept a rival choice as one act, so that it replaces nothing.")
@reason_option
@board_option
@json_option
def resolve(keep: str, once: bool, reason: str, board: str | None, as_json: bool) -> None:
    """Settle a conflict. Keeping an act accepts that act alone; `retract` ends a rule."""
    settings = Settings.load()
    name, body = board_holding(keep, board, settings), {"keep": keep, "reason": reason, "once": once}
    terminal.show_result(ask(settings, "resolve", body, board=name), as_json)
