"""`forbid:stage=.env`: files that may be changed, but must stay out of commits."""

from collections.abc import Iterable

from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import Rule, StagingRule, Target
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import keys_for
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Staging(TargetKind[StagingRule]):
    rule_type = StagingRule
    subjects = ("stage",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        return super().parse(mode, subject, value and globs.normalise(value), catalogue)

    def names(self, rule: StagingRule, effect: Effect) -> bool:
        return effect.subject == "stage" and globs.matches(rule.value, effect.value)

    def neighbour_keys(self, rule: StagingRule, catalogue: Catalogue) -> Iterable[str]:
        return [*super().neighbour_keys(rule, catalogue), *keys_for("forbid", "stage", rule.value.removeprefix("**/"))]

    def is_excepted_by(self, rule: StagingRule, permit: Target, catalogue: Catalogue) -> bool:
        return rule.mode == "forbid" and isinstance(permit, StagingRule) and globs.within(permit.value, rule.value)
