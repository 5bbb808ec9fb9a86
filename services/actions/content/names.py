"""The functions, classes and attributes that an edit starts to use."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from textwrap import wrap

from scorekeeper.events.effects import CODE_NAME
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.content.indicators import Indicator

_CHARACTERS_IN_AN_EFFECT = 1000
# One line at a time, so that only the changed lines are scanned. An unclosed string runs to the end of its line.
_NAME = re.compile(rf"""^\s*+(?:/?\*|--) .*|//.*|#(?![\[!]).*|"[^"]*+"?|'[^']*+'?|({CODE_NAME.pattern})(\(?)""")
_DOCSTRING = re.compile(r'(?s)""".*?(?:"""|\Z)')


def added_indicators(before: str, after: str, budget: Budget) -> Iterator[Indicator]:
    old, new = (set(_DOCSTRING.sub("", text).split("\n")) for text in (before, after))
    added = _names(new - old, budget) - _names(old - new, budget)
    for names in wrap(" ".join(sorted(added)), _CHARACTERS_IN_AN_EFFECT):
        yield Indicator("code", names)


def _names(lines: Iterable[str], budget: Budget) -> Counter[str]:
    """A lower-case word counts only where it is called: otherwise it is a keyword or a variable."""
    found = [each for line in lines for each in _NAME.findall(line)]
    budget.spend(len(found))
    return Counter(name for name, called in found if name and (called or not (name.isalpha() and name.islower())))
