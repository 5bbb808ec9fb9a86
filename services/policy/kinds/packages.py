"""`forbid:use=lodash`: a technology, package, program or tool."""

from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events.effects import (
    Effect,
)
from scorekeeper.events.rules import PackageRule, Rule, index_values
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.catalogue.tools import BUILT_IN, names_in_rules
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Packages(TargetKind[PackageRule]):
    rule_type = PackageRule
    subjects = ("use",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        name = value if value in BUILT_IN else value and catalogue.usage(value.removesuffix("__*"))
        return super().parse(mode, subject, name, catalogue)

    def names(self, rule: PackageRule, effect: Effect) -> bool:
        return effect.subject == "use" and rule.value in index_values("use", effect.value)

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        """To run a program or call a tool is to use it."""
        programs = (each.value.partition(" ")[0] for each in effects if each.subject == "run" and not each.detail)
        used = (Effect(subject="use", value=program) for program in dict.fromkeys(programs))
        tools = (each.value for each in effects if each.subject == "tool")
        called = (Effect(subject="use", value=name, detail=tool) for tool in tools for name in names_in_rules(tool))
        return super().breaches([*effects, *used, *called], in_force)

    def neighbour_keys(self, rule: PackageRule, catalogue: Catalogue) -> Iterable[str]:
        technology = catalogue.technologies.get(rule.value)
        families = technology.families if technology and rule.mode == "permit" else ()
        return [
            *super().neighbour_keys(rule, catalogue),
            f"chosen:{rule.value}",
            *(f"choose:{each}" for each in families),
        ]
