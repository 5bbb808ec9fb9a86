"""Which commitments the effects of one action break."""

from collections.abc import Sequence

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.effects import PATH_SUBJECTS, Effect
from scorekeeper.events.rules import EVERYWHERE, Choice, PathRule, Target
from scorekeeper.services.policy.in_force import Breach, InForce, keys_for, rules_of
from scorekeeper.services.policy.instruction_syntax import covers
from scorekeeper.services.policy.kinds import KINDS, target_kind_of


def breaches(effects: Sequence[Effect], in_force: InForce) -> list[Breach]:
    """In the order of the effects. Those that a kind derives from them, such as a command's flags, come last."""
    found = (breach for kind in KINDS for breach in kind.breaches(effects, in_force) if _is_in_scope(breach))
    if not (standing := [each for each in found if not _is_excepted(each, in_force)]):
        return []
    order = {effect: index for index, effect in enumerate(dict.fromkeys(effects))}
    return sorted(standing, key=lambda each: order.get(each.effect, len(order)))


def _is_in_scope(breach: Breach) -> bool:
    """A file for some paths leaves the other files alone, unless its rule names them."""
    commitment, rule, effect = breach
    names_paths = isinstance(rule, PathRule) and not rule.value.startswith(EVERYWHERE)
    path = effect.value if effect.subject in PATH_SUBJECTS else effect.path
    return not commitment.paths or not path or names_paths or covers(commitment.paths, path)


def _is_excepted(breach: Breach, in_force: InForce) -> bool:
    commitment, rule, effect = breach
    if isinstance(rule, Choice):  # Permission to use a technology is an exception to the choice of its rival.
        effect = effect.model_copy(update={"subject": "use"})
    subjects = PATH_SUBJECTS if effect.subject in PATH_SUBJECTS else [effect.subject]
    keys = [key for subject in subjects for key in keys_for("permit", subject, effect.value)]
    return any(
        permit.mode == "permit"
        and target_kind_of(permit).covers(permit, effect)
        and (holder is commitment or commitment.id in holder.excepts or _is_blanket(holder, commitment))
        for holder, permit in [*rules_of(Target, [commitment]), *in_force.rules(Target, keys)]
    )


def _is_blanket(permission: Commitment, broken: Commitment) -> bool:
    """A pinned permission names no commitment, and so is an exception to all. Only a locked one is to a lock."""
    if broken.entitlement.source == "operator" and permission.entitlement.source != "operator":
        return False
    return not permission.excepts and all(rule.mode == "permit" for rule in permission.rules)
