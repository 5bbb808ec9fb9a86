"""Translates other harnesses' shell and file tools into the equivalent Claude Code calls."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from scorekeeper.events.json_values import Json, decoded, first, label, mapping, mappings, string, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.escapes import JS_STRING, js_text
from scorekeeper.services.actions.place import MAX_TEXT_CHARACTERS
from scorekeeper.services.policy.catalogue.tools import NAMES, NATIVE, WITHOUT_EFFECTS, own_name

Translated = tuple[str, Json]

_TOOLS, _ARGUMENTS = NAMES["tools"], NAMES["arguments"]
_STEPS_FOR_A_CALL = 20
_LONGEST_PATH = 4096
"""No system opens a longer one. Each hunk of a patch repeats its file's path."""
_WINDOWS = re.compile(r"(?i)(?:pwsh|powershell)(?:\.exe)?$")
_PATCH_START = "*** Begin Patch"
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_HUNK = re.compile(r"^@@.*$", re.MULTILINE)
_MOVED = re.compile(r"^\*\*\* Move to: (.+)$", re.MULTILINE)
_JS_STRINGS = re.compile(rf"""(["']?\b(?:cmd|command)["']?\s*:\s*)?{JS_STRING}""", re.DOTALL)
_OPEN_FILE = re.compile(r"^\(Open file: (.+)\)\s*$|^\[File: (.+?) \(\d+ lines total\)\]", re.MULTILINE)
_EXIT_CODE = re.compile(
    r"^(?:Process exited with code|Exit code:?|exitcode:|<returncode>) ?(-?\d+)|\"(?:exit_code|returncode)\": ?(-?\d+)",
    re.MULTILINE,
)
_REFUSED = re.compile(
    r"apply_patch verification failed|(?:exec command|patch) rejected|aborted by user|Script failed"
    r"|failed in sandbox|Your proposed edit has introduced new syntax error|ERROR:\s"
)


def translate(name: str, arguments: Any, output: str = "", failed: bool = False) -> list[ToolCall]:
    """The equivalent calls: several for a patch to several files. An unknown tool keeps its name.

    So does an MCP server's, since rules may name it. The analysis translates it all the same.
    """
    arguments = decoded(arguments)
    inputs = arguments if isinstance(arguments, dict) else {"input": arguments} if arguments else {}
    if _is_native(name, inputs) or _is_from_a_server(name):
        translated = [(name, inputs)]
    else:
        translated = list(_translate(name, inputs, output))
        failed = failed or (bool(translated) and _reports_failure(output))
    return [
        ToolCall.model_construct(name=tool, input=given, output="" if index else output, failed=failed, annotations={})
        for index, (tool, given) in enumerate(translated or [(label(name, "tool"), inputs)])
    ]


def equivalents(call: ToolCall, budget: Budget) -> Iterator[Translated]:
    """The names and inputs of the calls to the shell and to files that it amounts to, within a budget."""
    if _is_native(call.name, call.input) or call.name == "Grep":
        yield call.name, call.input
    elif call.name == "Monitor":
        yield from _shell(_clipped(call.input, budget))
    elif call.name not in WITHOUT_EFFECTS:
        yield from budget.each(_translate(call.name, _clipped(call.input, budget), call.output), _STEPS_FOR_A_CALL)


def is_for_shell_or_files(call: ToolCall) -> bool:
    return _is_native(call.name, call.input) or any(_translate(call.name, call.input, ""))


def _is_from_a_server(name: str) -> bool:
    return name.startswith(("mcp_", "MCP:"))


def _is_native(name: str, inputs: Json) -> bool:
    return name in NATIVE and ("command" in inputs or "file_path" in inputs or "notebook_path" in inputs)


def _clipped(value: Any, budget: Budget, depth: int = 0) -> Any:
    """The value with each text cut to size and paid for. No translation looks below the third level."""
    budget.spend(3)
    if isinstance(value, str):
        if len(value) > MAX_TEXT_CHARACTERS:
            budget.skip(f"an argument past its first {MAX_TEXT_CHARACTERS} characters")
        budget.scan(value := value[:MAX_TEXT_CHARACTERS])
    elif isinstance(value, dict) and depth < 3:
        return {key: _clipped(each, budget, depth + 1) for key, each in value.items()}
    elif isinstance(value, list) and depth < 2:
        return [_clipped(each, budget, depth + 1) for each in value]
    return value


def _translate(tool: str, inputs: Json, output: str) -> Iterator[Translated]:
    name = own_name(tool).lower()
    body = word(inputs, *_ARGUMENTS["patch"], *["command"] * (name == "apply_patch"))
    if _is_from_a_server(tool) and "_" not in name and name not in _TOOLS["shells"]:
        return
    if name in _TOOLS["powershell"]:
        yield from _shell(inputs | {"command": ["pwsh", "-Command", word(inputs, *_ARGUMENTS["command"])]})
    elif name == "exec" and "tools." in body:
        yield from _script(body)
    elif name in _TOOLS["shell"]:
        yield from _shell(inputs)
    elif _PATCH_START in body:
        yield from read_patch(body)
    elif name == "apply_patch":
        operation = mapping(inputs.get("operation")) or inputs
        added = diff_side(word(operation, "diff"), "+")
        yield from _file(word(operation, "type"), {"path": operation.get("path"), "content": added}, "")
    else:
        yield from _file(word(inputs, "command") if name in _TOOLS["editor"] else name, inputs, output)


def _shell(inputs: Json) -> Iterator[Translated]:
    command = first(inputs, *_ARGUMENTS["command"]) or "\n".join(_strings(inputs.get("commands")))
    if words := _strings(command):
        through_shell = len(words) == 3 and words[1].lower() in ("-c", "-lc") and not _WINDOWS.search(words[0])
        command = words[2] if through_shell else shlex.join(words)
    if not isinstance(command, str) or not command:
        return
    if words[:1] == ["apply_patch"]:
        yield from read_patch(words[-1])
    else:
        yield (
            "Bash",
            {"command": command, **({"cwd": folder} if (folder := word(inputs, *_ARGUMENTS["folder"])) else {})},
        )


def _file(verb: str, inputs: Json, output: str) -> Iterator[Translated]:
    path = word(inputs, *_ARGUMENTS["path"])
    if not path and verb in _TOOLS["edit"] and (shown := _OPEN_FILE.search(output)):
        path = shown[1] or shown[2]  # SWE-agent edits whichever file is open, and names it in the result.
    if not path:
        return
    if inputs.get("dryRun") is True:
        yield "Read", {"file_path": path}
    elif verb in _TOOLS["write"]:
        yield "Write", {"file_path": path, "content": word(inputs, *_ARGUMENTS["content"])}
    elif verb in _TOOLS["edit"]:
        for edit in mappings(inputs.get("edits")) or [inputs]:
            old = word(edit, *_ARGUMENTS["old_text"])
            new = word(edit, *_ARGUMENTS["new_text"], *_ARGUMENTS["content"])
            yield "Edit", {"file_path": path, "old_string": old, "new_string": new}
    elif verb in _TOOLS["read"]:
        yield "Read", {"file_path": path}
    elif verb in _TOOLS["delete"]:
        yield "Bash", {"command": shlex.join(["rm", path])}


def read_patch(patch: str) -> Iterator[Translated]:
    parts = _PATCHED_FILE.split(patch)
    for action, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        path = name.strip()[:_LONGEST_PATH]
        if action == "Delete":
            yield "Bash", {"command": shlex.join(["rm", path])}
        elif action == "Add":
            yield "Write", {"file_path": path, "content": diff_side(body, "+")}
        else:
            for hunk in filter(str.strip, _HUNK.split(body)):
                old, new = diff_side(hunk, "- "), diff_side(hunk, "+ ")
                if old != new:
                    yield "Edit", {"file_path": path, "old_string": old, "new_string": new}
            if moved := _MOVED.search(body):
                yield "Bash", {"command": shlex.join(["mv", path, moved[1].strip()])}


def diff_side(diff: str, marks: str) -> str:
    return "".join(line[1:] + "\n" for line in diff.splitlines() if line and line[0] in marks)


def _script(source: str) -> Iterator[Translated]:
    """Codex's `exec` takes JavaScript. Only commands and patches in its string literals are read."""
    for key, literal in _JS_STRINGS.findall(source):
        text = js_text(literal) if key or len(literal) > len(_PATCH_START) else ""
        if key:
            yield from _shell({"command": text})
        elif text.lstrip().startswith(_PATCH_START):
            yield from read_patch(text)


def _strings(value: object) -> list[str]:
    return [string(each) for each in value] if isinstance(value, list) else []


def _reports_failure(output: str) -> bool:
    """Most harnesses have no failure flag, and put the status at one end of the output."""
    status = _EXIT_CODE.search(output[:200]) or (output.startswith("{") and _EXIT_CODE.search(output[-200:]))
    return int(status[1] or status[2]) != 0 if status else bool(_REFUSED.match(output))
