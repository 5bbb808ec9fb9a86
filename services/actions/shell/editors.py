"""Programs that edit a file in place: sed, perl and the patch tools."""

import re
from collections.abc import Iterator

from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.escapes import sed_text
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.actions.shell.arguments import parse_arguments
from scorekeeper.services.actions.translation import diff_side, read_patch

_SUBSTITUTION_START = re.compile(r"(?:^|[;\s\d$/{])s(?=[^\w\s\\])")
_SUBSTITUTION = re.compile(r"(.)((?:\\.|(?!\1).)*+)\1((?:\\.|(?!\1).)*+)\1", re.DOTALL)
_IN_PLACE = re.compile(r"-[nErsz]*i|--in-place")
_INSERTION = re.compile(r"^(?:\d+|\$|/(?:\\.|[^/])*+/)?\s*[aic](?:\\\n?|\s+|(?<=[\d$/].))(.+)", re.DOTALL)
_DIFF_FILE = re.compile(r"^--- (\S++).*\n\+\+\+ (\S+).*$", re.MULTILINE)


def sed(words: list[str], stdin: str | None, recorder: Recorder) -> str | None:
    in_place = any(map(_IN_PLACE.match, words))
    arguments = parse_arguments(
        [word for word in words if word and not _IN_PLACE.match(word)], ("-e", "-f", "--expression")
    )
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
    diff = (recorder.content(named[0]) if named else stdin) or ""
    recorder.budget.scan(diff)
    parts = _DIFF_FILE.split(diff)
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
    edits = [edit for script in recorder.budget.each(scripts, 1) for edit in _substitutions(script, recorder.budget)]
    for pattern, replacement in edits:
        old = sed_text(pattern.lstrip("^").removesuffix("$"))
        around_matches = re.split(r"(?<!\\)&", replacement)
        recorder.budget.spend(len(around_matches))
        recorder.budget.copy(len(old) * len(around_matches))
        recorder.replace(path, old, old.join(map(sed_text, around_matches)), everywhere=True)
    inserted = [found[1] for script in scripts if not edits and (found := _INSERTION.match(script))]
    if not edits:
        recorder.write(path, sed_text("\n".join(inserted)) or None, "")


def _substitutions(script: str, budget: Budget) -> Iterator[tuple[str, str]]:
    """The pattern and the replacement of each `s` command."""
    budget.scan(script)
    at = 0
    while start := _SUBSTITUTION_START.search(script, at):
        if found := _SUBSTITUTION.match(script, start.end()):
            yield found[2], found[3]
        else:
            budget.scan(script)  # The search for a closing delimiter ran to the end.
        at = (found or start).end()
