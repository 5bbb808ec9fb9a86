"""The calls that wait for a person, and the commands that answer them."""

import click

from scorekeeper.events.json_values import Json, dumped
from scorekeeper.projections.text import counted, to_the_minute
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import ask, board_holding, board_option, existing, json_option, reason_option
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.settings import Settings


@click.command()
@click.option("--board", metavar="NAME", help="Only this board. Default: all.")
@json_option
def approvals(board: str | None, as_json: bool) -> None:
    """List the calls that are stopped until a person answers."""
    answer = ask(existing(Settings.load()), "approvals", board=board)
    if as_json:
        terminal.print_json(answer)
    elif not (waiting := answer["approvals"]):
        say("No call is waiting for an answer.")
    else:
        for each in waiting:
            _show_ask(each)
        say(f"{counted(len(waiting), 'call')} waiting. `scorekeeper approve ID` runs one once; --decline refuses it.")
        if any(rule["asks"] for each in waiting for rule in each["rules"]):
            say("Add --drop if the rule is wrong, or --keep if it should refuse from now on without asking.")


@click.command()
@click.argument("approval_id", metavar="ID")
@click.option("--decline", is_flag=True, help="Do not let the call run.")
@click.option("--keep", is_flag=True, help="Confirm the rule too: from now on it refuses without asking.")
@click.option("--drop", is_flag=True, help="Retract the rule too: it stops nothing from now on.")
@reason_option
@json_option
def approve(approval_id: str, decline: bool, keep: bool, drop: bool, reason: str, as_json: bool) -> None:
    """Let a stopped call run once, or decline it."""
    if keep and drop:
        raise click.UsageError("a rule is either kept or dropped: give one of --keep and --drop")
    body = {"approve": not decline, "rule": "keep" if keep else "drop" if drop else None, "reason": reason}
    terminal.show_result(ask(existing(Settings.load()), "answer_ask", body, id=approval_id), as_json)
    if not (as_json or decline):
        say(text("The call runs when the agent tries it again.", "dim"))


@click.command()
@click.argument("commitment_id", metavar="ID")
@reason_option
@board_option
@json_option
def confirm(commitment_id: str, reason: str, board: str | None, as_json: bool) -> None:
    """Vouch for a rule that was read from words, so that it refuses without asking."""
    settings = Settings.load()
    name = board_holding(commitment_id, board, settings)
    terminal.show_result(ask(settings, "confirm", {"reason": reason}, board=name, id=commitment_id), as_json)


def _show_ask(approval: Json) -> None:
    when = to_the_minute(approval["asked_at"])
    say(
        text(approval["id"], "bold yellow"),
        text(approval["agent"], "bold"),
        text(f"on board {approval['board']}, {when}", "dim"),
    )
    say(text("Call:", "dim"), approval["tool"], indent=2)
    for name, value in approval["arguments"].items():
        say(text(f"{name}:", "dim"), value if isinstance(value, str) else dumped(value), indent=4)
    for rule in approval["rules"]:
        say(text("Rule:", "dim"), f'"{rule["claim"]}"', text(f"({rule['source']}, {rule['id']})", "cyan"), indent=2)
        say(text("Read as:", "dim"), ", ".join(rule["scope"]), indent=4)
        say(text("Why we ask:", "dim"), f"{rule['doubt']}.", indent=4)
    terminal.console.print()
