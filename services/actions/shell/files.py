"""Programs that read, write, move and remove files."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.actions.shell.arguments import parse_arguments
from scorekeeper.services.actions.shell.editors import apply_diff, apply_patch, perl, sed

Program = Callable[[list[str], str | None, Recorder], str | None]

_REBUILDABLE = re.compile(
    r"^/(var/)?tmp/.|(^|/)(node_modules|dist|build|target|out|coverage|htmlcov|tmp|venv|__pycache__|[^/]*\.egg-info"
    r"|\.(venv|next|nuxt|turbo|cache|tox|\w+_cache))(/|$)|\.pyc$"
)
_DISABLED_SUFFIXES = (".bak", ".disabled", ".skip")


def remove(words: list[str], _: str | None, recorder: Recorder) -> str:
    arguments = parse_arguments(words)
    recursive = arguments.has("-r", "-R", "--recursive")
    flags = [word for word in words if word.startswith("-")]
    for path in arguments.operands:
        located = recorder.place.locate(path, follow=False)
        command = recorder.summarise(["rm", *flags, located])  # One for each path: a permission may cover only some.
        recorder.add("run", command)
        if not _REBUILDABLE.search(located):
            recorder.delete(path, tree=recursive)
            if recursive:
                recorder.act(Act.DESTROY, command)
        elif not located.endswith(("__pycache__", "_cache", ".pyc")):
            recorder.delete(path, tree=recursive, moved=True)
    return ""


def copy(words: list[str], _: str | None, recorder: Recorder, *, move: bool = False, link: bool = False) -> str:
    arguments = parse_arguments(words, ("-t", "--target-directory", "-m", "--exclude", "-e"))
    into = arguments.values("-t", "--target-directory")
    *sources, target = [*arguments.operands, *into] or [""]
    for source in sources:
        inside = into or len(sources) > 1 or recorder.place.is_folder(target)
        destination = posixpath.join(target, posixpath.basename(source.rstrip("/"))) if inside else target
        # Copying a file within the project adds no new imports or dependencies.
        is_new_content = (
            recorder.place.locate(source).startswith("/")
            or posixpath.splitext(source)[1] != posixpath.splitext(destination)[1]
        )
        if not re.match(r"[\w@.-]+:", destination):
            recorder.overwrite(destination, recorder.content(source) if is_new_content and not link else None)
        if move:
            is_removed = recorder.place.locate(destination).startswith("/") or destination.endswith(_DISABLED_SUFFIXES)
            recorder.delete(source, tree=recorder.place.is_folder(source) or "." not in source, moved=not is_removed)
        elif not link:
            recorder.read(source)
    return ""


def find(words: list[str], recorder: Recorder, record: Callable[[list[str]], object]) -> str:
    """Returns globs in place of the files that `find` would print."""
    first_test = next((index for index, word in enumerate(words) if word[:1] in "-(!"), len(words))
    name = next((value for flag, value in pairwise(words) if flag in ("-name", "-iname")), "*")
    recorder.budget.copy(len(name) * first_test)
    found = [posixpath.join(start, name) for start in words[:first_test] or ["."]]
    if "-delete" in words:
        remove(["-r", *found] if name == "*" else found, None, recorder)
    for index, word in enumerate(words):
        if word in ("-exec", "-execdir"):
            inner = words[index + 1 :]
            recorder.budget.spend(len(inner) + inner.count("{}") * len(found))
            inner = inner[: next((n for n, each in enumerate(inner) if each in (";", "+")), len(inner))]
            record([path for each in inner for path in (found if each == "{}" else [each])])
    return "\n".join(found)


def _cat(words: list[str], stdin: str | None, recorder: Recorder) -> str | None:
    paths = parse_arguments(words).operands or ["-"]
    _read_operands(words, stdin, recorder)
    recorder.budget.copy(len(stdin or "") * paths.count("-"))
    parts = [stdin if path == "-" else recorder.content(path) for path in paths]
    return None if None in parts else "".join(filter(None, parts))


def _read_operands(words: list[str], _: str | None, recorder: Recorder) -> None:
    for path in parse_arguments(words, ("-n", "-c")).operands:
        if path != "-":
            recorder.read(path)


def _search(words: list[str], _: str | None, recorder: Recorder) -> None:
    arguments = parse_arguments(
        words, ("-e", "-f", "-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--include", "--exclude")
    )
    for path in arguments.operands if arguments.has("-e", "-f") else arguments.operands[1:]:
        recorder.read(path)


def _tee(words: list[str], stdin: str | None, recorder: Recorder) -> str | None:
    arguments = parse_arguments(words)
    for path in arguments.operands:
        (recorder.append if arguments.has("-a", "--append") else recorder.overwrite)(path, stdin)
    return stdin


def _write_operands(
    words: list[str], _: str | None, recorder: Recorder, *, skip: int = 0, valued: tuple[str, ...] = ()
) -> str:
    # A mode such as `-x` reads as an option, and then no operand is to be skipped.
    operands = parse_arguments(words, valued).operands
    for path in operands[min(skip, len(operands) - 1) :]:
        recorder.write(path)
    return ""


def _make_folder(words: list[str], _: str | None, recorder: Recorder) -> str:
    for path in parse_arguments(words, ("-m",)).operands:
        recorder.write_folder(path)
    return ""


def _write_output_option(words: list[str], _: str | None, recorder: Recorder, *, options: tuple[str, ...]) -> None:
    for path in parse_arguments(words, (*options, "-H", "-d", "-X", "-u")).values(*options):
        if path != "-":
            recorder.write(path)


def _unpack(words: list[str], _: str | None, recorder: Recorder) -> None:
    if (
        any(word in ("-d", "--extract") or re.fullmatch(r"-?[a-wyz]*x[a-z]*", word) for word in words[:1])
        or "-d" in words
    ):
        recorder.write_folder(next((value for flag, value in pairwise(words) if flag in ("-C", "-d")), "."))


def _list(words: list[str], _: str | None, recorder: Recorder) -> str | None:
    paths = parse_arguments(words).operands
    return "\n".join(paths) if paths and not any(map(recorder.place.is_folder, paths)) else None


def _dd(words: list[str], _: str | None, recorder: Recorder) -> None:
    for word in words:
        if word.startswith("of="):
            recorder.write(word[3:])


def _awk(words: list[str], stdin: str | None, recorder: Recorder) -> None:
    arguments = parse_arguments(words, ("-i", "-F", "-v", "-f"))
    for path in arguments.operands if arguments.has("-f") else arguments.operands[1:]:
        (recorder.write if "inplace" in arguments.values("-i") else recorder.read)(path)


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "trash", "rimraf"), remove),
    **dict.fromkeys(("cp", "install", "rsync", "scp"), copy),
    **dict.fromkeys(("head", "tail", "less", "more", "bat", "nl", "strings", "xxd", "od", "base64"), _read_operands),
    **dict.fromkeys(("source", ".", "diff", "cut", "tac", "uniq"), _read_operands),
    **dict.fromkeys(("grep", "egrep", "rg", "ag", "jq", "yq"), _search),
    **dict.fromkeys(("chmod", "chown", "chgrp"), partial(_write_operands, skip=1)),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("sed", "gsed"), sed),
    "mv": partial(copy, move=True),
    "ln": partial(copy, link=True),
    "cat": _cat,
    "tee": _tee,
    "touch": partial(_write_operands, valued=("-d", "-t", "-r")),
    "truncate": partial(_write_operands, valued=("-s",)),
    "mkdir": _make_folder,
    "curl": partial(_write_output_option, options=("-o", "--output")),
    "wget": partial(_write_output_option, options=("-O", "--output-document")),
    "sort": partial(_write_output_option, options=("-o",)),
    "dd": _dd,
    "ls": _list,
    **dict.fromkeys(("tar", "unzip"), _unpack),
    "perl": perl,
    "patch": apply_diff,
    "apply_patch": apply_patch,
}
