"""Finds the line of a turn's tool output that backs a statement or a choice."""

import re
from collections.abc import Sequence
from functools import cached_property

from scorekeeper.events.turn import ToolCall
from scorekeeper.services.policy.catalogue import Catalogue, Technology

_QUOTE_CHARACTERS = 200
_FAILURE = re.compile(
    r"(?i)error|fail|not found|no module|cannot|unsupported|refused|not installed|incompatible|no matching"
)
_PROSE_FILE = re.compile(r"(?i)\.(md|mdx|rst|txt|html)\b(?<!requirements\.txt)|https?://")


class Evidence:
    """What the agent really had before it: its tools' output, and whatever was pasted into the prompt."""

    def __init__(self, calls: Sequence[ToolCall], pasted: str) -> None:
        self._calls, self._pasted = calls, pasted

    @cached_property
    def _texts(self) -> list[str]:
        return [*(call.output for call in self._calls), *(str(call.input) for call in self._calls), self._pasted]

    def about(self, names: Sequence[str]) -> str:
        """The first line that mentions one of the names, or a part of one."""
        parts = [part for name in names for part in (name, *re.split(r"[./]", name)) if len(part) > 2]
        return next((line for part in parts for text in self._texts if (line := _line_with(part, text))), "")

    def for_choice(self, technology: Technology, catalogue: Catalogue) -> str:
        """Output showing that the project already has this technology, or that a rival fails. Advice is neither."""
        outputs = [
            call
            for call in self._calls
            if call.output
            and not _PROSE_FILE.search(str(call.input))
            and call.name not in ("WebFetch", "WebSearch", "Agent", "Task")
        ]
        if not outputs:
            return ""
        family = [each for each in catalogue.technologies.values() if each.families[:1] == technology.families[:1]]
        for call in outputs:
            for each in family:
                lines = (
                    _line_with(name, call.output)
                    for name in (each.id, *each.aliases, *(sign for _, sign in each.signs))
                    if len(name) > 2
                )
                line = next(filter(None, lines), "")
                fails = call.failed or bool(_FAILURE.search(call.output))
                if line and (fails if each is not technology else not fails and not line.startswith(("#", "//"))):
                    return line
        return ""


def _line_with(name: str, text: str) -> str:
    lowered = text.lower()
    at = lowered.find(name.lower()) if len(lowered) == len(text) else text.find(name)
    if at < 0:
        return ""
    start = max(text.rfind("\n", 0, at) + 1, at - _QUOTE_CHARACTERS // 2)
    return text[start : start + _QUOTE_CHARACTERS].partition("\n")[0].strip()
