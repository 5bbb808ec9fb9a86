"""Works out the effects of a tool call."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from scorekeeper.events.effects import SHELL_OR_FILE, Act, Effect
from scorekeeper.events.json_values import label, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import meanings, shell
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.place import Place
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.actions.translation import equivalents
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.catalogue.tools import BUILT_IN, NAMES, WITHOUT_EFFECTS

Inputs = Mapping[str, Any]


CUT_MARK = "\n[cut: "
"""How the door marks the place where it took out the middle of a long text."""
MAX_STEPS_IN_A_CALL = 500_000
MIN_STEPS_IN_A_CALL = 500
"""Enough for a short command, so that costly calls earlier in a turn cannot hide one."""


def analyse(call: ToolCall, place: Place, catalogue: Catalogue, budget: Budget | None = None) -> list[Effect]:
    """The call's tool, and then its effects in order. Any part that cannot be analysed gives an `unknown` effect.

    `budget` is one that several calls share, as those of a turn do.
    """
    steps = max(MIN_STEPS_IN_A_CALL, min(MAX_STEPS_IN_A_CALL, budget.left)) if budget else MAX_STEPS_IN_A_CALL
    recorder = Recorder(place, catalogue, Budget(steps))
    recorder.effects.append(Effect(subject="tool", value=call.name))
    with recorder.budget.attempt("the rest of a call that takes too much work to analyse"):
        _record(call, recorder)
    if call.name not in WITHOUT_EFFECTS and any(
        isinstance(each, str) and CUT_MARK in each for each in call.input.values()
    ):
        recorder.budget.skip("the middle of an argument that was cut to size")
    if budget:
        budget.spend(min(budget.left, steps - recorder.budget.left))
    return recorder.finish()


def _record(call: ToolCall, recorder: Recorder) -> None:
    if call.name == "EndTurn":
        recorder.act(Act.FINISH)
    elif call.name not in BUILT_IN and (meaning := meanings.meaning_of(call, recorder.catalogue)):
        with _as_far_as_possible(call.name, recorder):
            meanings.record(call, meaning, recorder)
    else:
        for name, inputs in equivalents(call, recorder.budget):
            recorder.effects[0] = Effect(subject="tool", value=call.name, detail=SHELL_OR_FILE)
            with _as_far_as_possible(name, recorder):
                _HANDLERS[name](inputs, recorder, call.output)
        if not recorder.effects[0].detail and call.name not in WITHOUT_EFFECTS:
            recorder.unknown(f"the tool {label(call.name, 'tool')}")


@contextmanager
def _as_far_as_possible(tool: str, recorder: Recorder) -> Iterator[None]:
    try:
        yield
    except (RecursionError, OSError, ValueError):  # Too deep, or a path that the system refuses.
        recorder.unknown(f"a {label(tool, 'tool')} call that could not be followed")


def analyse_changes(
    changes: Iterable[tuple[str, str | None, str | None]], place: Place, catalogue: Catalogue
) -> list[Effect]:
    """The effects of changes given as (path, before, after). None means that the file does not exist."""
    effects: list[Effect] = []
    for path, before, after in changes:
        recorder = Recorder(place, catalogue, Budget(MAX_STEPS_IN_A_CALL))
        with recorder.budget.attempt(f"the rest of the change to {path}"):
            if after is None:
                recorder.delete(path)
            else:
                recorder.write(path, after, before, new=before is None)
        effects += recorder.finish()
    return effects


def _text(inputs: Inputs, key: str) -> str:
    value = inputs.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _write(inputs: Inputs, recorder: Recorder, output: str) -> None:
    recorder.overwrite(_text(inputs, "file_path"), _text(inputs, "content"), new=output.startswith("File created"))


def _edit(inputs: Inputs, recorder: Recorder, _: str) -> None:
    edits = inputs.get("edits")
    path = _text(inputs, "file_path")
    for edit in recorder.budget.each(edits if isinstance(edits, list) else [inputs], 1):
        if isinstance(edit, dict):
            old, new = _text(edit, "old_string"), _text(edit, "new_string")
            recorder.replace(path, old, new, everywhere=bool(edit.get("replace_all")))


def _notebook(inputs: Inputs, recorder: Recorder, _: str) -> None:
    is_code = inputs.get("cell_type") != "markdown" and inputs.get("edit_mode") != "delete"
    path = _text(inputs, "notebook_path") or _text(inputs, "file_path")
    recorder.write(path, _text(inputs, "new_source") if is_code else None, "")


def _read(inputs: Inputs, recorder: Recorder, _: str) -> None:
    if path := _text(inputs, "file_path") or _text(inputs, "path"):
        recorder.read(path)


def _bash(inputs: Inputs, recorder: Recorder, _: str) -> None:
    place = recorder.place
    recorder.place = place.enter(folder) if (folder := word(inputs, *NAMES["arguments"]["folder"])) else place
    shell.analyse_script(_text(inputs, "command"), recorder)
    recorder.place = place


_HANDLERS: dict[str, Callable[[Inputs, Recorder, str], None]] = {
    "Write": _write,
    "Edit": _edit,
    "MultiEdit": _edit,
    "NotebookEdit": _notebook,
    "Read": _read,
    "Grep": _read,
    "Bash": _bash,
}
