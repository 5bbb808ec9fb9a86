"""The table of commands, and how a failure reaches the user."""

import importlib
import os
import signal
import sys
import threading

import click

from scorekeeper.events.errors import BrokenChain, ScorekeeperError
from scorekeeper.projections.text import one_line

_SECTIONS = {
    "Start": {"demo": "evaluating", "audit": "auditing", "init": "setup", "doctor": "setup", "ingest": "importing"},
    "The board": dict.fromkeys(("board", "boards", "digest", "report", "pin", "retract", "resolve"), "boards")
    | {"check": "checking"},
    "Rules and asks": {"review": "reviewing", "policy": "policies"}
    | dict.fromkeys(("approvals", "approve", "confirm"), "approving"),
    "History": dict.fromkeys(("receipts", "chain", "why", "impact", "diff", "replay"), "history")
    | {"dead-letters": "importing"},
    "Proof": dict.fromkeys(("verify", "checkpoint", "prove", "bundle", "rotate-key", "export"), "proving"),
    "Erasure": dict.fromkeys(("erase", "hold"), "erasing"),
    "A fleet": dict.fromkeys(("serve", "worker", "token", "migrate", "spec"), "serving") | {"token": "tokens"},
    "Inside agents": {"hook": "setup", "proxy": "proxying"},
    "Measuring": dict.fromkeys(("score", "bench"), "evaluating"),
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}


class _Commands(click.Group):
    def list_commands(self, _: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, _: click.Context, name: str) -> click.Command | None:
        if name not in _MODULES:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"{__package__}.{_MODULES[name]}"), name.replace("-", "_")
        )
        return command

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            commands = ((name, self.get_command(context, name)) for name in section)
            with formatter.section(title):
                formatter.write_dl([(name, command.get_short_help_str(70)) for name, command in commands if command])


@click.group(
    "scorekeeper", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="scorekeeper-fleet", message="scorekeeper-fleet %(version)s")
def scorekeeper() -> None:
    """Commitment tracking for fleets of LLM agents."""


def run_command() -> None:
    """Exit 1 means that the answer is no: a denial, a bad receipt, a rejected line. Exit 2 means no answer."""
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        scorekeeper(prog_name="scorekeeper")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ScorekeeperError, OSError) as error:
        reason = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        click.echo(f"scorekeeper: {one_line(reason)}", err=True)
        sys.exit(1 if isinstance(error, BrokenChain) else 2)


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Pydantic's core swallows a Ctrl-C that falls inside a type check. Raised from here, it would be lost again."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(lost)
