"""Finds the line of a turn's tool output that backs a statement or a choice."""

import re
from collections.abc import Sequence
from functools import cached_property

from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget
from scorekeeper.services.policy.catalogue import Catalogue, Technology

_QUOTE_CHARACTERS = 200
_CHARACTERS_SEARCHED_IN_A_STEP = 500
_FAILURE = re.compile(
    r"(?i)error|fail|not found|no module|cannot|unsupported|refused|not installed|incompatible|no matching"
)
_PROSE_FILE = re.compile(r"(?i)\.(md|mdx|rst|txt|html)\b(?<!requirements\.txt)|https?://")


class Evidence:
    """What the agent really had before it: its tools' output, and whatever was pasted into the prompt."""

    def __init__(self, calls: Sequence[ToolCall], pasted: str, budget: Budget) -> None:
        self._calls, self._pasted, self._budget = calls, pasted, budget
        self._for_choices: dict[str, str] = {}

    @cached_property
    def _texts(self) -> list["_Text"]:
        texts = [*(call.output for call in self._calls), *(str(call.input) for call in self._calls), self._pasted]
        return [_Text(text, self._budget) for text in texts if text]

    @cached_property
    def _outputs(self) -> list[tuple["_Text", bool]]:
        """Each output that is not advice, and whether it shows a failure."""
        return [
            (_Text(call.output, self._budget), call.failed or bool(_FAILURE.search(call.output)))
            for call in self._calls
            if call.output
            and not _PROSE_FILE.search(str(call.input))
            and call.name not in ("WebFetch", "WebSearch", "Agent", "Task")
        ]

    def about(self, names: Sequence[str]) -> str:
        """The first line that mentions one of the names, or a part of one."""
        parts = [part for name in names for part in (name, *re.split(r"[./]", name)) if len(part) > 2]
        return next((line for part in parts for text in self._texts if (line := text.line_with(part))), "")

    def for_choice(self, technology: Technology, catalogue: Catalogue) -> str:
        """Output showing that the project already has this technology, or that a rival fails. Advice is neither."""
        if technology.id not in self._for_choices:
            self._for_choices[technology.id] = self._search(technology, catalogue) if self._outputs else ""
        return self._for_choices[technology.id]

    def _search(self, technology: Technology, catalogue: Catalogue) -> str:
        family = [each for each in catalogue.technologies.values() if each.families[:1] == technology.families[:1]]
        for output, fails in self._outputs:
            for each in family:
                names = (each.id, *each.aliases, *(sign for _, sign in each.signs))
                line = next(filter(None, (output.line_with(name) for name in names if len(name) > 2)), "")
                if line and (fails if each is not technology else not fails and not line.startswith(("#", "//"))):
                    return line
        return ""


class _Text:
    def __init__(self, text: str, budget: Budget) -> None:
        self._text, self._lowered, self._budget = text, text.lower(), budget

    def line_with(self, name: str) -> str:
        text, lowered = self._text, self._lowered
        self._budget.spend(1 + (len(text) + len(name)) // _CHARACTERS_SEARCHED_IN_A_STEP)
        at = lowered.find(name.lower()) if len(lowered) == len(text) else text.find(name)
        if at < 0:
            return ""
        start = max(text.rfind("\n", 0, at) + 1, at - _QUOTE_CHARACTERS // 2)
        return text[start : start + _QUOTE_CHARACTERS].partition("\n")[0].strip()
