"""`forbid:run=terraform apply`: a shell command."""

from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import CommandRule, Target
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.commands import is_instance
from scorekeeper.services.policy.kinds.base import TargetKind


class Commands(TargetKind[CommandRule]):
    rule_type = CommandRule
    subjects = ("run",)

    def names(self, rule: CommandRule, effect: Effect) -> bool:
        return effect.subject == "run" and is_instance(effect.value, rule.value)

    def is_excepted_by(self, rule: CommandRule, permit: Target, catalogue: Catalogue) -> bool:
        return rule.mode == "forbid" and isinstance(permit, CommandRule) and is_instance(permit.value, rule.value)
