"""The gate, for scripts, CI and pre-commit."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput
from scorekeeper.events.turn import GateRequest
from scorekeeper.services import door
from scorekeeper.services.actions import Place, analyse_changes
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import board_option, board_to_read, json_option, read_file, reading
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer, judge_effects
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.in_force import InForce


@click.command()
@click.argument("tool", required=False)
@click.argument("given", metavar="[INPUT]", required=False)
@click.option(
    "--diff", "revision", metavar="REV", help="Judge what has changed since a git revision, untracked files too."
)
@click.option("--staged", is_flag=True, help="With --diff: judge the index, and not the working tree.")
@click.option("--agent", default="check")
@click.option("--session", default="")
@board_option
@json_option
def check(
    tool: str | None,
    given: str | None,
    revision: str | None,
    staged: bool,
    agent: str,
    session: str,
    board: str | None,
    as_json: bool,
) -> None:
    """Ask the gate about one tool call or a git diff, recording nothing. Exit 1 on a denial.

    INPUT is the tool's input as JSON, or for Bash the command itself.
    With no TOOL, standard input holds {"name", "input"}.
    """
    caller = {
        "board": board_to_read(board, Settings.load()),
        "agent": agent,
        "session": session,
        "cwd": str(Path.cwd()),
    }
    with reading() as service:
        if revision:
            answer = _judge_diff(service, caller["board"], Actor(agent, session), revision, staged)
        else:
            answer = service.judge(door.validate(GateRequest, {**caller, "tool": _call(tool, given)}))
    if as_json:
        terminal.print_json(answer.model_dump())
    else:
        terminal.say(terminal.outcome(answer.decision, answer.approval_id))
        for line in answer.reason.splitlines():
            terminal.say(line)
    sys.exit(int(answer.decision == "deny"))


def _call(tool: str | None, given: str | None) -> object:
    if tool is None:
        call = door.parse_json(read_file("-"))
        return (
            {"name": call["tool_name"], "input": call.get("tool_input")}
            if isinstance(call, dict) and "tool_name" in call
            else call
        )
    if tool == "Bash" and given and not given.lstrip().startswith('{"'):
        return {"name": tool, "input": {"command": given}}
    return {"name": tool, "input": door.parse_json(given.encode(errors="replace") if given else read_file("-"))}


def _judge_diff(service: BoardService, name: str, actor: Actor, revision: str, staged: bool) -> Answer:
    if service.settings.gate_mode == "off":
        return Answer(decision="allow", reason="The gate is off.")
    service.require_sound(name)
    root, board = project_root(str(Path.cwd())), service.views.board(name)
    effects = analyse_changes(_changes(root, revision, staged), Place(root, root), service.catalogue)
    breaches = judge.breaches(effects, InForce(board, board.holders(actor), service.catalogue))
    return judge_effects(breaches, effects, service.settings)


def _changes(root: str, revision: str, staged: bool) -> Iterator[tuple[str, str | None, str | None]]:
    def git(*words: str) -> str:
        done = subprocess.run(["git", "-C", root, *words], capture_output=True, check=False)
        if done.returncode:
            raise BadInput(
                f"git {words[0]} failed: "
                f"{done.stderr.decode(errors='replace').strip() or f'{revision!r} is not a commit'}"
            )
        return done.stdout.decode(errors="replace")

    working_tree = Place.here(root, root)

    def after(path: str) -> str:
        return git("cat-file", "blob", f":0:{path}") if staged else working_tree.read(path) or ""

    base = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").strip()
    compared = ["--cached", base] if staged else [base]
    fields = iter(git("diff", "--name-status", "-z", "-M", "--ignore-submodules", *compared).split("\0")[:-1])
    listed = [(status[0], old := next(fields), next(fields) if status[0] == "R" else old) for status in fields]
    listed += [
        ("A", path, path)
        for path in git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
        if not staged
    ]
    for status, old, new in listed:
        if not new.startswith(".scorekeeper/"):
            before = None if status == "A" else git("cat-file", "blob", f"{base}:{old}")
            yield new, before, None if status == "D" else after(new)
            if status == "R":  # Its old place is changed, but nothing is deleted.
                yield old, "", ""
