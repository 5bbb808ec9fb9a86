"""A version of a policy, made ready to judge by. Each part is prepared at its first use, and then kept."""

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.policies import PolicyRule, PolicyVersion
from scorekeeper.projections.policies import commitment_of
from scorekeeper.services.operator_policy.conditions import Program
from scorekeeper.services.operator_policy.history import Recall, recall_of
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import ListIndex
from scorekeeper.services.policy.scope import parse_scope

_MAX_KEPT = 1024
_GROUP_RULES = 20
"""So many of the longest conditions still fit in one expression."""

program = lru_cache(maxsize=16_384)(Program)


class CompiledRule:
    def __init__(self, version: PolicyVersion, rule: PolicyRule) -> None:
        self.version, self.source, self.enforced = version, rule, version.policy.mode == "enforce"
        budget = (rule.budget.amount, rule.budget.by) if rule.budget else ()
        self.recall = recall_of(filter(None, (rule.when, *budget)))

    @cached_property
    def commitment(self) -> Commitment:
        return commitment_of(self.version, self.source)


class RuleGroup(NamedTuple):
    """Rules that read the same earlier calls."""

    rules: list[CompiledRule]
    any_condition: str | None
    """If it is false, so is each rule's `when`. Most calls meet no rule, and one evaluation is cheaper than many."""


def _any_of(rules: Iterable[CompiledRule]) -> str:
    return " || ".join(f"({each.source.when}\n)" for each in rules)  # A condition may end in a comment.


class CompiledPolicy:
    def __init__(self, version: PolicyVersion, catalogue: Catalogue) -> None:
        self.version, self.catalogue = version, catalogue
        self._rules = [CompiledRule(version, each) for each in version.policy.rules]
        self.recalls = {each.recall for each in self._rules}
        self.rules_about = lru_cache(maxsize=_MAX_KEPT)(self._rules_about)

    def _rules_about(self, tool: str) -> list[RuleGroup]:
        groups: dict[tuple[Recall, bool], list[CompiledRule]] = {}
        for rule in (each for each in self._rules if each.source.is_about(tool)):
            groups.setdefault((rule.recall, bool(rule.source.when and not rule.source.scope)), []).append(rule)
        return [
            RuleGroup(part := rules[start : start + _GROUP_RULES], _any_of(part) if is_plain and part[1:] else None)
            for (_, is_plain), rules in groups.items()
            for start in range(0, len(rules), _GROUP_RULES)
        ]

    @cached_property
    def scopes(self) -> ListIndex:
        """This policy's scope tags alone, so that no permission on a board is an exception to them."""
        return ListIndex(
            each.commitment.model_copy(update={"rules": parse_scope(each.source.scope, self.catalogue)})
            for each in self._rules
            if each.source.scope
        )


_kept: dict[str, CompiledPolicy] = {}


def compiled(version: PolicyVersion, catalogue: Catalogue) -> CompiledPolicy:
    """Not an `lru_cache`, which would hash every rule at every call."""
    found = _kept.get(version.receipt_id)
    if found is None or (found.version, found.catalogue) != (version, catalogue):
        if len(_kept) >= _MAX_KEPT:
            _kept.clear()
        found = _kept[version.receipt_id] = CompiledPolicy(version, catalogue)
    return found
