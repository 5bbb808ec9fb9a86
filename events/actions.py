"""A tool call as the gate and the detector both see it, and the facts that its result shows."""

from typing import Any, Literal

from pydantic import Field

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Effect
from scorekeeper.events.ids import derive
from scorekeeper.events.json_values import dumped, word
from scorekeeper.events.model import Frozen
from scorekeeper.events.turn import ToolCall

_SUMMARY_CHARACTERS = 160


class Fact(Frozen):
    """Something that a call's result shows to have happened."""

    kind: Literal["check", "change", "act", "call"]
    name: str
    """A `Check`, a path, an `Act` or a tool."""
    outcome: Literal["passed", "failed", "unknown"]
    partial: bool = False
    """A check that covered only a part of the project."""
    counts: dict[str, int] = Field(default_factory=dict)
    """Such as the tests that passed and failed."""
    quote: str = ""
    """The words of the output that show it."""


class Call(Frozen):
    """What a receipt keeps of a tool call."""

    tool: str
    summary: str
    """The tool with its command or file, cut short."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """Redacted, with numbers exact. Empty for the shell and file tools, whose effects say what they did."""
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
