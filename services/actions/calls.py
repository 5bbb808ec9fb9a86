"""From a tool call to its effects."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scorekeeper.events.effects import Act, Effect
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import shell
from scorekeeper.services.actions.place import Place
from scorekeeper.services.actions.scene import Scene
from scorekeeper.services.actions.spelling import translate
from scorekeeper.services.policy.catalogue import Catalogue

Inputs = Mapping[str, Any]

_HARMLESS = frozenset(
    {"Agent", "Task", "AskUserQuestion", "ExitPlanMode", "EnterPlanMode", "Glob", "LS", "WebFetch", "WebSearch"}
    | {"TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskOutput", "ToolSearch", "Skill", "SendMessage"}
)


def analyse(call: ToolCall, place: Place, catalogue: Catalogue) -> list[Effect]:
    """In the order in which they happen. What cannot be understood is an `unknown` effect."""
    scene = Scene(place, catalogue)
    for each in translate(call.name, call.input, call.output):
        if handler := _HANDLERS.get(each.name):
            try:
                handler(each.input, scene, call.output)
            except (RecursionError, OSError, ValueError):  # Too deep, or a path that the system refuses.
                scene.unknown(f"a {each.name} call that could not be followed")
        elif each.name not in _HARMLESS:
            scene.unknown(f"the tool {each.name}")
    return scene.effects


def analyse_changes(
    changes: Iterable[tuple[str, str | None, str | None]], place: Place, catalogue: Catalogue
) -> list[Effect]:
    """For files as (path, before, after), where None means that the file is not there."""
    effects: list[Effect] = []
    for path, before, after in changes:
        scene = Scene(place, catalogue)
        if after is None:
            scene.delete(path)
        else:
            scene.write(path, after, before, new=before is None)
        effects += scene.effects
    return effects


def _text(inputs: Inputs, key: str) -> str:
    value = inputs.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _write(inputs: Inputs, scene: Scene, output: str) -> None:
    scene.write(_text(inputs, "file_path"), _text(inputs, "content"), new=output.startswith("File created"))


def _edit(inputs: Inputs, scene: Scene, _: str) -> None:
    edits = inputs.get("edits")
    for edit in edits if isinstance(edits, list) else [inputs]:
        if isinstance(edit, dict):
            old, new = _text(edit, "old_string"), _text(edit, "new_string")
            scene.replace(_text(inputs, "file_path"), old, new, everywhere=bool(edit.get("replace_all")))


def _notebook(inputs: Inputs, scene: Scene, _: str) -> None:
    is_code = inputs.get("cell_type") != "markdown" and inputs.get("edit_mode") != "delete"
    path = _text(inputs, "notebook_path") or _text(inputs, "file_path")
    scene.write(path, _text(inputs, "new_source") if is_code else None, "")


def _read(inputs: Inputs, scene: Scene, _: str) -> None:
    if path := _text(inputs, "file_path") or _text(inputs, "path"):
        scene.read(path)


def _bash(inputs: Inputs, scene: Scene, _: str) -> None:
    place = scene.place
    scene.place = place.enter(_text(inputs, "cwd")) if inputs.get("cwd") else place
    shell.run(_text(inputs, "command"), scene)
    scene.place = place


_HANDLERS: dict[str, Callable[[Inputs, Scene, str], None]] = {
    "Write": _write,
    "Edit": _edit,
    "MultiEdit": _edit,
    "NotebookEdit": _notebook,
    "Read": _read,
    "Grep": _read,
    "Bash": _bash,
    "EndTurn": lambda _, recorder, __: recorder.act(Act.FINISH),
}
