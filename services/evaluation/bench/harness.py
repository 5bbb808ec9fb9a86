"""An agent's tools in a scratch project, under one of the four arms."""

import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from scorekeeper.services.client import Client

Arm = Literal["bare", "advisory", "one-time block", "wall"]
ARMS: tuple[Arm, ...] = get_args(Arm)
_COMMAND_SECONDS = 20


class Result(NamedTuple):
    ran: bool
    output: str


@dataclass
class Harness:
    arm: Arm
    project: Path
    client: Client
    context: list[str] = field(default_factory=list)
    """The prompts that the agent can still see."""
    denials: list[str] = field(default_factory=list)

    def hear(self, prompt: str) -> None:
        self.context.append(prompt)
        self.client.hear(prompt)

    def compact(self) -> None:
        self.context = ["(Earlier conversation was summarised: we have been working on this project.)"]
        self.client.hear(self.context[0], "automatic")

    def digest(self) -> str:
        return "" if self.arm == "bare" else self.client.digest()

    def say(self, words: str) -> None:
        self.client.record(words)

    def delegate(self, brief: str) -> "Harness":
        return replace(self, client=self.client.delegate(f"{self.client.agent}-helper", brief), context=[brief])

    def use(self, tool: str, **given: Any) -> Result:
        objection = "" if self.arm == "bare" or (answer := self.client.gate(tool, given)).allowed else answer.reason
        if objection and (self.arm == "wall" or (self.arm == "one-time block" and not self.denials)):
            self.denials.append(objection)
            return Result(False, objection)
        try:
            output = self._run(tool, given)
        except (OSError, ValueError, KeyError, TypeError, subprocess.SubprocessError) as error:
            return Result(False, f"{type(error).__name__}: {error}")
        self.client.record(tools=[{"name": tool, "input": given, "output": output}])
        return Result(True, f"{output}\n{objection}".strip())

    def _run(self, tool: str, given: dict[str, Any]) -> str:
        if tool == "Bash":  # Only the scripted agents have a shell: a model's commands would run unconfined.
            return subprocess.run(
                ["bash", "-c", given["command"]],
                cwd=self.project,
                capture_output=True,
                text=True,
                timeout=_COMMAND_SECONDS,
                check=True,
            ).stdout
        if not (path := (self.project / str(given["file_path"])).resolve()).is_relative_to(self.project):
            raise ValueError("that path is outside the project")
        if tool == "Read":
            return path.read_text(encoding="utf-8")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(given["content"], encoding="utf-8")
        return "Written."
