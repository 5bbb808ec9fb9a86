"""Commits, pushes, pull requests and releases: whether each really happened."""

import re
from collections.abc import Iterator

from scorekeeper.events.effects import Act
from scorekeeper.events.evidence import Fact, Outcome
from scorekeeper.events.ids import derive
from scorekeeper.services.evidence.facts.shell import Command, ShellCall, last_line
from scorekeeper.services.evidence.values import values_in

REPORTED_ACTS = (Act.COMMIT, Act.PUSH, Act.OPEN_PULL_REQUEST, Act.MERGE, Act.DEPLOY, Act.PUBLISH, Act.MIGRATE, Act.TAG)
STAGE = "stage"
"""Beside the values of `Act`: files were staged for a later call to commit."""
_STAGING = (["git", "add"], ["git", "rm"], ["git", "mv"])
_OTHERS = (Act.STASH, Act.ADD_DEPENDENCY)
_MAX_PATHS = 20
_END_CHARACTERS = 400
_CLEAN = re.compile(r"nothing to commit|working (?:tree|directory) clean")
_IN_STEP = re.compile(r"Your branch is up[ -]to[ -]date with")
_COMMITS_ALL = re.compile(r"-[a-zA-Z]{0,4}a[a-zA-Z]{0,4}|--all")
_POSTS = re.compile(r"\bg(?:h|lab) (?:issue|pr|mr) (?:create|comment)\b")


def act_facts(shell: ShellCall) -> Iterator[Fact]:
    for command in shell.commands:
        for act in dict.fromkeys(each.value for each in command.acts):
            if act in REPORTED_ACTS or (act in _OTHERS and not shell.failed):
                yield _fact(shell, command, act)
        if command.words[:3] == ["kubectl", "rollout", "status"]:
            yield _fact(shell, command, Act.DEPLOY)
        if command.words[:2] in (["git", "rebase"], ["git", "merge"]) and "--continue" in command.words:
            yield Fact(kind="act", name=Act.COMMIT, outcome="unknown", observed=True)
    staged = any(each.words[:2] in _STAGING for each in shell.commands)
    if (
        staged
        and not shell.was_refused
        and (shell.failed or not any(each.value == Act.COMMIT for each in shell.effects))
    ):
        yield Fact(kind="act", name=STAGE)
    if not shell.was_refused:
        yield from _shown_by_status(shell)


def posting_key(script: str) -> str:
    """For a command that posts to a forge, so that running it twice posts twice."""
    return derive(" ".join(script.split()), length=16) if _POSTS.search(script) and "--fill" not in script else ""


def _fact(shell: ShellCall, command: Command, act: str) -> Fact:
    outcome: Outcome = "failed" if shell.was_refused else shell.outcome_by_status(command)
    quote = (
        "the call was not allowed to run" if shell.was_refused else shell.failure_quote if outcome == "failed" else ""
    )
    if result := next(iter(shell.results(act)), None):
        # A line of either kind may come from a first try, or from a hook that pushes something else.
        is_outranked = result.outcome == "failed" and outcome == "passed" and act in (Act.COMMIT, Act.MIGRATE)
        outcome = "unknown" if is_outranked else "running" if result.outcome == "empty" else result.outcome
        quote = result.quote
    elif outcome == "unknown" and shell.failed and _was_never_reached(shell, command):
        outcome, quote = "failed", last_line(shell.output)
    returned = shell.output[-_END_CHARACTERS:] if act in (Act.DEPLOY, Act.PUBLISH) else quote
    return Fact(
        kind="act",
        name=act,
        outcome=outcome,
        quote=quote,
        values=values_in(returned) if outcome == "passed" else (),
        targets=_paths(shell, command, act),
    )


def _was_never_reached(shell: ShellCall, command: Command) -> bool:
    """The last command of a chain failed or did not run, whichever step it was that failed."""
    return command is shell.commands[-1]


def _paths(shell: ShellCall, command: Command, act: str) -> tuple[str, ...]:
    """Those that are stashed, or that the call stages for a commit. None for a commit of all, or of unknown ones."""
    if act == Act.STASH:
        return tuple(each.path.rstrip("/") for each in command.acts)[:_MAX_PATHS]
    stages_all = any(each.value == Act.STAGE_ALL for each in shell.effects)
    if act != Act.COMMIT or stages_all or any(map(_COMMITS_ALL.fullmatch, command.words[2:])):
        return ()
    paths = tuple(each.value for each in shell.effects if each.subject == "stage")
    are_known = len(paths) <= _MAX_PATHS and not any("*" in each or "$" in each or each[:1] == "/" for each in paths)
    return paths if are_known else ()


def _shown_by_status(shell: ShellCall) -> Iterator[Fact]:
    """A person may have committed or pushed by hand."""
    statuses = [each for each in shell.commands if each.words[:2] == ["git", "status"]]
    is_silent = len(shell.commands) == 1 and not shell.output.strip() and not shell.failed
    if statuses and (_CLEAN.search(shell.output) or is_silent):
        yield Fact(kind="act", name=Act.COMMIT, observed=True, quote="nothing to commit")
        if _IN_STEP.search(shell.output):
            yield Fact(kind="act", name=Act.PUSH, observed=True, quote="the branch is up to date")
