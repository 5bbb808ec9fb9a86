"""The gate, for scripts, CI and pre-commit."""

import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import click

from scorekeeper.events.commitment import Actor
from scorekeeper.events.turn import GateRequest
from scorekeeper.services import door
from scorekeeper.services.actions import Place, analyse_changes
from scorekeeper.services.adapters.claude_code.configuration import Configuration
from scorekeeper.services.adapters.common.instruction_files import find_files, folders_of
from scorekeeper.services.adapters.common.instruction_loader import paths_touched
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import board_option, board_to_read, json_option, read_file, reading
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer, judge_effects
from scorekeeper.services.gate.reasons import question
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.in_force import InForce
from scorekeeper.services.review.git import Change, Repository

_NOT_RECORDED = (
    "The gate would ask a person. `check` records nothing, so there is nothing to approve; "
    "`scorekeeper review` confirms or drops the rule."
)


@click.command()
@click.argument("tool", required=False)
@click.argument("given", metavar="[INPUT]", required=False)
@click.option(
    "--diff", "revision", metavar="REV", help="Judge what has changed since a git revision, untracked files too."
)
@click.option("--staged", is_flag=True, help="With --diff: judge the index, and not the working tree.")
@click.option("--agent", default="check")
@click.option("--session", default="", help="Default: any session that has loaded the project's instruction files.")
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
    name, cwd = board_to_read(board, Settings.load()), str(Path.cwd())
    with reading() as service:
        if revision:
            changes = Repository(project_root(cwd)).changes_since(revision, staged=staged)
            answer, asks = _judge_diff(service, name, Actor(agent, session), changes, not session)
        else:
            caller = {"board": name, "agent": agent, "session": session, "cwd": cwd}
            request = door.validate(GateRequest, {**caller, "tool": _call(tool, given)})
            touched = paths_touched(request.tool, Place.here(cwd, project_root(cwd)), service.catalogue)
            answer, asks = _judge_call(service, request, () if session else _files_for(touched, service.settings))
    if as_json:
        terminal.print_json(answer.model_dump() | {"asks": asks})
    else:
        terminal.say(terminal.outcome(answer.decision, asks), answer.approval_id or "")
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


def _judge_call(service: BoardService, request: GateRequest, files: Collection[str]) -> tuple[Answer, bool]:
    """The answer, and whether it is an ask. A person can answer an ask only once the gate has recorded it."""
    answer = service.judge(request, files)
    if (approval := answer.approval) is None:
        return answer, False
    if approval.receipt_id:
        return answer, True
    return answer.but(reason=f"{approval.reason}\n{_NOT_RECORDED}", approval_id=None), True


def _judge_diff(
    service: BoardService, name: str, actor: Actor, changes: Iterable[Change], is_any_session: bool
) -> tuple[Answer, bool]:
    if service.settings.gate_mode == "off":
        return Answer(decision="allow", reason="The gate is off."), False
    service.require_sound(name)
    root, board = project_root(str(Path.cwd())), service.views.board(name)
    effects = analyse_changes(changes, Place(root, root), service.catalogue)
    files = _files_for([each.path for each in effects], service.settings) if is_any_session else ()
    holders = [*board.holders(actor), *map(Actor.of_file, files)]
    breaches = judge.breaches(effects, InForce(board, holders, service.catalogue))
    answer = judge_effects(breaches, effects, service.settings)
    if answer.decision == "deny" and all(each.commitment.asks for each in breaches):
        return answer.but(reason=f"{question(breaches, service.catalogue)}\n{_NOT_RECORDED}"), True
    return answer, False


def _files_for(touched: Sequence[str], settings: Settings) -> list[str]:
    """The instruction files that a session would have loaded by the time it touched these paths."""
    found = find_files(Configuration(Path.cwd(), settings.environment).lookup(), folders_of(touched))
    return [each.name for each in found.files.values() if each.applies_to(touched)]
