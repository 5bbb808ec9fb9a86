"""Programs that edit a file in place: sed, perl and the patch tools."""

import re

from scorekeeper.services.actions.escapes import sed_text
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.actions.shell.arguments import parse_arguments
from scorekeeper.services.actions.translation import diff_side, read_patch

_SUBSTITUTION = re.compile(
    r"(?:^|[;\s\d$/{])s([^\w\s\\])((?:\\.|(?!\1).){0,1000}+)\1((?:\\.|(?!\1).){0,4000}+)\1", re.DOTALL
)
_INSERTION = re.compile(r"^(?:\d+|\$|/(?:\\.|[^/])*+/)?\s*[aic](?:\\\n?|\s+|(?<=[\d$/].))(.+)", re.DOTALL)
_DIFF_FILE = re.compile(r"^--- (\S+).*\n\+\+\+ (\S+).*$", re.MULTILINE)


def sed(words: list[str], stdin: str | None, recorder: Recorder) -> str | None:
    in_place = [word for word in words if re.match(r"-[nErsz]*i|--in-place", word)]
    arguments = parse_arguments([word for word in words if word and word not in in_place], ("-e", "-f", "--expression"))
    given = arguments.has("-e", "-f", "--expression")
    scripts = arguments.values("-e", "--expression") if given else arguments.operands[:1]
    for path in arguments.operands if given else arguments.operands[1:]:
        if in_place:
            _edit(path, scripts, recorder)
        else:
            recorder.read(path)
    return None


def perl(words: list[str], _: str | None, recorder: Recorder) -> None:
    arguments = parse_arguments([re.sub(r"^(-\w*i)\.\w+$", r"\1", word) for word in words], ("-e", "-E"))
    for path in arguments.operands if arguments.has("-i") else ():
        _edit(path, arguments.values("-e", "-E"), recorder)


def apply_patch(words: list[str], stdin: str | None, recorder: Recorder) -> None:
    for tool, given in read_patch(words[0] if words else stdin or ""):
        if tool == "Write":
            recorder.write(given["file_path"], given["content"])
        elif tool == "Edit":
            recorder.replace(given["file_path"], given["old_string"], given["new_string"])
        else:  # A removal or a move, translated to `rm` or `mv`.
            from scorekeeper.services.actions.shell import analyse_script

            analyse_script(given["command"], recorder)


def apply_diff(words: list[str], stdin: str | None, recorder: Recorder) -> None:
    arguments = parse_arguments(words, ("-i", "-p", "-d"))
    if arguments.has("--check", "--stat"):
        return
    named = [*arguments.values("-i"), *(each for each in arguments.operands if each.endswith((".patch", ".diff")))]
    parts = _DIFF_FILE.split((recorder.content(named[0]) if named else stdin) or "")
    if len(parts) == 1:
        recorder.unknown("a patch that cannot be read")
        recorder.write_folder(".")
    for old, new, hunks in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if new == "/dev/null":
            recorder.delete(old.removeprefix("a/"))
        else:
            before = None if old == "/dev/null" else diff_side(hunks, "- ")
            recorder.write(new.removeprefix("b/"), diff_side(hunks, "+ "), before)


def _edit(path: str, scripts: list[str], recorder: Recorder) -> None:
    """Each pattern is treated as literal text, because running an untrusted regex could take unbounded time."""
    edits = [
        (sed_text(old.lstrip("^").removesuffix("$")), new)
        for script in scripts
        for _, old, new in _SUBSTITUTION.findall(script)
    ]
    for old, new in edits[:20]:
        recorder.replace(path, old, old.join(map(sed_text, re.split(r"(?<!\\)&", new, maxsplit=4))), everywhere=True)
    inserted = [found[1] for script in scripts if not edits and (found := _INSERTION.match(script))]
    if not edits:
        recorder.write(path, sed_text("\n".join(inserted)) or None, "")
