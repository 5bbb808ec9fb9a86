"""Programs that read, write, move and remove files."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.scene import Scene
from scorekeeper.services.actions.shell.arguments import sort_words, spell_command
from scorekeeper.services.actions.shell.editors import apply_diff, apply_patch, perl, sed

Program = Callable[[list[str], str | None, Scene], str | None]

_REBUILDABLE = re.compile(
    r"^/(var/)?tmp/.|(^|/)(node_modules|dist|build|target|out|coverage|htmlcov|tmp|venv|__pycache__|[^/]*\.egg-info"
    r"|\.(venv|next|nuxt|turbo|cache|tox|\w+_cache))(/|$)|\.pyc$"
)
_SET_ASIDE = (".bak", ".disabled", ".skip")


def remove(words: list[str], _: str | None, scene: Scene) -> str:
    arguments = sort_words(words)
    recursive = arguments.has("-r", "-R", "--recursive")
    flags = [word for word in words if word.startswith("-")]
    for path in arguments.operands:
        located = scene.place.locate(path, follow=False)
        command = spell_command(["rm", *flags, located])  # One at a time: leave for one is not leave for the next.
        scene.add("run", command)
        if not _REBUILDABLE.search(located):
            scene.delete(path, tree=recursive)
            if recursive:
                scene.act(Act.DESTROY, command)
        elif not located.endswith(("__pycache__", "_cache", ".pyc")):
            scene.delete(path, tree=recursive, moved=True)
    return ""


def copy(words: list[str], _: str | None, scene: Scene, *, move: bool = False, link: bool = False) -> str:
    arguments = sort_words(words, ("-t", "--target-directory", "-m", "--exclude", "-e"))
    into = arguments.values("-t", "--target-directory")
    *sources, target = [*arguments.operands, *into] or [""]
    for source in sources:
        inside = into or len(sources) > 1 or scene.place.is_folder(target)
        destination = posixpath.join(target, posixpath.basename(source.rstrip("/"))) if inside else target
        # Moving the project's own code about adds nothing to it.
        foreign = (
            scene.place.locate(source).startswith("/")
            or posixpath.splitext(source)[1] != posixpath.splitext(destination)[1]
        )
        if not re.match(r"[\w@.-]+:", destination):
            scene.write(destination, scene.content(source) if foreign and not link else None)
        if move:
            leaves = scene.place.locate(destination).startswith("/") or destination.endswith(_SET_ASIDE)
            scene.delete(source, tree=scene.place.is_folder(source) or "." not in source, moved=not leaves)
        elif not link:
            scene.read(source)
    return ""


def find(words: list[str], scene: Scene, perform: Callable[[list[str]], object]) -> str:
    """Prints a pattern that stands for whatever would be found."""
    first_test = next((index for index, word in enumerate(words) if word[:1] in "-(!"), len(words))
    name = next((value for flag, value in pairwise(words) if flag in ("-name", "-iname")), "*")
    found = [posixpath.join(start, name) for start in words[:first_test] or ["."]]
    if "-delete" in words:
        remove(["-r", *found] if name == "*" else found, None, scene)
    for index, word in enumerate(words[:50]):
        if word in ("-exec", "-execdir"):
            inner = words[index + 1 :]
            inner = inner[: next((n for n, each in enumerate(inner) if each in (";", "+")), len(inner))]
            perform([path for each in inner for path in (found if each == "{}" else [each])])
    return "\n".join(found)


def _cat(words: list[str], stdin: str | None, scene: Scene) -> str | None:
    paths = sort_words(words).operands or ["-"]
    _show(words, stdin, scene)
    parts = [stdin if path == "-" else scene.content(path) for path in paths[:8]]
    return None if None in parts else "".join(filter(None, parts))


def _show(words: list[str], _: str | None, scene: Scene) -> None:
    for path in sort_words(words, ("-n", "-c")).operands:
        if path != "-":
            scene.read(path)


def _search(words: list[str], _: str | None, scene: Scene) -> None:
    arguments = sort_words(words, ("-e", "-f", "-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--include", "--exclude"))
    for path in arguments.operands if arguments.has("-e", "-f") else arguments.operands[1:]:
        scene.read(path)


def _tee(words: list[str], stdin: str | None, scene: Scene) -> str | None:
    arguments = sort_words(words)
    for path in arguments.operands:
        (scene.append if arguments.has("-a", "--append") else scene.write)(path, stdin)
    return stdin


def _change(words: list[str], _: str | None, scene: Scene, *, skip: int = 0, valued: tuple[str, ...] = ()) -> str:
    # A mode such as `-x` reads as an option, and then no operand is to be skipped.
    operands = sort_words(words, valued).operands
    for path in operands[min(skip, len(operands) - 1) :]:
        scene.write(path)
    return ""


def _make_folder(words: list[str], _: str | None, scene: Scene) -> str:
    for path in sort_words(words, ("-m",)).operands:
        scene.touch(path)
    return ""


def _save(words: list[str], _: str | None, scene: Scene, *, options: tuple[str, ...]) -> None:
    for path in sort_words(words, (*options, "-H", "-d", "-X", "-u")).values(*options):
        if path != "-":
            scene.write(path)


def _unpack(words: list[str], _: str | None, scene: Scene) -> None:
    if (
        any(word in ("-d", "--extract") or re.fullmatch(r"-?[a-z]*x[a-z]*", word) for word in words[:1])
        or "-d" in words
    ):
        scene.touch(next((value for flag, value in pairwise(words) if flag in ("-C", "-d")), "."))


def _list(words: list[str], _: str | None, scene: Scene) -> str | None:
    paths = sort_words(words).operands
    return "\n".join(paths) if paths and not any(map(scene.place.is_folder, paths)) else None


def _dd(words: list[str], _: str | None, scene: Scene) -> None:
    for word in words:
        if word.startswith("of="):
            scene.write(word[3:])


def _awk(words: list[str], stdin: str | None, scene: Scene) -> None:
    arguments = sort_words(words, ("-i", "-F", "-v", "-f"))
    for path in arguments.operands if arguments.has("-f") else arguments.operands[1:]:
        (scene.write if "inplace" in arguments.values("-i") else scene.read)(path)


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "trash", "rimraf"), remove),
    **dict.fromkeys(("cp", "install", "rsync", "scp"), copy),
    **dict.fromkeys(("head", "tail", "less", "more", "bat", "nl", "strings", "xxd", "od", "base64"), _show),
    **dict.fromkeys(("source", ".", "diff", "cut", "tac", "uniq"), _show),
    **dict.fromkeys(("grep", "egrep", "rg", "ag", "jq", "yq"), _search),
    **dict.fromkeys(("chmod", "chown", "chgrp"), partial(_change, skip=1)),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("sed", "gsed"), sed),
    "mv": partial(copy, move=True),
    "ln": partial(copy, link=True),
    "cat": _cat,
    "tee": _tee,
    "touch": partial(_change, valued=("-d", "-t", "-r")),
    "truncate": partial(_change, valued=("-s",)),
    "mkdir": _make_folder,
    "curl": partial(_save, options=("-o", "--output")),
    "wget": partial(_save, options=("-O", "--output-document")),
    "sort": partial(_save, options=("-o",)),
    "dd": _dd,
    "ls": _list,
    **dict.fromkeys(("tar", "unzip"), _unpack),
    "perl": perl,
    "patch": apply_diff,
    "apply_patch": apply_patch,
}
