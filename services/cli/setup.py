"""Setting a project up, and checking that it is."""

import shlex
import sys
from itertools import compress
from pathlib import Path

import click

from scorekeeper.events.policies import PROJECT_FILE
from scorekeeper.events.wire import Topic
from scorekeeper.services.adapters import legacy
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import json_option, root_option
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.home import prepare, project_root
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings

_CAREFUL = "before a force-push, amending pushed work, discarding changes, or writing outside the project"
_STYLES = {"ok": "green", "note": "yellow", "broken": "bold red"}


@click.command()
@root_option
@click.option(
    "--claude-code", is_flag=True, help="Also wire the hooks into .claude/settings.local.json, keeping what is there."
)
@click.option("--codex", is_flag=True, help="The same for Codex CLI, in .codex/hooks.json.")
@click.option("--gemini", is_flag=True, help="The same for Gemini CLI, in .gemini/settings.json.")
@click.option("--careful/--no-careful", default=None, help=f"Add rules to {PROJECT_FILE} that ask {_CAREFUL}.")
@click.option(
    "--partitions",
    default=12,
    show_default=True,
    type=click.IntRange(1, 10_000),
    help="Kafka: for each topic. It cannot be changed later.",
)
@click.option("--replicas", type=click.IntRange(1, 9), help="Kafka: default is 3, or as many as there are brokers.")
@click.option("--board-keys", is_flag=True, help="Kafka: encrypt each board with a key that `erase` can destroy.")
def init(
    root: Path | None,
    claude_code: bool,
    codex: bool,
    gemini: bool,
    careful: bool | None,
    partitions: int,
    replicas: int | None,
    board_keys: bool,
) -> None:
    """Make the home and the signing key, and on Kafka the topics. It is safe to run again."""
    from scorekeeper.services.adapters.hooks import wiring
    from scorekeeper.services.app.service import BoardService

    settings = Settings.load(root)
    if root and not settings.get("HOME"):
        settings = Settings(root.absolute() / settings.home.name, settings.environment)
    if settings.kafka:
        from scorekeeper.events.log.kafka import create_topics
        from scorekeeper.services.runtime.kafka.cluster import cluster_of

        prepare(str(settings.home))
        create_topics(cluster := cluster_of(settings), partitions, replicas, board_keys=board_keys)
        say(text("Topics:", "dim"), f"{cluster.prefix}.* at {cluster.servers}")
        if board_keys:
            say(text("Board keys:", "dim"), f"{cluster.key_folder}, which every gateway and worker must share")
    elif board_keys:
        raise click.UsageError("--board-keys needs SCOREKEEPER_KAFKA; embedded, `erase` removes the records themselves")
    with BoardService(settings) as service:
        Keyring(settings).prepare(may_create=not any(service.log.read(Topic.RECEIPTS)))
        service.refresh_scoreboard(always=not settings.kafka)
    key = Keyring(settings).private_key(None).public
    say(text("Home:", "dim"), str(settings.home))
    say(text("Public key:", "dim"), key.raw.hex())
    folder = Path(project_root(str((root or Path.cwd()).absolute())))
    for harness in compress((wiring.CLAUDE_CODE, wiring.CODEX, wiring.GEMINI), (claude_code, codex, gemini)):
        say(text("Hooks:", "dim"), str(wiring.wire(harness, folder, _our_command())))
    if codex:
        say("Codex skips new hooks until you trust them: start it here, and type /hooks.")
    if legacy.is_board(settings.home):
        say(f"A scorekeeper 0.4 board is here. To bring it over: scorekeeper ingest {settings.home}")
    if careful is None and terminal.is_interactive() and not (settings.kafka or (folder / PROJECT_FILE).exists()):
        careful = click.confirm(f"Should agents ask you {_CAREFUL}?", True)
    if careful:
        from scorekeeper.services.cli.project_policy import add_rules
        from scorekeeper.services.operator_policy.project_file import careful_rules

        add_rules(careful_rules(), str(folder), settings.board, settings)
    if terminal.is_interactive() and click.confirm("Review the rules in this project's instruction files now?", True):
        from scorekeeper.services.cli.reviewing import review

        click.get_current_context().invoke(review, root=root)
    else:
        say("To check the rules in this project's instruction files: scorekeeper review")


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Say what is wired, what is not, and how to fix it. Exit 1 if something is broken."""
    from scorekeeper.services.cli.diagnosis import examine

    checks = list(examine(Settings.load(), Path.cwd()))
    if as_json:
        terminal.print_json({"checks": [each._asdict() for each in checks]})
    for each in () if as_json else checks:
        say(text(each.state, _STYLES[each.state]), text(f"{each.subject}:", "bold"), f"{each.detail}.", each.remedy)
    sys.exit(int(any(each.state == "broken" for each in checks)))


@click.command()
@click.argument("event")
@click.option(
    "--harness", type=click.Choice(["claude-code", "codex", "gemini"]), default="claude-code", show_default=True
)
def hook(event: str, harness: str) -> None:
    """Run a coding agent's hook, such as pre-tool-use, on the JSON in standard input."""
    from scorekeeper.services.adapters.hooks.thin import run

    run(event, harness)


def _our_command() -> str:
    started = Path(sys.argv[0]).absolute()
    return shlex.quote(str(started if started.name == "scorekeeper" else Path(sys.executable).with_name("scorekeeper")))
