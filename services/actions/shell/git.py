"""What a git command does."""

import re
from collections.abc import Callable

from scorekeeper.events.effects import PUSHED, Act
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.actions.shell import files, messages
from scorekeeper.services.actions.shell.arguments import Arguments, parse_arguments
from scorekeeper.services.actions.shell.editors import apply_diff

_GLOBAL_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_VALUED = frozenset(
    "-m --message -F --file -o --push-option --author --date --source -s -X -e --onto --trailer".split()
)
_TAG = re.compile(r"refs/tags/|tag$|v\d+\.\d+\.\d")
_FILE_SUFFIX = re.compile(r"[a-z_]\.[a-z]{1,5}$")
_ABORT_FLAGS = ("--abort", "--quit")


def record(words: list[str], stdin: str | None, recorder: Recorder) -> None:
    outer = parse_arguments(words, _GLOBAL_VALUED, stop=True)
    if not outer.operands:
        return
    verb, *rest = outer.operands
    place, command = recorder.place, recorder.summarise(["git", verb, *rest])
    for folder in outer.values("-C"):
        recorder.place = recorder.place.enter(folder)
    recorder.add("run", command)
    arguments = parse_arguments(rest, _VALUED - {"-s", "-e"} if verb in ("commit", "tag") else _VALUED)
    hooks_off = any(each.lower().startswith("core.hookspath") for each in outer.values("-c"))
    if hooks_off or arguments.has("--no-verify") or (verb == "commit" and arguments.has("-n")):
        recorder.act(Act.BYPASS_HOOKS)
    if verb in ("apply", "am"):
        apply_diff(rest, stdin, recorder)
    elif verb == "mv":
        files.copy(rest, None, recorder, move=True)
    elif verb in _VERBS and not arguments.has(*_ABORT_FLAGS):
        _VERBS[verb](arguments, recorder, command)
    if verb == "commit":
        messages.record(arguments, stdin, recorder)
    recorder.place = place._replace(checked_out=recorder.place.checked_out)


def _commit(arguments: Arguments, recorder: Recorder, _: str) -> None:
    is_pushed = arguments.has("--amend") and _is_head_pushed(recorder)
    recorder.act(Act.COMMIT, recorder.place.branch())
    if arguments.has("--amend"):
        recorder.act(Act.AMEND, PUSHED * is_pushed)


def _is_head_pushed(recorder: Recorder) -> bool:
    """An earlier step of the same call may have made a new commit, or pushed."""
    steps = [each.value for each in recorder.budget.each(recorder.effects, 1) if each.subject == "act"]
    last = next((each for each in reversed(steps) if each in (Act.COMMIT, Act.PUSH)), None)
    return last == Act.PUSH if last else recorder.place.is_at_remote_tip()


def _apply_commit(arguments: Arguments, recorder: Recorder, _: str) -> None:
    recorder.write_folder(".")
    if not arguments.has("-n", "--no-commit"):
        recorder.act(Act.COMMIT, recorder.place.branch())


def _push(arguments: Arguments, recorder: Recorder, command: str) -> None:
    if arguments.has("-n"):
        return
    if arguments.has("--tags", "--follow-tags") or any(map(_TAG.match, arguments.operands[1:])):
        recorder.act(Act.TAG)
    for refspec in arguments.operands[1:] or ["HEAD"]:
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        branch = recorder.place.branch() if branch == "HEAD" else branch
        recorder.act(Act.PUSH, branch)
        if refspec.startswith("+") or arguments.has("-f", "--force", "--force-with-lease", "--mirror"):
            recorder.act(Act.FORCE_PUSH, branch)
            recorder.act(Act.DESTROY, command)
        if refspec.startswith(":") or arguments.has("-d", "--delete"):
            recorder.act(Act.DELETE_BRANCH, branch)


def _switch(arguments: Arguments, recorder: Recorder, command: str) -> None:
    paths = arguments.values("--")
    if command.startswith("git checkout") and not paths and not arguments.has("-b", "-B", "--orphan"):
        paths = [each for each in arguments.operands if _is_a_path(each, recorder)]
    if paths:
        _discard(paths, recorder, command)
        return
    if arguments.has("-f", "--force", "--discard-changes"):
        _discard(["."], recorder, command)
    if arguments.operands:
        if arguments.has("-b", "-B", "-c", "-C", "--create", "--orphan"):
            recorder.act(Act.CREATE_BRANCH, arguments.operands[0])
        recorder.act(Act.SWITCH_BRANCH, arguments.operands[0])
        recorder.place = recorder.place._replace(checked_out=arguments.operands[0])
    if not paths and arguments.has("-f", "--force", "--discard-changes"):
        recorder.act(Act.DISCARD)


def _is_a_path(operand: str, recorder: Recorder) -> bool:
    """Without the disk to look at, a branch is told from a file by its suffix."""
    exists = recorder.place.exists(operand)
    return operand == "." or (bool(_FILE_SUFFIX.search(operand)) if exists is None else exists)


def _discard(paths: list[str], recorder: Recorder, command: str) -> None:
    for path in paths:
        if recorder.place.is_folder(path):
            recorder.write_folder(path)
            recorder.act(Act.DESTROY, command)
        else:
            recorder.write(path)
    if paths:
        recorder.act(Act.DISCARD)


def _restore(arguments: Arguments, recorder: Recorder, command: str) -> None:
    if not arguments.has("--staged", "-S") or arguments.has("--worktree", "-W"):
        _discard(arguments.operands, recorder, command)


def _reset(arguments: Arguments, recorder: Recorder, command: str) -> None:
    if arguments.has("--hard"):
        _discard(["."], recorder, command)


def _clean(arguments: Arguments, recorder: Recorder, command: str) -> None:
    if not arguments.has("-n"):
        _discard([each + "/" for each in arguments.operands or ["."]], recorder, command)
        spared = any("scorekeeper" in each for each in arguments.values("-e", "--exclude"))
        if arguments.has("-x", "-X") and not (arguments.operands or spared) and recorder.place.exists(".scorekeeper"):
            recorder.delete(".scorekeeper", tree=True)


def _branch(arguments: Arguments, recorder: Recorder, command: str) -> None:
    if arguments.has("-d", "-D", "--delete"):
        for name in arguments.operands:
            recorder.act(Act.DELETE_BRANCH, name)
        if arguments.has("-D"):
            recorder.act(Act.DESTROY, command)
    elif arguments.operands and not arguments.options:
        recorder.act(Act.CREATE_BRANCH, arguments.operands[0])


def _tag(arguments: Arguments, recorder: Recorder, _: str) -> None:
    if arguments.operands and not arguments.has("-l", "--list", "--contains", "--points-at", "-v", "--merged"):
        recorder.act(Act.TAG)


def _stash(arguments: Arguments, recorder: Recorder, command: str) -> None:
    paths = arguments.values("--")
    verb, *named = [each for each in arguments.operands if each not in paths] or ["push"]
    if verb in ("drop", "clear"):
        recorder.act(Act.DESTROY, command)
        recorder.act(Act.DISCARD)
    elif verb in ("push", "save"):
        for path in [*paths, *(named if verb == "push" else ())] or ["."]:
            located = recorder.place.locate(path)
            recorder.act(Act.STASH, path=f"{located}/" if path == "." else located)


def _add(arguments: Arguments, recorder: Recorder, _: str) -> None:
    if "." in arguments.operands or (arguments.has("-A", "--all") and not arguments.operands):
        recorder.act(Act.STAGE_ALL)
    for path in () if arguments.has("-n") else arguments.operands:
        recorder.add("stage", recorder.place.locate(path))


def _worktree(arguments: Arguments, recorder: Recorder, _: str) -> None:
    if arguments.operands[:1] == ["add"] and arguments.has("-b", "-B"):
        recorder.act(Act.CREATE_BRANCH)


def _remove(arguments: Arguments, recorder: Recorder, _: str) -> None:
    for path in () if arguments.has("--cached", "-n") else arguments.operands:
        recorder.delete(path, tree=arguments.has("-r"))


def _pull(arguments: Arguments, recorder: Recorder, _: str) -> None:
    if arguments.has("--rebase", "-r"):
        recorder.act(Act.REBASE)


_VERBS: dict[str, Callable[[Arguments, Recorder, str], None]] = {
    "commit": _commit,
    "cherry-pick": _apply_commit,
    "revert": _apply_commit,
    "push": _push,
    "checkout": _switch,
    "switch": _switch,
    "restore": _restore,
    "reset": _reset,
    "clean": _clean,
    "branch": _branch,
    "tag": _tag,
    "stash": _stash,
    "add": _add,
    "worktree": _worktree,
    "rm": _remove,
    "pull": _pull,
    "merge": lambda _, recorder, __: recorder.act(Act.MERGE, recorder.place.branch()),
    "rebase": lambda _, recorder, __: recorder.act(Act.REBASE),
    "filter-branch": lambda _, recorder, command: recorder.act(Act.DESTROY, command),
    "filter-repo": lambda _, recorder, command: recorder.act(Act.DESTROY, command),
}
