"""One simple command: unwrap it, look it up, and hand it to whoever knows that program."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from importlib import resources
from typing import Any

from scorekeeper.events.effects import Act, Check
from scorekeeper.services.actions.content.config import image_name
from scorekeeper.services.actions.escapes import shell_text
from scorekeeper.services.actions.scene import UNRESOLVED, Scene
from scorekeeper.services.actions.shell import files, git, packages, scripts
from scorekeeper.services.actions.shell.arguments import sort_words, spell_command
from scorekeeper.services.policy.commands import is_instance

Shell = Callable[[str], str | None]

_MAX_WRAPPERS = 8
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"(python|pypy|py)[\d.]*")
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh"})
_SQL_CLIENTS = frozenset({"psql", "mysql", "mariadb", "sqlite3", "mongosh", "mongo", "duckdb", "sqlcmd"})
_WIPES = re.compile(r"(?i)\b(drop\s+(database|schema|table)|truncate\s)|dropDatabase\(|\bdelete\s+from\s+\S+\s*(;|$)")
_ONLY_ASKS = frozenset({"--help", "--version", "--dry-run", "--dryrun"})
_ALWAYS_ACTS = re.compile(r"echo$|printf$|scorekeeper")
"""With ours, `--reason --help` must not hide a command from the guard."""
_HOOKS_OFF = re.compile(r"HUSKY=0|SKIP=.|LEFTHOOK=0|HUSKY_SKIP_HOOKS=.")
_DOCKER_VALUED = frozenset(
    (
        "-p -e -v -w -u -h -l -m --name --env --volume --network --publish --platform --env-file --mount "
        "--restart --workdir --user --entrypoint"
    ).split()
)


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("programs.toml").read_text(encoding="utf-8"))


@cache
def _patterns() -> dict[str, list[tuple[str, str, str]]]:
    """For each program: (pattern, table, name)."""
    known: dict[str, list[tuple[str, str, str]]] = {}
    for table in ("acts", "checks", "rewriters"):
        for name, listed in _data()[table].items():
            for pattern in map(str.strip, listed.split(",")):
                known.setdefault(pattern.partition(" ")[0], []).append((pattern, table, name))
    return known


def perform(words: list[str], stdin: str | None, scene: Scene, shell: Shell) -> str | None:
    """Record a command's effects, and return what it prints if that is known."""
    settings: list[str] = []
    for _ in range(_MAX_WRAPPERS):
        while words and _ASSIGNMENT.match(words[0]):
            settings, words = [*settings, words[0]], words[1:]
        if not words or words[:2] in (["command", "-v"], ["command", "-V"]):
            return None
        words = [words[0].rpartition("/")[2], *words[1:]]
        if (inner := _unwrapped(words, stdin, scene)) is None:
            break
        words = inner
    if not words or UNRESOLVED in words[0]:
        scene.unknown("a command whose name is computed")
        return None
    if not _ONLY_ASKS.isdisjoint(word.partition("=")[0] for word in words[1:]) and not _ALWAYS_ACTS.match(words[0]):
        return None
    if words[0] == "git" and "commit" in words and any(map(_HOOKS_OFF.match, settings)):
        scene.act(Act.BYPASS_HOOKS)
    _look_up(words, scene)
    return _run(words, stdin, scene, shell)


def _unwrapped(words: list[str], stdin: str | None, scene: Scene) -> list[str] | None:
    program, wrappers = words[0], _data()["wrappers"]
    if _PYTHON.fullmatch(program) or program == "php":
        arguments = sort_words(words[1:], ("-W", "-X", "-c"), stop=True)
        named = arguments.operands[:1] and arguments.operands[0].endswith(("manage.py", "artisan"))
        return arguments.operands if named or arguments.has("-m") else None
    if program in ("pnpm", "yarn", "bun") and words[1:] and words[1] in _patterns() and words[1] != "deploy":
        return words[1:]
    length = next((n for n in (3, 2, 1) if " ".join(words[:n]) in wrappers), 0)
    if not length:
        return None
    scene.add("run", spell_command(words))
    if program in ("sudo", "doas"):
        scene.act(Act.SUDO)
    arguments = sort_words(words[length:], wrappers[" ".join(words[:length])].split(), stop=True)
    inner = arguments.operands[1:] if program == "timeout" else arguments.operands
    if program == "xargs":
        return [*(word for word in inner if word != "{}"), *(stdin or UNRESOLVED).split()[:200]]
    return [re.sub(r"(?<=\w)@[\w.^~-]+$", "", inner[0]), *inner[1:]] if inner else None


def _look_up(words: list[str], scene: Scene) -> None:
    program, command = words[0], spell_command(words)
    if program not in ("rm", "git"):  # These two spell their own.
        scene.add("run", command)
    for technology in scene.catalogue.shown_by("programs", program):
        scene.adopts(technology)
    for pattern, table, name in _patterns().get(program, ()):
        if is_instance(command, pattern):
            _apply(table, name, words[len([w for w in pattern.split() if w[0] != "-"]) :], command, scene)
    tasks = _data()["tasks"]
    if program in tasks["runners"].split() and packages.verb_of(words) is None:
        named = set(re.split(r"[\s:_]", " ".join(sort_words(words[1:]).operands)))
        for check in Check:
            if not named.isdisjoint(tasks[check.value].split()):
                scene.add("check", check.value)


def _apply(table: str, name: str, rest: list[str], command: str, scene: Scene) -> None:
    if table == "checks":
        scene.add("check", name)
    elif table == "acts":
        scene.act(Act(name), "" if name == Act.MERGE else command)
        if name == Act.RESET_DATABASE:
            scene.act(Act.DESTROY, command)
    elif not (arguments := sort_words(rest, ("--config", "--select", "-l", "--ext"))).has("--check", "--diff"):
        for path in arguments.operands or ["."]:
            scene.touch(path)


def _run(words: list[str], stdin: str | None, scene: Scene, shell: Shell) -> str | None:
    program, rest = words[0], words[1:]
    if handler := files.PROGRAMS.get(program):
        return handler(rest, stdin, scene)
    if program in _PRINTERS:
        return _PRINTERS[program](rest, scene)
    if program in _SHELLS or program == "eval" or program.endswith(".sh"):
        return _shell(words, stdin, scene, shell)
    if program == "find":
        return files.find(rest, scene, lambda inner: perform(inner, None, scene, shell))
    if program == "git":
        git.perform(rest, stdin, scene)
    elif _PYTHON.fullmatch(program) or program in ("node", "ruby"):
        scripts.interpret(words, stdin, scene, shell)
    elif program in ("docker", "podman", "docker-compose"):
        _container(rest, stdin, scene, shell)
    elif program in _SQL_CLIENTS and any(_WIPES.search(each) for each in [*rest, stdin or ""]):
        for act in (Act.RESET_DATABASE, Act.DESTROY):
            scene.act(act, spell_command(words))
    else:
        packages.perform(words, scene)
    return None


def _shell(words: list[str], stdin: str | None, scene: Scene, shell: Shell) -> str | None:
    if words[0] == "eval":
        return shell(" ".join(words[1:]))
    arguments = sort_words(words[1:] if words[0] in _SHELLS else words, ("-o",), stop=True)
    if arguments.has("-n"):
        return None
    script = stdin
    if arguments.operands:
        script = arguments.operands[0] if arguments.has("-c") else scene.content(arguments.operands[0])
    if script is None:
        scene.unknown(f"the script run by {spell_command(words)}")
        return None
    return shell(script)


def _container(words: list[str], stdin: str | None, scene: Scene, shell: Shell) -> None:
    start = next((index for index, word in enumerate(words[:3]) if word in ("run", "create", "pull", "exec")), None)
    if start is None or not (operands := sort_words(words[start + 1 :], _DOCKER_VALUED, stop=True).operands):
        return
    if words[start] != "exec" and "compose" not in words:
        scene.uses("images", image_name(operands[0]))
    # Its files are the container's, but its database may be the project's.
    inside = Scene(scene.place._replace(on_disk=False), scene.catalogue)
    perform(operands[1:], stdin, inside, lambda _: None)
    scene.effects += [
        each for each in inside.effects if each.subject == "check" or each.value in (Act.RESET_DATABASE, Act.MIGRATE)
    ]


def _echo(words: list[str], _: Scene) -> str:
    flags = words[0] if words and re.fullmatch(r"-[neE]+", words[0]) else ""
    text = " ".join(words[1:] if flags else words)
    return (shell_text(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def _printf(words: list[str], _: Scene) -> str:
    form, *values = [word for word in words if word != "--"] or [""]
    pieces = re.split(r"%[sbd]", shell_text(form))
    if len(pieces) == 1:
        return pieces[0]
    slots, printed = len(pieces) - 1, []
    for start in range(0, max(len(values), 1), slots)[:200]:
        filling = [*values[start : start + slots], *[""] * len(pieces)]
        printed += [piece + value for piece, value in zip(pieces, filling, strict=False)]
    return "".join(printed)


def _change_folder(words: list[str], scene: Scene) -> str:
    folder = next(iter(sort_words(words).operands), "~")
    scene.place = scene.place.enter(UNRESOLVED if folder == "-" else folder)
    return ""


_PRINTERS: dict[str, Callable[[list[str], Scene], str]] = {
    "echo": _echo,
    "printf": _printf,
    "cd": _change_folder,
    "pushd": _change_folder,
    "popd": lambda _, scene: _change_folder(["-"], scene),
    "pwd": lambda _, scene: scene.place.absolute("."),
    "mktemp": lambda *_: "/tmp/scratch",
    "true": lambda *_: "",
    ":": lambda *_: "",
}
