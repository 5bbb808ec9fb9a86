"""`forbid:push`, `forbid:push=main`: an act, perhaps on one branch or by one command."""

from collections.abc import Iterable, Sequence

from scorekeeper.events.effects import (
    Act,
    Effect,
)
from scorekeeper.events.rules import ActRule, Rule, Target
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.commands import is_instance
from scorekeeper.services.policy.kinds.base import TargetKind

_DEFAULT_BRANCHES = frozenset({"main", "master"})
_NAMES_A_COMMAND = frozenset(
    {Act.DESTROY, Act.RESET_DATABASE, Act.DEPLOY, Act.PUBLISH, Act.MIGRATE, Act.INSTALL_GLOBALLY}
)
_ACTS_WITHIN = {
    Act.FORCE_PUSH: (Act.PUSH, Act.DESTROY),
    Act.AMEND: (Act.COMMIT,),
    Act.RESET_DATABASE: (Act.DESTROY, Act.MIGRATE, Act.CHANGE_SCHEMA, Act.WRITE_DATABASE),
    Act.CHANGE_SCHEMA: (Act.WRITE_DATABASE,),
    Act.OPEN_PULL_REQUEST: (Act.PUSH,),
}
_COMMAND_WITHIN = {(Act.FORCE_PUSH, Act.DESTROY): "git push"}


class Acts(TargetKind[ActRule]):
    rule_type = ActRule
    subjects = ("act",)

    def tag(self, rule: ActRule) -> str:
        return f"{rule.mode}:{rule.value}={rule.on}" if rule.on else f"{rule.mode}:{rule.value}"

    def names(self, rule: ActRule, effect: Effect) -> bool:
        return super().names(rule, effect) and _is_on(rule, effect.detail)

    def neighbour_keys(self, rule: ActRule, catalogue: Catalogue) -> Iterable[str]:
        return [*super().neighbour_keys(rule, catalogue), f"require:act={rule.value}"]

    def is_excepted_by(self, rule: ActRule, permit: Target, catalogue: Catalogue) -> bool:
        """ "Push it" is no permission to push to a protected branch."""
        return (
            super().is_excepted_by(rule, permit, catalogue) and isinstance(permit, ActRule) and _is_on(rule, permit.on)
        )

    def is_lifted_by(self, rule: ActRule, permit: Target) -> bool:
        return super().is_lifted_by(rule, permit) and isinstance(permit, ActRule) and permit.on in ("", rule.on)


def with_acts_within(permits: Sequence[Rule]) -> tuple[Rule, ...]:
    """Permission to force-push includes permission to push."""
    within = (
        rule.but(value=act, on=_COMMAND_WITHIN.get((rule.value, act), rule.on))
        for rule in permits
        if isinstance(rule, ActRule)
        for act in _ACTS_WITHIN.get(rule.value, ())
    )
    return tuple(dict.fromkeys((*permits, *within)))


def _is_on(rule: ActRule, target: str) -> bool:
    if not (rule.on and target):
        return not rule.on
    if rule.value in _NAMES_A_COMMAND:
        return is_instance(target, rule.on)
    return {rule.on, target} <= _DEFAULT_BRANCHES or globs.matches(rule.on, target)
