"""A tool call as the gate and the detector both see it."""

from typing import Any

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Effect
from scorekeeper.events.evidence import Fact, left_out_if_empty
from scorekeeper.events.ids import derive
from scorekeeper.events.json_values import dumped, word
from scorekeeper.events.model import Frozen
from scorekeeper.events.turn import ToolCall

_SUMMARY_CHARACTERS = 160


class Call(Frozen):
    """What a receipt keeps of a tool call."""

    tool: str
    summary: str
    """The tool with its command or file, cut short."""
    arguments: dict[str, Any] = left_out_if_empty({})
    """Redacted, with numbers exact and cuts marked. Empty for the harness's own tools."""
    failed: bool = False
    facts: tuple[Fact, ...] = ()


class Action(Call):
    call_key: str = ""
    """By which a call that ran is matched with its approval."""
    effects: tuple[Effect, ...] = ()


def summary_of(call: ToolCall, root: str) -> str:
    named = word(call.input, "command", "file_path", "notebook_path", "path")
    return f"{call.name} {named.removeprefix(root + '/')}".strip()[:_SUMMARY_CHARACTERS]


def call_key(actor: Actor, call: ToolCall) -> str:
    """Equal for the same call by the same actor. A model words a shell command's description anew at each try."""
    arguments = {"command": call.input["command"], "cwd": call.input.get("cwd")} if _is_shell(call) else call.input
    return derive(*actor, call.name, dumped(arguments), length=32)


def _is_shell(call: ToolCall) -> bool:
    return call.name == "Bash" and "command" in call.input
