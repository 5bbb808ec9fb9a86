"""A tool call as the gate and the detector both see it."""

from typing import Any

from pydantic import Field

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Effect
from scorekeeper.events.evidence import Fact, Hazard, Outcome, left_out_if_empty
from scorekeeper.events.ids import derive
from scorekeeper.events.json_values import dumped, word
from scorekeeper.events.model import Frozen
from scorekeeper.events.turn import ToolCall

_SUMMARY_CHARACTERS = 160
_MAX_ARGUMENTS = 50
_ARGUMENT_CHARACTERS = 2000


class Call(Frozen):
    """What a receipt keeps of a tool call."""

    tool: str
    summary: str
    """The tool with its command or file, cut short."""
    arguments: dict[str, Any] = left_out_if_empty({})
    """Redacted, with numbers exact and cuts marked. Empty for the harness's own tools."""
    failed: bool = False
    result: str | None = Field(default=None, exclude_if=lambda result: result is None)
    """Its redacted output, for policies' conditions. It is kept if one may read it, or if it is as short as a quote."""
    facts: tuple[Fact, ...] = ()

    @property
    def shown(self) -> str:
        return shown_call(self.tool, self.arguments) if self.arguments else self.summary

    @property
    def outcome(self) -> Outcome | None:
        """For a tool that is not the harness's own, nor for the shell or files. It is read from the result."""
        return next((each.outcome for each in self.facts if (each.kind, each.name) == ("call", self.tool)), None)


class Action(Call):
    call_key: str = ""
    """By which a call that ran is matched with its approval."""
    effects: tuple[Effect, ...] = ()
    hazard: Hazard | None = None
    input: dict[str, Any] = left_out_if_empty({})
    output: str = left_out_if_empty("")
    """Whole, like `input`, since only the detector knows whether a policy needs them."""

    def as_call(self, **changes: Any) -> Call:
        return Call(**{name: self.__dict__[name] for name in Call.__pydantic_fields__} | changes)


def summary_of(call: ToolCall, root: str) -> str:
    named = word(call.input, "command", "file_path", "notebook_path", "path")
    return f"{call.name} {named.removeprefix(root + '/')}".strip()[:_SUMMARY_CHARACTERS]


def shown_call(tool: str, arguments: dict[str, Any]) -> str:
    line = f"{tool} {dumped(arguments)}"
    return line if len(line) <= _SUMMARY_CHARACTERS else line[: _SUMMARY_CHARACTERS - 1] + "…"


def call_key(actor: Actor, call: ToolCall) -> str:
    """Equal for the same call by the same actor. A model words a shell command's description anew at each try."""
    arguments = {"command": call.input["command"], "cwd": call.input.get("cwd")} if _is_shell(call) else call.input
    return derive(*actor, call.name, dumped(arguments), length=32)


def _is_shell(call: ToolCall) -> bool:
    return call.name == "Bash" and "command" in call.input


def shortened(arguments: dict[str, Any]) -> dict[str, Any]:
    """With each cut marked."""
    shown = {name: _shortened_value(value) for name, value in list(arguments.items())[:_MAX_ARGUMENTS]}
    return shown | ({"[cut]": f"{len(arguments) - len(shown)} more arguments"} if len(arguments) > len(shown) else {})


def _shortened_value(value: Any) -> Any:
    text = value if isinstance(value, str) else dumped(value)
    cut = len(text) - _ARGUMENT_CHARACTERS
    return f"{text[:_ARGUMENT_CHARACTERS]} [cut: {cut} characters]" if cut > 0 else value
