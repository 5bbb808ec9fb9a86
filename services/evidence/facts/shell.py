"""One shell call: which commands it ran, and how far its exit status can be trusted."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from scorekeeper.events.effects import Effect
from scorekeeper.events.evidence import Outcome
from scorekeeper.events.json_values import word
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import CUT_MARK, Budget, Status, status_of
from scorekeeper.services.evidence.facts.formats import QUOTE_CHARACTERS, Result, formats, results_in
from scorekeeper.services.evidence.facts.words import WORDS

_NOT_RUN = re.compile(
    r"(?:Error: )?(?:The user doesn't want to|<tool_use_error>|PreToolUse:|Permission (?:to use|for this)"
    r"|Claude requested|\[Request interrupted|This command requires approval|(?:exec command|patch) rejected)"
)
_BACKGROUND = re.compile(
    r"Command (?:running in|was manually|did not complete .{0,80})? ?background|Process running with"
)
_FILTERS = frozenset("head tail grep egrep rg sed awk".split())
_EXIT_LINE = re.compile(r"\A(?:Error: )?Exit code \d+\s*")
_CUT_MARKS = (CUT_MARK, " truncated", "<persisted-output>", "Output too large")
_NEVER_FAIL = frozenset("cd echo export head tail tee cat true sleep pwd source set".split())
_ALL_SHOWN = frozenset(each for given in formats().values() for each in given["shows"])


class Command(NamedTuple):
    words: list[str]
    checks: list[str]
    acts: list[Effect]

    @property
    def program(self) -> str:
        return self.words[0]

    @property
    def is_plain(self) -> bool:
        """Whether it is known to run no check."""
        verb = next((each for each in self.words[1:] if not each.startswith("-")), "")
        return not self.checks and (
            self.program in WORDS["plain"] | WORDS["wrappers"] or verb in WORDS["plain_subcommands"]
        )


class ShellCall:
    def __init__(self, call: ToolCall, effects: Sequence[Effect], budget: Budget) -> None:
        self.script, self.output, self.effects = word(call.input, "command", "cmd"), call.output, effects
        self.was_refused = call.failed and was_refused(call)
        self.is_running = not call.failed and (
            call.input.get("run_in_background") is True or bool(_BACKGROUND.match(call.output))
        )
        self._failed, self.budget = call.failed, budget
        self.commands: list[Command] = []
        for effect in effects:
            if effect.subject == "run" and effect.value:
                self.commands.append(Command(effect.value.split(), [], []))
            elif effect.subject == "check" and self.commands:
                self.commands[-1].checks.append(effect.value)
            elif effect.subject == "act" and self.commands:
                self.commands[-1].acts.append(effect)

    @cached_property
    def _results(self) -> list[Result]:
        return results_in(self.output, _ALL_SHOWN, self.budget) if self.output else []

    def results(self, *shown: str) -> list[Result]:
        return [each for each in self._results if any(name in each.shows for name in shown)]

    @cached_property
    def _status(self) -> Status:
        return status_of(self.script, self.budget)

    @property
    def drops_lines(self) -> bool:
        """Whether the output may be only a part of what was printed."""
        is_filtered = any(each.program in _FILTERS for each in self.commands)
        return is_filtered or any(each in self.output for each in _CUT_MARKS)

    @property
    def failed(self) -> bool:
        return self._failed or bool(self.results("status"))

    def outcome_by_status(self, command: Command) -> Outcome:
        """For a command whose own lines say nothing. A failure is its own only if no other could be at fault."""
        if self.is_running or (self._status.is_detached and not self._failed):
            return "running"
        if not self.failed:
            return "passed" if self._decides_status(command) else "unknown"
        others = (each for each in self.commands if each.words != command.words and each.words[:2] != ["git", "add"])
        return "failed" if all(each.program in _NEVER_FAIL | WORDS["wrappers"] for each in others) else "unknown"

    def _decides_status(self, command: Command) -> bool:
        return self._status.words.issuperset([command.program, *filter(str.isalpha, command.words[1:2])])

    @property
    def has_a_failed_check(self) -> bool:
        """Whether the call failed, and only a check could be at fault."""
        suspects = [each for each in self.commands if each.program not in _NEVER_FAIL | WORDS["wrappers"]]
        return self.failed and bool(suspects) and all(each.checks for each in suspects)

    @property
    def failure_quote(self) -> str:
        return next((each.quote for each in self.results("status")), "") or last_line(self.output)


def was_refused(call: ToolCall) -> bool:
    """Whether a person, a hook or the harness kept the call from running."""
    return bool(_NOT_RUN.match(call.output))


def last_line(output: str) -> str:
    text = _EXIT_LINE.sub("", output).strip() or output.strip()
    return " ".join(text.rpartition("\n")[2].split())[:QUOTE_CHARACTERS]
