"""The rules that bind one actor on one board, found by index."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from scorekeeper.events.commitment import Actor, Commitment
from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import BaseRule, Rule, index_values
from scorekeeper.projections.board import RuleIndex, rule_keys
from scorekeeper.services.policy.catalogue import Catalogue

R = TypeVar("R", bound=BaseRule)


class Breach(NamedTuple):
    commitment: Commitment
    rule: Rule
    effect: Effect


class InForce:
    """`checks` have run since the last edit. With None they are not known, and no rule about them applies."""

    def __init__(
        self, index: RuleIndex, holders: Sequence[Actor], catalogue: Catalogue, checks: Sequence[str] | None = None
    ) -> None:
        self._index, self._holders, self.catalogue, self.checks = index, holders, catalogue, checks

    def commitments(
        self, keys: Iterable[str], components: Iterable[str] | None = None, limit: int = -1
    ) -> list[Commitment]:
        return self._index.find(keys, self._holders, components, limit)

    def rules(
        self, kind: type[R], keys: Iterable[str], components: Iterable[str] | None = None, limit: int = -1
    ) -> list[tuple[Commitment, R]]:
        """Every rule of that kind in the commitments under `keys`. The caller checks that each one applies."""
        return rules_of(kind, self.commitments(keys, components, limit))

    def rules_under(self, kind: type[R], prefix: str) -> list[tuple[Commitment, R]]:
        return rules_of(kind, self._index.find_under(prefix, self._holders))

    def keys_in_use(self, keys: Iterable[str]) -> set[str]:
        return self._index.keys_in_use(keys, self._holders)


class ListIndex:
    """A `RuleIndex` of commitments that are not read from a board. All of them bind, whoever holds them."""

    def __init__(self, commitments: Iterable[Commitment]) -> None:
        self._commitments = list(commitments)
        self._places: dict[str, list[tuple[str, int]]] = {}
        for place, commitment in enumerate(self._commitments):
            for key, component in rule_keys(commitment):
                self._places.setdefault(key, []).append((component, place))

    def find(
        self,
        keys: Iterable[str],
        holders: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]:
        parts = None if components is None else set(components)
        places = {place for key in keys for part, place in self._places.get(key, ()) if parts is None or part in parts}
        return [self._commitments[each] for each in sorted(places)[: None if limit < 0 else limit]]

    def find_under(self, prefix: str, holders: Iterable[Actor]) -> list[Commitment]:
        return self.find(key for key in self._places if key.startswith(prefix))

    def keys_in_use(self, keys: Iterable[str], holders: Iterable[Actor]) -> set[str]:
        return self._places.keys() & keys


def rules_of(kind: type[R], commitments: Iterable[Commitment]) -> list[tuple[Commitment, R]]:
    return [(commitment, rule) for commitment in commitments for rule in commitment.rules if isinstance(rule, kind)]


def keys_for(mode: str, subject: str, value: str) -> list[str]:
    return [f"{mode}:{subject}={each}" for each in index_values(subject, value)]


def components_of(effect: Effect) -> set[str]:
    """The names by which people might call the part of the project that an effect lies in."""
    folders = effect.path.lower().split("/")
    words = {*folders, *(word for folder in folders for word in re.split(r"[-_.]", folder)), effect.component} - {""}
    return words | {word + "s" for word in words} | {word.removesuffix("s") for word in words}
