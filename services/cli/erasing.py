"""Erasing boards, and keeping them from being erased."""

import click

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.json_values import Json
from scorekeeper.projections.storage.erasure import Erasure
from scorekeeper.projections.text import counted
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import ask, existing, json_option, reading, reason_option
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.settings import Settings

_IDLE_SECONDS = 300


@click.command()
@click.option("--board", metavar="NAME", help="The board to erase.")
@click.option("--idle", is_flag=True, help="Erase the boards that the retention setting has made due.")
@click.option("--yes", is_flag=True, help="Do not ask. It cannot be undone.")
@reason_option
@json_option
def erase(board: str | None, idle: bool, yes: bool, reason: str, as_json: bool) -> None:
    """Remove all that a board holds, and leave a signed record of that."""
    if idle == (board is not None):
        raise click.UsageError("give one of --board and --idle")
    settings = existing(Settings.load())
    if board is None:
        _erase_idle(settings, yes, as_json)
        return
    _confirm(f"board {board!r}", yes)
    answer = ask(settings, "erase", {"reason": reason}, board=board)
    record = answer["receipt"]
    if settings.url and settings.home.is_dir():  # Hooks keep a mirror and a spool here.
        from scorekeeper.services.app.scrubbing import scrub_files

        scrub_files(settings, [Erasure(board, record["sequence"], record["recorded_at"])])
    if as_json:
        terminal.print_json(answer)
        return
    _show(record)
    _show_remains(answer["remains"])


@click.command()
@click.option("--board", metavar="NAME", required=True)
@click.option("--release", is_flag=True, help="End the hold.")
@reason_option
@json_option
def hold(board: str, release: bool, reason: str, as_json: bool) -> None:
    """Keep a board from being erased, by anyone or by the retention setting."""
    receipt = ask(existing(Settings.load()), "release" if release else "hold", {"reason": reason}, board=board)
    if as_json:
        terminal.print_json(receipt)
    else:
        say(f"Board {board!r} is {'no longer ' * release}on hold.", text(receipt["receipt_id"], "dim"))


def _erase_idle(settings: Settings, yes: bool, as_json: bool) -> None:
    from scorekeeper.services.app import erasing, steps

    if settings.url:
        raise BadConfig("a gateway applies its own retention setting; to apply this home's, unset SCOREKEEPER_URL")
    if (retention := erasing.Retention.of(settings)).days is None:
        raise BadConfig(f"set SCOREKEEPER_RETENTION_DAYS, or `retention: {{days: N}}` in {settings.config_path}")
    with reading() as service:
        if due := erasing.idle_boards(service, retention):
            _confirm(f"{counted(len(due), 'idle board')} ({', '.join(due[:10])}{', ...' * (len(due) > 10)})", yes)
        entries = erasing.send_for_idle(service, retention, due)
        receipts = [each for each in service.receipts(entries, _IDLE_SECONDS) if each.erases]
        steps.finish(erasing.finish(service, receipts))
        remains = list(dict.fromkeys(line for each in receipts for line in erasing.remains(service, each.board)))
    records = [each.model_dump() for each in receipts]
    if as_json:
        terminal.print_json({"receipts": records, "remains": remains})
        return
    for each in records:
        _show(each)
    if records:
        _show_remains(remains)
    else:
        say(f"No board has been idle for {counted(retention.days, 'day')}, but for those on hold.")


def _confirm(what: str, yes: bool) -> None:
    if not (yes or terminal.is_interactive()):
        raise click.UsageError(f"erasing {what} cannot be undone; give --yes")
    if not yes:
        click.confirm(f"Erase {what}? It cannot be undone.", abort=True)


def _show(record: Json) -> None:
    say(
        text("ERASED", "bold green"),
        f"board {record['board']!r}, up to sequence {record['erased']['size']}. The record is {record['receipt_id']}.",
    )


def _show_remains(remains: list[str]) -> None:
    for each in remains:
        say(text("Not removed:", "bold yellow"), each)
    say(text("Backups, exports, and the histories that the turns came from keep what they have.", "dim"))
