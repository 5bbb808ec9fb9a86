"""Splits a history into parts that have no bearing on each other, so that each can be read by its own process."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scorekeeper.services.adapters.common.sink import Delegations
from scorekeeper.services.adapters.history import Source, read_sources, size_of, start_time
from scorekeeper.services.app.items import Imported


class Part(NamedTuple):
    sources: tuple[Source, ...]
    ties: frozenset[str] = frozenset()
    """Its boards, and the sessions in which it delegates or was delegated to. Parts that share one belong together."""

    @property
    def size(self) -> int:
        return size_of(self.sources)


def likely_parts(sources: Sequence[Source], board: str | None) -> list[Part]:
    """By each session's first turn. A later turn may tie two parts, so join them again once they have been read.

    Other formats can name a parent on any board, so they stay together.
    """
    parts = []
    for source in sources:
        ties, delegations = {""}, Delegations()
        if start_time(source.path):
            items = read_sources([source], board, delegations=delegations)
            first = next((each.turn for each in items if isinstance(each, Imported)), None)
            ties = {first.board, first.session or first.board, *delegations.sessions} if first else ties
        parts.append(Part((source,), frozenset(ties)))
    return joined(parts, sources)


def joined(parts: Iterable[Part], order: Sequence[Source]) -> list[Part]:
    """With no tie in common. Each part's sources are in the given order."""
    found: list[tuple[list[Source], set[str]]] = []
    for part in parts:
        tied = [each for each in found if not each[1].isdisjoint(part.ties)]
        found = [each for each in found if each[1].isdisjoint(part.ties)]
        sources, ties = tied.pop(0) if tied else ([], set())
        for more_sources, more_ties in (*tied, part):
            sources += more_sources
            ties.update(more_ties)
        found.append((sources, ties))
    places = {source: index for index, source in enumerate(order)}
    return [Part(tuple(sorted(sources, key=places.__getitem__)), frozenset(ties)) for sources, ties in found]
