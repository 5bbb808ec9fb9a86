"""How two rules stand to each other, and where to look for the rules that a new one may touch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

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


def clashing(new_rules: Sequence[Rule], old_rules: Iterable[Rule], catalogue: Catalogue) -> set[Rule]:
    """The old rules that clash with a new one. Only two choices can clash without having the same value."""
    by_value: dict[str, list[Rule]] = defaultdict(list)
    for new in new_rules:
        by_value[new.value].append(new)
    choices = [new for new in new_rules if new.mode == "choose"]
    return {old for old in old_rules if any(clash(new, old, catalogue) for new in (*by_value[old.value], *choices))}


def excepts(permit: Rule, rule: Rule, catalogue: Catalogue) -> bool:
    return isinstance(permit, Target) and kind_of(rule).is_excepted_by(rule, permit, catalogue)


def lifts(permit: Rule, rule: Rule) -> bool:
    return isinstance(permit, Target) and kind_of(rule).is_lifted_by(rule, permit)
