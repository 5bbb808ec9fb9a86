"""`forbid:write=legacy/`: writing, creating, deleting or reading the files that a glob matches."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from scorekeeper.events.effects import (
    PATH_SUBJECTS,
    TREE,
    Effect,
)
from scorekeeper.events.rules import (
    PathRule,
    Rule,
    Target,
    index_values,
    make_rule,
)
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Paths(TargetKind[PathRule]):
    rule_type = PathRule
    subjects = tuple(sorted(PATH_SUBJECTS))

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        return make_rule(mode, subject, globs.normalise(value or "."))

    def names(self, rule: PathRule, effect: Effect) -> bool:
        if rule.mode == "permit":  # Permission to create or delete a file includes the write that this takes.
            return (
                effect.subject in PATH_SUBJECTS
                and (rule.subject != "read" or effect.subject == "read")
                and (effect.subject != "delete" or rule.subject in ("write", "delete"))
                and globs.matches(rule.value, effect.value)
            )
        holds_it = effect.detail == TREE and rule.value.casefold().startswith(_folder_of(effect))
        return rule.subject == effect.subject and (holds_it or globs.matches(rule.value, effect.value))

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        created = {each.value for each in effects if each.subject == "create"}
        for breach in super().breaches(effects, in_force):
            allows_new_files = isinstance(breach.rule, PathRule) and breach.rule.extent == "existing"
            if not (allows_new_files and breach.effect.value in created):
                yield breach

    def candidates(self, effect: Effect, keys: set[str], in_force: InForce) -> list[tuple[Any, Any]]:
        found = super().candidates(effect, keys, in_force)
        if effect.detail == TREE:
            found += in_force.rules_under(PathRule, f"forbid:{effect.subject}={_folder_of(effect)}")
        return found

    def neighbour_keys(self, rule: PathRule, catalogue: Catalogue) -> Iterable[str]:
        return [rule.key, *keys_near(rule.value)]

    def is_excepted_by(self, rule: PathRule, permit: Target, catalogue: Catalogue) -> bool:
        return (
            rule.mode == "forbid"
            and isinstance(permit, PathRule)
            and rule.subject in (permit.subject, "write")
            and (permit.subject != "read" or rule.subject == "read")
            and globs.within(permit.value, rule.value)
        )

    def is_lifted_by(self, rule: PathRule, permit: Target) -> bool:
        return rule.mode == "forbid" and rule.subject == permit.subject and globs.within(rule.value, permit.value)


def _folder_of(effect: Effect) -> str:
    """How every glob inside the effect's folder starts."""
    return "" if effect.value == "." else effect.value.casefold() + "/"


def keys_near(glob: str) -> list[str]:
    """The keys of every grant, and of the bans and permissions that may cover this glob."""
    values = list(index_values("write", glob.removeprefix("**/")))
    around = (
        f"{mode}:{subject}={value}" for mode in ("forbid", "permit") for subject in PATH_SUBJECTS for value in values
    )
    return ["only:write", "only:pooled", *around]
