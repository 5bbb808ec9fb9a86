"""`path:app/**`: write nowhere else.

Each commitment's grant must hold the path, so that a delegate's paths can only narrow. The human's board-wide grants
are the exception: they add up, and are indexed together as `only:pooled`.
"""

from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.effects import (
    FOLDER,
    INCIDENTAL,
    Effect,
)
from scorekeeper.events.rules import (
    EVERYWHERE,
    Grant,
    PathRule,
    Target,
)
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce, keys_for, rules_of
from scorekeeper.services.policy.kinds.base import Kind
from scorekeeper.services.policy.kinds.paths import keys_near

_POOLED_GRANTS_CITED = 3


class Grants(Kind[Grant]):
    rule_type = Grant

    def tag(self, rule: Grant) -> str:
        return f"path:{rule.value}"

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        writes = [
            each
            for each in effects
            if each.subject == "write" and each.detail != INCIDENTAL and not each.value.startswith("/")
        ]
        if not writes:
            return
        separate = in_force.commitments(["only:write"])
        pooled = in_force.commitments(["only:pooled"], limit=_POOLED_GRANTS_CITED)
        for effect in writes:
            outside_pool = pooled and not _holds(_pooled_near(effect, in_force), effect)
            for commitment in [*separate, *pooled] if outside_pool else separate:
                if not _holds(grants := rules_of(Grant, [commitment]), effect):
                    yield Breach(*grants[0], effect)

    def neighbour_keys(self, rule: Grant, catalogue: Catalogue) -> Iterable[str]:
        return [rule.key, *keys_near(rule.value)]

    def is_excepted_by(self, rule: Grant, permit: Target, catalogue: Catalogue) -> bool:
        if not isinstance(permit, PathRule) or permit.subject == "read":
            return False
        return permit.extent == "anywhere" or (
            permit.value != EVERYWHERE and not globs.within(permit.value, rule.value)
        )

    def is_lifted_by(self, rule: Grant, permit: Target) -> bool:
        return isinstance(permit, PathRule) and permit.extent == "anywhere"


def _pooled_near(effect: Effect, in_force: InForce) -> list[tuple[Commitment, Grant]]:
    near = in_force.rules(Grant, keys_for("only", "write", effect.value))
    for prefix in _leading_into(effect):
        near += in_force.rules_under(Grant, f"only:write={prefix}")
    return near


def _holds(grants: Iterable[tuple[Commitment, Grant]], effect: Effect) -> bool:
    inside = _leading_into(effect)
    return any(
        globs.matches(rule.value, effect.value) or rule.value.casefold().startswith(inside) for _, rule in grants
    )


def _leading_into(effect: Effect) -> tuple[str, ...]:
    """For a write somewhere in a folder: how a glob starts if it may name files there."""
    return (effect.value.casefold() + "/", EVERYWHERE) if effect.detail == FOLDER else ()
