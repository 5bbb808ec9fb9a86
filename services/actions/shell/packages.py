"""Package managers: which one a command uses, and which packages it adds."""

import re
from typing import NamedTuple

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.content.manifests import requirement_name
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.actions.shell.arguments import Arguments, parse_arguments
from scorekeeper.services.policy.catalogue import package_key


class _Manager(NamedTuple):
    language: str
    manifest: str
    adds: str
    """Subcommands that take packages to add."""
    manages: str = ""
    """Other subcommands that install or lock packages."""


_JS = _Manager("js", "package.json", "install i add", "ci update up upgrade remove rm uninstall dedupe")
_MANAGERS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), _JS),
    **dict.fromkeys(("conda", "mamba", "micromamba"), _Manager("python", "", "install", "create")),
    "pip": _Manager("python", "", "install"),
    "uv": _Manager("python", "pyproject.toml", "add install", "sync lock remove init"),
    "poetry": _Manager("python", "pyproject.toml", "add", "install lock update remove init"),
    "pdm": _Manager("python", "pyproject.toml", "add", "install sync lock update remove init"),
    "pipenv": _Manager("python", "Pipfile", "install", "sync lock update uninstall"),
    "cargo": _Manager("rust", "Cargo.toml", "add"),
    "go": _Manager("go", "go.mod", "get"),
    "bundle": _Manager("ruby", "Gemfile", "add"),
    "gem": _Manager("ruby", "", "install"),
    "composer": _Manager("php", "composer.json", "require"),
    "dotnet": _Manager("dotnet", "", "add"),
}
_VALUED = frozenset(
    (
        "-r --requirement -c --constraint -e --editable -i --index-url --extra-index-url -t --target --python -p "
        "--group -G --extra --optional --filter -F --features --prefix -C --dir --cwd --workspace --registry -n "
        "--name --package --project --directory --version --source --rename --channel"
    ).split()
)
_INSTALLERS = frozenset({*_MANAGERS, "pipx", "corepack", "setuptools", "wheel"})
_TOOL_RUNS = frozenset({"run", "test", "start", "build", "lint", "dev"})


def _read(words: list[str]) -> tuple[str, _Manager | None, Arguments]:
    program = re.sub(r"(?<=pip)[\d.]+$", "", words[0])
    valued = _VALUED | {"-w"} if program == "npm" else _VALUED
    arguments = parse_arguments(words[1:], valued - {"-i", "-E"} if program in ("pnpm", "yarn") else valued)
    if arguments.operands[:1] == ["workspace"]:
        del arguments.operands[:2]
    elif (program, arguments.operands[:1]) == ("uv", ["pip"]):
        del arguments.operands[0]
    elif program == "yarn" and not arguments.operands and not arguments.has("-v"):
        arguments.operands.append("install")
    return program, _MANAGERS.get(program), arguments


def subcommand_of(words: list[str]) -> str | None:
    """The subcommand, if it manages packages. None for other programs, and for tasks such as `npm run`."""
    _, manager, arguments = _read(words)
    verb = next(iter(arguments.operands), "")
    return verb if manager and verb in f"{manager.adds} {manager.manages}".split() else None


def record(words: list[str], recorder: Recorder) -> None:
    program, manager, arguments = _read(words)
    verb = subcommand_of(words)
    if manager is None or verb is None:
        if manager and _TOOL_RUNS.intersection(arguments.operands[:1]):
            recorder.add("use", program)
        return
    named = arguments.operands[1:] if verb in manager.adds.split() else []
    packages = [name for each in named if (name := _package(each, manager.language))]
    if arguments.has("-g", "--global", "--user", "--system", "--break-system-packages"):
        recorder.act(Act.INSTALL_GLOBALLY, recorder.summarise(words))
    # Installing a global tool or another package manager does not choose this one.
    if arguments.has("-g", "--global") or (packages and _INSTALLERS.issuperset(packages)):
        return
    folder = recorder.place.locate(next(iter(arguments.values("--prefix", "-C", "--dir", "--cwd", "--directory")), "."))
    within = "" if folder == "." else folder + "/"
    if (technology := recorder.catalogue.named(program)) and "package_manager" in "".join(technology.families):
        recorder.use_technology(technology, within)
    for package in packages:
        recorder.act(Act.ADD_DEPENDENCY, package_key(package), within)
        recorder.use(manager.language, package, within)
    for feature in (
        re.split(r"[ ,]+", ",".join(arguments.values("--features", "-F"))) if program == "cargo" and packages else ()
    ):
        recorder.use("rust", f"{packages[0]}/{feature}", within)
    if packages and manager.manifest and words[1:2] != ["pip"]:
        recorder.write_folder(manager.manifest, incidental=True)


def _package(word: str, language: str) -> str | None:
    if (
        word.startswith((".", "/", "~"))
        or "://" in word
        or word.endswith((".whl", ".gz", ".tgz", ".txt"))
        or word == "package"
    ):
        return None
    if language == "python":
        return (requirement_name(word) or "").lower()
    return re.sub(r"(?<=.)[@:].*", "", word.partition("@npm:")[2] or word)
