"""How two rules stand to each other, and where to look for the rules that a new one may touch."""

from collections.abc import Iterable

from scorekeeper.events.rules import Choice, PackageRule, Rule, Target
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.kinds import kind_of
from scorekeeper.services.policy.kinds.choices import are_rivals


def neighbour_keys(rules: Iterable[Rule], catalogue: Catalogue) -> list[str]:
    return sorted({key for rule in rules for key in kind_of(rule).neighbour_keys(rule, catalogue)})


def same_place(a: Rule, b: Rule) -> bool:
    return (a.environment, a.component) == (b.environment, b.component)


def clash(new: Rule, old: Rule, catalogue: Catalogue) -> bool:
    """Whether both cannot stand."""
    if "choose" not in (new.mode, old.mode):
        return (new.mode, old.mode) == ("forbid", "permit") and (new.subject, new.value) == (old.subject, old.value)
    match new, old:
        case PackageRule(mode="forbid"), Choice():
            return new.value == old.value and (same_place(new, old) or not (new.environment or new.component))
        case Choice(), PackageRule(mode="forbid"):
            return new.value == old.value and same_place(new, old)
    # "Switch to MySQL" is about production too, if that is all that was ever chosen for.
    in_production = new.component == old.component and {new.environment, old.environment} == {"", "production"}
    return (same_place(new, old) or in_production) and are_rivals(new, old, catalogue)


def excepts(permit: Rule, rule: Rule, catalogue: Catalogue) -> bool:
    return isinstance(permit, Target) and kind_of(rule).is_excepted_by(rule, permit, catalogue)


def lifts(permit: Rule, rule: Rule) -> bool:
    return isinstance(permit, Target) and kind_of(rule).is_lifted_by(rule, permit)
