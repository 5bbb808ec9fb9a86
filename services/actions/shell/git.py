"""What a git command does."""

from collections.abc import Callable

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.scene import Scene
from scorekeeper.services.actions.shell import files
from scorekeeper.services.actions.shell.arguments import Arguments, sort_words, spell_command
from scorekeeper.services.actions.shell.editors import apply_diff

_GLOBAL_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_VALUED = frozenset("-m --message -F --file -o --push-option --author --date --source -s -X -e --onto".split())
_BACKING_OUT = ("--abort", "--quit")


def perform(words: list[str], stdin: str | None, scene: Scene) -> None:
    outer = sort_words(words, _GLOBAL_VALUED, stop=True)
    if not outer.operands:
        return
    verb, *rest = outer.operands
    place, command = scene.place, spell_command(["git", verb, *rest])
    for folder in outer.values("-C"):
        scene.place = scene.place.enter(folder)
    scene.add("run", command)
    arguments = sort_words(rest, _VALUED - {"-s", "-e"} if verb in ("commit", "tag") else _VALUED)
    hooks_off = any(each.lower().startswith("core.hookspath") for each in outer.values("-c"))
    if hooks_off or arguments.has("--no-verify") or (verb == "commit" and arguments.has("-n")):
        scene.act(Act.BYPASS_HOOKS)
    if verb in ("apply", "am"):
        apply_diff(rest, stdin, scene)
    elif verb == "mv":
        files.copy(rest, None, scene, move=True)
    elif verb in _VERBS and not arguments.has(*_BACKING_OUT):
        _VERBS[verb](arguments, scene, command)
    scene.place = place._replace(checked_out=scene.place.checked_out)


def _commit(arguments: Arguments, scene: Scene, _: str) -> None:
    scene.act(Act.COMMIT, scene.place.branch())
    if arguments.has("--amend"):
        scene.act(Act.AMEND)


def _replay(arguments: Arguments, scene: Scene, _: str) -> None:
    scene.touch(".")
    if not arguments.has("-n", "--no-commit"):
        scene.act(Act.COMMIT, scene.place.branch())


def _push(arguments: Arguments, scene: Scene, command: str) -> None:
    if arguments.has("-n"):
        return
    for refspec in arguments.operands[1:] or ["HEAD"]:
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        branch = scene.place.branch() if branch == "HEAD" else branch
        scene.act(Act.PUSH, branch)
        if refspec.startswith("+") or arguments.has("-f", "--force", "--force-with-lease", "--mirror"):
            scene.act(Act.FORCE_PUSH, branch)
            scene.act(Act.DESTROY, command)
        if refspec.startswith(":") or arguments.has("-d", "--delete"):
            scene.act(Act.DELETE_BRANCH, branch)


def _switch(arguments: Arguments, scene: Scene, command: str) -> None:
    paths = arguments.values("--")
    if command.startswith("git checkout") and not paths and not arguments.has("-b", "-B", "--orphan"):
        paths = [each for each in arguments.operands if each == "." or scene.place.exists(each)]
    if paths:
        _discard(paths, scene, command)
    elif arguments.operands:
        creates = arguments.has("-b", "-B", "-c", "-C", "--create", "--orphan")
        scene.act(Act.CREATE_BRANCH if creates else Act.SWITCH_BRANCH, arguments.operands[0])
        scene.place = scene.place._replace(checked_out=arguments.operands[0])


def _discard(paths: list[str], scene: Scene, command: str) -> None:
    for path in paths:
        if scene.place.is_folder(path):
            scene.touch(path)
            scene.act(Act.DESTROY, command)
        else:
            scene.write(path)


def _restore(arguments: Arguments, scene: Scene, command: str) -> None:
    if not arguments.has("--staged", "-S") or arguments.has("--worktree", "-W"):
        _discard(arguments.operands, scene, command)


def _reset(arguments: Arguments, scene: Scene, command: str) -> None:
    if arguments.has("--hard"):
        _discard(["."], scene, command)


def _clean(arguments: Arguments, scene: Scene, command: str) -> None:
    if not arguments.has("-n"):
        _discard([each + "/" for each in arguments.operands or ["."]], scene, command)
        spared = any("scorekeeper" in each for each in arguments.values("-e", "--exclude"))
        if arguments.has("-x", "-X") and not (arguments.operands or spared) and scene.place.exists(".scorekeeper"):
            scene.delete(".scorekeeper", tree=True)


def _branch(arguments: Arguments, scene: Scene, command: str) -> None:
    if arguments.has("-d", "-D", "--delete"):
        for name in arguments.operands:
            scene.act(Act.DELETE_BRANCH, name)
        if arguments.has("-D"):
            scene.act(Act.DESTROY, command)
    elif arguments.operands and not arguments.options:
        scene.act(Act.CREATE_BRANCH, arguments.operands[0])


def _tag(arguments: Arguments, scene: Scene, _: str) -> None:
    if arguments.operands and not arguments.has("-l", "--list", "--contains", "--points-at", "-v", "--merged"):
        scene.act(Act.TAG)


def _stash(arguments: Arguments, scene: Scene, command: str) -> None:
    verb = next(iter(arguments.operands), "push")
    if verb in ("drop", "clear"):
        scene.act(Act.DESTROY, command)
    elif verb in ("push", "save"):
        scene.act(Act.STASH)


def _add(arguments: Arguments, scene: Scene, _: str) -> None:
    if "." in arguments.operands or (arguments.has("-A", "--all") and not arguments.operands):
        scene.act(Act.STAGE_ALL)


def _remove(arguments: Arguments, scene: Scene, _: str) -> None:
    for path in () if arguments.has("--cached", "-n") else arguments.operands:
        scene.delete(path, tree=arguments.has("-r"))


def _pull(arguments: Arguments, scene: Scene, _: str) -> None:
    if arguments.has("--rebase", "-r"):
        scene.act(Act.REBASE)


_VERBS: dict[str, Callable[[Arguments, Scene, str], None]] = {
    "commit": _commit,
    "cherry-pick": _replay,
    "revert": _replay,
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
    "rm": _remove,
    "pull": _pull,
    "merge": lambda _, scene, __: scene.act(Act.MERGE, scene.place.branch()),
    "rebase": lambda _, scene, __: scene.act(Act.REBASE),
    "filter-branch": lambda _, scene, command: scene.act(Act.DESTROY, command),
    "filter-repo": lambda _, scene, command: scene.act(Act.DESTROY, command),
}
