"""How much of each budget is used."""

from collections.abc import Iterator
from typing import Any

from scorekeeper.events.passes import UNIT
from scorekeeper.events.policies import PERIODS, POLICY_BOARD
from scorekeeper.events.times import later_by
from scorekeeper.projections.read_models import ReadModels


def budgets(views: ReadModels, now: str) -> Iterator[dict[str, Any]]:
    """A budget with `by` has a count for each value, and `used` is of the fullest."""
    applied = views.board(POLICY_BOARD)
    origins = [(each.id, each.policy.name, each.policy.rule) for each in applied.commitments() if each.policy]
    for policy in (each.policy for each in applied.policies()):
        for rule in policy.rules:
            if budget := rule.budget:
                versions = (each[0] for each in origins if each[1:] == (policy.name, rule.id))
                period = (later_by(now, -PERIODS[budget.per]), now) if budget.per else None
                named = {"policy": policy.name, "rule": rule.id, "claim": rule.claim}
                used = views.tallies.fullest_count(versions, period) / UNIT
                yield named | budget.model_dump(include={"limit", "per", "by"}) | {"used": used}
