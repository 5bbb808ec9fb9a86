"""A tool call as the gate and the detector both see it, and the facts that its result shows."""

from typing import Any, Literal

from pydantic import Field

from scorekeeper.events.effects import Effect
from scorekeeper.events.model import Frozen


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
    effects: tuple[Effect, ...] = ()
