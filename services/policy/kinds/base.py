"""The questions that every kind of rule answers."""

import difflib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, Literal, TypeVar

from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import BaseRule, Rule, Target, make_rule
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce, components_of, keys_for

R = TypeVar("R", bound=BaseRule)
T = TypeVar("T", bound=Target)
TargetMode = Literal["forbid", "permit"]


class Kind(ABC, Generic[R]):
    rule_type: type[R]

    @abstractmethod
    def tag(self, rule: R) -> str:
        """The rule as a scope tag."""

    @abstractmethod
    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        """The rules of this kind that the effects of one action break, before exceptions."""

    def neighbour_keys(self, rule: R, catalogue: Catalogue) -> Iterable[str]:
        """Where to look for the rules that a new one may repeat, replace or make an exception to."""
        return [rule.key]

    def is_excepted_by(self, rule: R, permit: Target, catalogue: Catalogue) -> bool:
        """Whether a permission is meant as an exception to the rule."""
        return False

    def is_lifted_by(self, rule: R, permit: Target) -> bool:
        """Whether a permission leaves nothing of the rule."""
        return False


class TargetKind(Kind[T]):
    """A kind whose rules forbid or permit the effects that they name."""

    subjects: tuple[str, ...]

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        """From the parts of the tag `mode:subject=value`. Raises ValueError."""
        if not value:
            raise ValueError(f"say what, as in {mode}:{subject}=NAME")
        return make_rule(mode, subject, value)

    def tag(self, rule: T) -> str:
        return f"{rule.mode}:{rule.subject}={rule.value}"

    def names(self, rule: T, effect: Effect) -> bool:
        return (rule.subject, rule.value) == (effect.subject, effect.value)

    def covers(self, rule: T, effect: Effect) -> bool:
        """Whether the rule names the effect, and the effect is in the rule's environment and component."""
        return (
            rule.environment in ("", effect.environment or "production")
            and (not rule.component or rule.component in components_of(effect))
            and (not rule.files or (bool(effect.path) and globs.matches(rule.files, effect.path)))
            and self.names(rule, effect)
        )

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        keys = {each: keys_for("forbid", each.subject, each.value) for each in effects if each.subject in self.subjects}
        # Most effects meet no ban, and one query settles them all.
        in_use = in_force.keys_in_use({key for each in keys.values() for key in each}) if keys else set()
        for effect, own in keys.items():
            for commitment, rule in self.candidates(effect, in_use.intersection(own), in_force):
                if rule.mode == "forbid" and self.covers(rule, effect):
                    yield Breach(commitment, rule, effect)

    def candidates(self, effect: Effect, keys: set[str], in_force: InForce) -> list[tuple[Any, Any]]:
        return in_force.rules(self.rule_type, keys, ["", *components_of(effect)]) if keys else []

    def neighbour_keys(self, rule: T, catalogue: Catalogue) -> Iterable[str]:
        return [rule.but(mode=mode).key for mode in ("forbid", "permit")]

    def is_excepted_by(self, rule: T, permit: Target, catalogue: Catalogue) -> bool:
        return rule.mode == "forbid" and (rule.subject, rule.value) == (permit.subject, permit.value)

    def is_lifted_by(self, rule: T, permit: Target) -> bool:
        return rule.mode == "forbid" and (rule.subject, rule.value) == (permit.subject, permit.value)


def one_of(word: str, known: Sequence[str]) -> str:
    name = word.strip().lower().replace("_", "-")
    if name in known:
        return name
    close = difflib.get_close_matches(name[:40], known, n=1)
    raise ValueError(f"did you mean {str(close[0])!r}?" if close else f"{word[:40]!r} is not one of {', '.join(known)}")
