"""`forbid:use=lodash`: a technology, package or program."""

from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events.effects import (
    Effect,
)
from scorekeeper.events.rules import PackageRule, Rule, index_values
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Packages(TargetKind[PackageRule]):
    rule_type = PackageRule
    subjects = ("use",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        return super().parse(mode, subject, value and catalogue.usage(value), catalogue)

    def names(self, rule: PackageRule, effect: Effect) -> bool:
        return effect.subject == "use" and rule.value in index_values("use", effect.value)

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        """To run a program is to use it."""
        programs = (each.value.partition(" ")[0] for each in effects if each.subject == "run" and not each.detail)
        used = (Effect(subject="use", value=program) for program in dict.fromkeys(programs))
        return super().breaches([*effects, *used], in_force)

    def neighbour_keys(self, rule: PackageRule, catalogue: Catalogue) -> Iterable[str]:
        technology = catalogue.technologies.get(rule.value)
        families = technology.families if technology and rule.mode == "permit" else ()
        return [
            *super().neighbour_keys(rule, catalogue),
            f"chosen:{rule.value}",
            *(f"choose:{each}" for each in families),
        ]
