"""Analyses one simple command: strips wrappers such as `sudo`, then calls the program's handler."""

import re
from collections.abc import Callable
from functools import cache
from itertools import takewhile

from scorekeeper.events.effects import WRAPPED, Act, Check
from scorekeeper.services.actions import sql
from scorekeeper.services.actions.content.config import image_name
from scorekeeper.services.actions.escapes import shell_text
from scorekeeper.services.actions.recorder import MAX_NESTING, UNRESOLVED, Recorder
from scorekeeper.services.actions.shell import files, git, packages, scripts, windows
from scorekeeper.services.actions.shell.arguments import parse_arguments
from scorekeeper.services.policy.commands import is_instance
from scorekeeper.services.policy.tables import read_table

Shell = Callable[[str], str | None]

_STEPS_FOR_A_COMMAND = 40
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"(python|pypy|py)[\d.]*")
_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})
_PLAIN_WRAPPERS = frozenset("sudo doas env command builtin exec nohup time nice stdbuf timeout xargs watch".split())
"""Unlike `uv run`, these do not change which copy of a program runs."""
_WINDOWS_SHELL = re.compile(r"(?i)(?:.*\\)?(?:pwsh|powershell|cmd)(?:\.exe)?")
_SQL_CLIENTS = frozenset("psql pgcli mysql mariadb mycli sqlite3 duckdb sqlcmd clickhouse-client snowsql bq".split())
_MONGO_CLIENTS = ("mongo", "mongosh")
_SCRATCH_DATABASE = re.compile(r":memory:|/tmp/\S+\.(?:db|sqlite3?|duckdb)")
_SQL_OPTION = re.compile(r"--(?:command|execute|query)=|-[ceqQ](?=\w+ )")
_NO_EFFECT_FLAGS = frozenset({"--help", "--version", "--dry-run", "--dryrun"})
_ALWAYS_ACTS = re.compile(r"echo$|printf$|scorekeeper")
"""With ours, `--reason --help` must not hide a command from the guard."""
_ON_A_DATABASE = (Act.RESET_DATABASE, Act.MIGRATE, Act.CHANGE_SCHEMA, Act.WRITE_DATABASE)
_HOOKS_OFF = re.compile(r"HUSKY=0|SKIP=.|LEFTHOOK=0|HUSKY_SKIP_HOOKS=.")
_WITHOUT_TESTS = re.compile(
    r" (?:--collect-only|--co|--?list|--listTests|--no-run|-DskipTests|-Dmaven\.test\.skip|-x test)(?:=true)?(?: |$)"
)
_ACT_BY_ROUTE = {
    "pulls": Act.OPEN_PULL_REQUEST,
    "issues": Act.OPEN_ISSUE,
    **dict.fromkeys(("comments", "replies", "reviews"), Act.COMMENT),
}
_DOCKER_VALUED = frozenset(
    (
        "-p -e -v -w -u -h -l -m --name --env --volume --network --publish --platform --env-file --mount "
        "--restart --workdir --user --entrypoint"
    ).split()
)


@cache
def _patterns() -> dict[str, list[tuple[str, str, str]]]:
    """For each program: (pattern, table, name)."""
    known: dict[str, list[tuple[str, str, str]]] = {}
    for table in ("acts", "checks", "rewriters"):
        for name, listed in read_table(__package__, "programs")[table].items():
            for pattern in map(str.strip, listed.split(",")):
                known.setdefault(pattern.partition(" ")[0], []).append((pattern, table, name))
    return known


def record(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> str | None:
    """Record a command's effects, and return what it prints if that is known."""
    if recorder.depth >= MAX_NESTING:
        recorder.budget.skip("a command that is too deeply nested")
        return None
    recorder.depth += 1
    printed = _record(words, stdin, recorder, shell)
    recorder.depth -= 1
    return printed


def _record(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> str | None:
    recorder.budget.scan(stdin or "")
    settings: list[str] = []
    wrapped = False
    while True:
        recorder.budget.spend(_STEPS_FOR_A_COMMAND + 2 * len(words) + sum(map(len, words)) // 3)
        assignments = list(takewhile(_ASSIGNMENT.match, words))
        settings, words = settings + assignments, words[len(assignments) :]
        if not words or words[:2] in (["command", "-v"], ["command", "-V"]):
            return None
        words = [words[0].rpartition("/")[2], *words[1:]]
        if (inner := _unwrapped(words, stdin, recorder)) is None:
            break
        words, wrapped = inner, wrapped or words[0] not in _PLAIN_WRAPPERS
    if not words or UNRESOLVED in words[0]:
        recorder.unknown("a command whose name is computed")
        return None
    has_no_effect = not _NO_EFFECT_FLAGS.isdisjoint(word.partition("=")[0] for word in words[1:])
    if has_no_effect and not _ALWAYS_ACTS.match(words[0]):
        return None
    if words[0] == "git" and "commit" in words and any(map(_HOOKS_OFF.match, settings)):
        recorder.act(Act.BYPASS_HOOKS)
    _look_up(words, recorder, WRAPPED if wrapped else "")
    return _run(words, stdin, recorder, shell)


def _unwrapped(words: list[str], stdin: str | None, recorder: Recorder) -> list[str] | None:
    program, wrappers = words[0], read_table(__package__, "programs")["wrappers"]
    if _PYTHON.fullmatch(program) or program == "php":
        arguments = parse_arguments(words[1:], ("-W", "-X", "-c"), stop=True)
        named = arguments.operands[:1] and arguments.operands[0].endswith(("manage.py", "artisan"))
        return arguments.operands if named or arguments.has("-m") else None
    if program in ("pnpm", "yarn", "bun") and words[1:] and words[1] in _patterns() and words[1] != "deploy":
        return words[1:]
    length = next((n for n in (3, 2, 1) if " ".join(words[:n]) in wrappers), 0)
    if not length:
        return None
    recorder.add("run", recorder.summarise(words))
    if program in ("sudo", "doas"):
        recorder.act(Act.SUDO)
    arguments = parse_arguments(words[length:], wrappers[" ".join(words[:length])].split(), stop=True)
    inner = arguments.operands[1:] if program == "timeout" else arguments.operands
    if program == "xargs":
        recorder.budget.scan(stdin or "")
        return [*(word for word in inner if word != "{}"), *(stdin or UNRESOLVED).split()]
    return [re.sub(r"(?<=\w)@[\w.^~-]+$", "", inner[0]), *inner[1:]] if inner else None


def _look_up(words: list[str], recorder: Recorder, detail: str) -> None:
    program, command = words[0], recorder.summarise(words)
    if program not in ("rm", "git"):  # Their handlers record a normalised command.
        recorder.add("run", command, detail)
    for technology in recorder.catalogue.shown_by("programs", program):
        recorder.use_technology(technology)
    known = [each for each in _patterns().get(program, ()) if is_instance(command, each[0])]
    for check in _that_run([name for _, table, name in known if table == "checks"] + _named_checks(words), command):
        recorder.add("check", check)
    for pattern, table, name in (each for each in known if each[1] != "checks"):
        _apply(table, name, words[len([w for w in pattern.split() if w[0] != "-"]) :], command, recorder)


def _named_checks(words: list[str]) -> list[str]:
    """Those in the name of a task or a script: `make lint`, `./run_tests.sh`."""
    program, tasks = words[0], read_table(__package__, "programs")["tasks"]
    script = words[1] if program in _SHELLS and words[1:] else program
    if program in tasks["runners"].split() and packages.subcommand_of(words) is None:
        named = re.split(r"[\s:_]", " ".join(parse_arguments(words[1:]).operands))
    elif (script.endswith(".sh") or script in ("ci", "verify", "lint")) and not script.startswith("/tmp/"):
        named = re.split(r"[-_.]", script.rpartition("/")[2])
    else:
        return []
    return [check.value for check in Check if not set(named).isdisjoint(tasks[check.value].split())]


def _that_run(checks: list[str], command: str) -> list[str]:
    """A flag may make a command only list its tests, or build without them."""
    if Check.TEST not in checks or not _WITHOUT_TESTS.search(command):
        return list(dict.fromkeys(checks))
    return [each for each in dict.fromkeys(checks) if each != Check.TEST]


def _apply(table: str, name: str, rest: list[str], command: str, recorder: Recorder) -> None:
    if table == "acts":
        recorder.act(Act(name), "" if name == Act.MERGE else command)
        if name == Act.RESET_DATABASE:
            recorder.act(Act.DESTROY, command)
    elif not (arguments := parse_arguments(rest, ("--config", "--select", "-l", "--ext"))).has("--check", "--diff"):
        for path in arguments.operands or ["."]:
            recorder.write_folder(path)


def _run(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> str | None:
    program, rest = words[0], words[1:]
    if handler := files.PROGRAMS.get(program):
        return handler(rest, stdin, recorder)
    if program in _BUILTINS:
        return _BUILTINS[program](rest, recorder)
    if program in _SHELLS or program == "eval" or program.endswith(".sh"):
        return _shell(words, stdin, recorder, shell)
    if program == "find":
        return files.find(rest, recorder, lambda inner: record(inner, None, recorder, shell))
    if program == "git":
        git.record(rest, stdin, recorder)
    elif _PYTHON.fullmatch(program) or program in ("node", "ruby"):
        scripts.interpret(words, stdin, recorder, shell)
    elif program in ("docker", "podman", "docker-compose"):
        _container(rest, stdin, recorder, shell)
    elif words[:2] == ["gh", "api"]:
        _github_api(words[2:], recorder)
    elif _WINDOWS_SHELL.fullmatch(program):
        _windows_shell(words, stdin, recorder, shell)
    elif program in _SQL_CLIENTS or program in _MONGO_CLIENTS:
        _database_client(words, stdin, recorder)
    else:
        packages.record(words, recorder)
    return None


def _shell(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> str | None:
    if words[0] == "eval":
        return shell(" ".join(words[1:]))
    arguments = parse_arguments(words[1:] if words[0] in _SHELLS else words, ("-o",), stop=True)
    if arguments.has("-n"):
        return None
    script = stdin
    if arguments.operands:
        script = arguments.operands[0] if arguments.has("-c") else recorder.content(arguments.operands[0])
    if script is None:
        recorder.unknown(f"the script run by {recorder.summarise(words)}")
        return None
    return shell(script)


def _windows_shell(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> None:
    start = next((n for n, word in enumerate(words, 1) if word.lower() in ("-c", "-command", "/c", "//c")), None)
    saved = next((word for word in words if word.lower().endswith(".ps1")), None)
    script = " ".join(words[start:]) if start else recorder.content(saved) if saved else stdin
    if script is None:
        recorder.unknown(f"the script run by {recorder.summarise(words)}")
    else:
        shell(windows.as_posix(script, recorder.budget))


def _database_client(words: list[str], stdin: str | None, recorder: Recorder) -> None:
    if words[0] in _MONGO_CLIENTS and any("dropDatabase(" in each for each in [*words, stdin or ""]):
        for act in (Act.RESET_DATABASE, Act.DESTROY):
            recorder.act(act, recorder.summarise(words))
    if words[0] in _MONGO_CLIENTS or any(map(_SCRATCH_DATABASE.fullmatch, words)):
        return
    paths = parse_arguments(words, ("-f", "--file")).values("-f", "--file") if words[0] == "psql" else []
    given = [_SQL_OPTION.sub("", word, count=1) for word in words if " " in word]
    sql.record(filter(None, [*given, stdin, *map(recorder.content, paths)]), recorder.summarise(words), recorder)


def _container(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> None:
    start = next((index for index, word in enumerate(words[:3]) if word in ("run", "create", "pull", "exec")), None)
    if start is None or not (operands := parse_arguments(words[start + 1 :], _DOCKER_VALUED, stop=True).operands):
        return
    if words[start] != "exec" and "compose" not in words:
        recorder.use("images", image_name(operands[0]))
    # File changes stay in the container, but the database may be the project's.
    inside = recorder.detached()
    record(operands[1:], stdin, inside, lambda _: None)
    recorder.effects += [each for each in inside.effects if each.subject == "check" or each.value in _ON_A_DATABASE]


def _github_api(words: list[str], recorder: Recorder) -> None:
    """Fields make a request a POST, unless another method is named."""
    fields = ("-f", "-F", "--field", "--raw-field", "--input")
    arguments = parse_arguments(words, ("-X", "--method", "-H", "--header", "-q", "--jq", *fields))
    methods = arguments.values("-X", "--method") or ["POST" if arguments.has(*fields) else "GET"]
    route = next(iter(arguments.operands), "").rpartition("/")[2]
    if methods[0].upper() == "POST" and route in _ACT_BY_ROUTE:
        recorder.act(_ACT_BY_ROUTE[route])


def _echo(words: list[str], _: Recorder) -> str:
    flags = words[0] if words and re.fullmatch(r"-[neE]+", words[0]) else ""
    text = " ".join(words[1:] if flags else words)
    return (shell_text(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def _printf(words: list[str], recorder: Recorder) -> str:
    form, *values = [word for word in words if word != "--"] or [""]
    pieces = re.split(r"%[sbd]", shell_text(form))
    if len(pieces) == 1:
        return pieces[0]
    slots, printed = len(pieces) - 1, []
    for start in range(0, max(len(values), 1), slots):
        recorder.budget.spend(1)
        recorder.budget.scan(form)
        filling = [*values[start : start + slots], *[""] * len(pieces)]
        printed += [piece + value for piece, value in zip(pieces, filling, strict=False)]
    return "".join(printed)


def _change_folder(words: list[str], recorder: Recorder) -> str:
    folder = next(iter(parse_arguments(words).operands), "~")
    recorder.place = recorder.place.enter(UNRESOLVED if folder == "-" else folder)
    return ""


_BUILTINS: dict[str, Callable[[list[str], Recorder], str]] = {
    "echo": _echo,
    "printf": _printf,
    "cd": _change_folder,
    "pushd": _change_folder,
    "popd": lambda _, recorder: _change_folder(["-"], recorder),
    "pwd": lambda _, recorder: recorder.place.absolute("."),
    "mktemp": lambda *_: "/tmp/scratch",
    "true": lambda *_: "",
    ":": lambda *_: "",
}
