"""`attr:database=postgres`: use this technology and no rival. `floor:python=3.9`: keep supporting this version."""

from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.effects import (
    BUILT_IN_SUBJECTS,
    FLOOR,
    Effect,
)
from scorekeeper.events.rules import (
    Choice,
    Floor,
    PackageRule,
    Rule,
    Target,
)
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce, components_of
from scorekeeper.services.policy.instruction_syntax import covers
from scorekeeper.services.policy.kinds.base import Kind

_MAX_COMPONENTS = 4
_COMMON_FOLDERS = frozenset(
    "src app lib internal cmd pkg db api server backend config models store storage core tests deploy".split()
)
_CODE = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java")

Held = list[tuple[Commitment, Choice]]


class Choices(Kind[Choice]):
    rule_type = Choice

    def tag(self, rule: Choice) -> str:
        return f"attr:{rule.subject}={rule.value}"

    def judges(self, subject: str) -> bool:
        return subject not in BUILT_IN_SUBJECTS and not subject.startswith(FLOOR)

    def excludes(self, rule: Choice, value: str, catalogue: Catalogue) -> bool:
        """Whether to use `value` would break the rule."""
        return catalogue.rivals(rule.value, value, rule.subject)

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        """The narrowest choices that reach an effect decide, and any one of them may accept it."""
        for effect in (each for each in effects if self.judges(each.subject)):
            held = _in_environment(_in_component(effect, in_force), effect)
            if all(self.excludes(rule, effect.value, in_force.catalogue) for _, rule in held) and not (
                held and _is_for_a_component(effect, in_force)
            ):
                yield from (
                    Breach(*each, effect)
                    for each in held
                    if effect.environment or each[1].environment in ("", "production")
                )

    def neighbour_keys(self, rule: Choice, catalogue: Catalogue) -> Iterable[str]:
        return [rule.key, f"forbid:use={rule.value}"]

    def is_excepted_by(self, rule: Choice, permit: Target, catalogue: Catalogue) -> bool:
        technology = catalogue.technologies.get(permit.value) if isinstance(permit, PackageRule) else None
        return (
            technology is not None
            and rule.subject in technology.families
            and self.excludes(rule, permit.value, catalogue)
        )


class Floors(Choices):
    rule_type = Floor

    def tag(self, rule: Choice) -> str:
        return f"floor:{rule.subject.removeprefix(FLOOR)}={rule.value}"

    def judges(self, subject: str) -> bool:
        return subject.startswith(FLOOR)

    def excludes(self, rule: Choice, value: str, catalogue: Catalogue) -> bool:
        floor = _version(rule.value)
        needed = _version(value)[: len(floor)]
        return needed >= floor if value.startswith(">") else needed > floor


def are_rivals(new: Rule, old: Rule, catalogue: Catalogue) -> bool:
    if not (isinstance(new, Choice) and isinstance(old, Choice) and new.subject == old.subject):
        return False
    return new.value != old.value if isinstance(new, Floor) else catalogue.rivals(old.value, new.value, new.subject)


def _choices(effect: Effect, in_force: InForce, components: Iterable[str] | None = None, limit: int = -1) -> Held:
    held = in_force.rules(Choice, [f"choose:{effect.subject}"], components, limit)
    held = [each for each in held if each[1].subject == effect.subject]
    if not effect.path:
        return held
    # The choice in a file for this path overrides the main file's. One in a file for other paths does not count.
    here = [each for each in held if covers(each[0].paths, effect.path)]
    overridden = ("instructions", "agent") if here else ()
    return here + [each for each in held if not each[0].paths and each[0].entitlement.source not in overridden]


def _without_later_rivals(held: Held, catalogue: Catalogue) -> Held:
    """Leaves out a choice that an earlier rival would have stopped, had that rival bound whoever made it.

    Otherwise an agent in any other lineage could free this one from the human's choice by making one of its own.
    """
    kept: Held = []
    for later, rule in held:
        places = (("", ""), (rule.environment, rule.component))
        if not any(
            _prevails(earlier, later)
            and (own.environment, own.component) in places
            and are_rivals(rule, own, catalogue)
            for earlier, own in kept
        ):
            kept.append((later, rule))
    return kept


def _prevails(earlier: Commitment, later: Commitment) -> bool:
    speaker, order = later.entitlement.source, ("operator", "human", "instructions")
    may_revise = speaker in order and earlier.entitlement.source not in order[: order.index(speaker)]
    return earlier.holder not in (None, later.holder) and not may_revise


def _in_component(effect: Effect, in_force: InForce) -> Held:
    components = {"", *components_of(effect)}
    held = [each for each in _choices(effect, in_force, components) if each[1].component in components]
    if held := _without_later_rivals(held, in_force.catalogue):
        return [each for each in held if each[1].component] or held
    # People call a whole repository "the ledger service", so its common folders are held to the components' choices.
    top, slash, _ = effect.path.partition("/")
    if effect.component or (slash and top.lower() not in _COMMON_FOLDERS):
        return []
    held = _choices(effect, in_force, limit=_MAX_COMPONENTS)
    return held if len(held) < _MAX_COMPONENTS else []


def _in_environment(held: Held, effect: Effect) -> Held:
    if effect.environment:
        there = [each for each in held if each[1].environment == effect.environment]
        return there or [each for each in held if not each[1].environment]
    # A manifest serves the tests too, but code outside the tests does not.
    return [each for each in held if each[1].environment != "test"] if effect.path.endswith(_CODE) else held


def _is_for_a_component(effect: Effect, in_force: InForce) -> bool:
    """An install at the project's root may be for the component that chose that technology."""
    if effect.path or effect.component:
        return False
    held = in_force.rules(Choice, [f"chosen:{effect.value}"])
    return any(rule.component and (rule.subject, rule.value) == (effect.subject, effect.value) for _, rule in held)


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(part[:9]) for part in text.lstrip(">").split(".") if part.isdecimal())
