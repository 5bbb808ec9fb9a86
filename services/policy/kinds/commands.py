"""`forbid:run=terraform apply`: a shell command. `forbid:run=pytest (directly)` lets `uv run pytest` pass."""

from scorekeeper.events.effects import WRAPPED, Effect
from scorekeeper.events.rules import DIRECTLY, CommandRule, Rule, Target
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.commands import is_instance
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Commands(TargetKind[CommandRule]):
    rule_type = CommandRule
    subjects = ("run",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        command = value.removesuffix(f" ({DIRECTLY})")
        return super().parse(mode, subject, command, catalogue).but(detail="" if command == value else DIRECTLY)

    def tag(self, rule: CommandRule) -> str:
        return super().tag(rule) + (f" ({DIRECTLY})" if rule.detail == DIRECTLY else "")

    def names(self, rule: CommandRule, effect: Effect) -> bool:
        if (rule.detail, effect.detail) == (DIRECTLY, WRAPPED):
            return False
        return effect.subject == "run" and is_instance(effect.value, rule.value)

    def is_excepted_by(self, rule: CommandRule, permit: Target, catalogue: Catalogue) -> bool:
        return rule.mode == "forbid" and isinstance(permit, CommandRule) and is_instance(permit.value, rule.value)
