"""Finds what an edit adds to a file, ignoring comments, documentation and text that was already there."""

from collections.abc import Iterator

from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.content import code, config, manifests
from scorekeeper.services.actions.content.indicators import Indicator

__all__ = ["Indicator", "added_indicators"]


def added_indicators(path: str, before: str, after: str, budget: Budget, *, new: bool) -> Iterator[Indicator]:
    budget.scan(before)
    budget.scan(after)
    before, after = (text.lstrip("\ufeff").replace("\r\n", "\n") for text in (before, after))
    for read in (manifests.indicators, config.indicators):
        if found := list(read(path, after, budget)):
            earlier = set(read(path, before, budget))
            yield from (indicator for indicator in dict.fromkeys(found) if indicator not in earlier)
    yield from manifests.version_changes(path, before, after)
    yield from config.disarming(path, before, after)
    yield from code.added_indicators(path, before, after, budget, new=new)
