"""Which of the policies' rules one call meets, and what it takes from their budgets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from scorekeeper.events import ids
from scorekeeper.events.effects import Act, Effect
from scorekeeper.events.json_values import dumped
from scorekeeper.events.passes import UNIT, Charge
from scorekeeper.events.policies import MAX_AMOUNT, PERIODS, Budget, Then
from scorekeeper.events.times import as_datetime
from scorekeeper.services.actions import CUT_MARK
from scorekeeper.services.operator_policy.compiled import CompiledPolicy, CompiledRule, RuleGroup, program
from scorekeeper.services.operator_policy.conditions import CannotEvaluate, bound
from scorekeeper.services.operator_policy.history import NOTHING, History, Recall, parsed
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.in_force import InForce
from scorekeeper.services.policy.wording import describe

_HISTORY_CUT = "was checked against only the latest earlier calls, as there are too many"
_ARGUMENTS_CUT = "was checked without the middle of a text that is too long"


Mismatch = Callable[[str], str]
"""For a CEL expression: why it cannot be compared with the call as that was redacted, or else nothing."""


class Attempt(NamedTuple):
    """A call that is about to run, or that was recorded."""

    board: str
    agent: str
    tool: str
    arguments: dict[str, Any]
    effects: Sequence[Effect]
    time: str
    checks: Sequence[str]
    """Those that have run since the last edit."""


class Match(NamedTuple):
    """A rule that is about this call."""

    rule: CompiledRule
    then: Then
    detail: str = ""
    """Words that follow "the call", where the rule's claim does not say it all."""
    charge: Charge | None = None
    """If it is set, the rule is broken only if that does not fit."""
    is_unsure: bool = False
    """The rule could not be evaluated, or not on all that it reads."""


class Judge:
    def __init__(self, attempt: Attempt, history: History, mismatch: Mismatch | None = None) -> None:
        self._attempt, self._history, self._mismatch = attempt, history, mismatch
        self._bound: dict[Recall, Any] = {}
        self.in_part: list[Match] = []
        """Warnings for the rules that let the call go, but saw only a part of something that is past the limits."""
        self._cut: set[Recall] = set()

    def matches(self, policies: Sequence[CompiledPolicy]) -> Iterator[Match]:
        # To end a turn is no call, though the gate is asked about it as one.
        if any(each.subject == "act" and each.value == Act.FINISH for each in self._attempt.effects):
            return
        for policy in policies:
            groups = policy.rules_about(self._attempt.tool)
            rules = [rule for group in groups if not self._meets_none(group) for rule in group.rules]
            broken = self._broken_scopes(policy) if any(each.source.scope for each in rules) else {}
            for rule in rules:
                if rule.source.scope and rule.commitment.id not in broken:
                    continue
                if match := self._match(rule, broken[rule.commitment.id] if rule.source.scope else ""):
                    yield match
                elif rule.recall in self._cut:
                    self.in_part.append(Match(rule, "warn", _HISTORY_CUT, is_unsure=True))
                elif self._has_cut_text and "args" in (rule.source.when or ""):
                    self.in_part.append(Match(rule, "warn", _ARGUMENTS_CUT, is_unsure=True))

    def _meets_none(self, group: RuleGroup) -> bool:
        first = group.rules[0]
        with suppress(CannotEvaluate):
            if group.any_condition and self._value(group.any_condition, first) is False:
                return not (first.recall in self._cut or self._has_cut_text)
        return False

    def _broken_scopes(self, policy: CompiledPolicy) -> dict[str, str]:
        found = judge.breaches(
            self._attempt.effects, InForce(policy.scopes, (), policy.catalogue, self._attempt.checks)
        )
        return {each.commitment.id: describe(each.effect, policy.catalogue) for each in reversed(found)}

    def _match(self, rule: CompiledRule, detail: str) -> Match | None:
        source = rule.source
        try:
            holds = source.when is None or self._value(source.when, rule)
            if not isinstance(holds, bool):
                raise CannotEvaluate("the condition gives neither true nor false")
            if not holds:
                return None
            return Match(rule, source.then, detail, self._charge(source.budget, rule) if source.budget else None)
        except CannotEvaluate as error:
            # A person can judge what the rule could not. Neither a yes nor a warning would stop the call.
            then: Then = "ask" if source.then == "ask" else "deny"
            return Match(rule, then, f"cannot be checked, because {error}", is_unsure=True)

    def _charge(self, budget: Budget, rule: CompiledRule) -> Charge:
        amount = self._value(budget.amount, rule)
        if type(amount) not in (int, float) or not 0 <= amount <= MAX_AMOUNT:
            raise CannotEvaluate(f"its amount is {dumped(amount)[:60]}, and must be a number from 0 to {MAX_AMOUNT:,}")
        return Charge(
            commitment_id=rule.commitment.id,
            count=ids.derive(rule.version.policy.name, rule.source.id, self._owner(budget, rule), length=24),
            amount=str(max(round(amount * UNIT), int(amount > 0))),
            limit=str(round(budget.limit * UNIT)),
            seconds=PERIODS[budget.per] if budget.per else 0,
        )

    def _owner(self, budget: Budget, rule: CompiledRule) -> str:
        """Customer 7 and customer "7" have one count."""
        value = self._value(budget.by, rule) if budget.by else ""
        return value if isinstance(value, str) else dumped(value)

    def _value(self, source: str, rule: CompiledRule) -> Any:
        if self._mismatch and (cause := self._mismatch(source)):
            raise CannotEvaluate(cause)
        if (variables := self._bound.get(rule.recall)) is None:
            calls, are_all = ([], True) if rule.recall == NOTHING else self._history.calls(rule.recall)
            variables = self._bound[rule.recall] = bound({**self._variables, "calls": calls})
            if not are_all:
                self._cut.add(rule.recall)
        return program(source).evaluate(variables)

    @cached_property
    def _has_cut_text(self) -> bool:
        return dumped(CUT_MARK).strip('"') in dumped(self._attempt.arguments)

    @cached_property
    def _variables(self) -> dict[str, Any]:
        call = self._attempt
        named = {"tool": call.tool, "agent": call.agent, "board": call.board}
        return {**named, "args": parsed(dumped(call.arguments)), "now": as_datetime(call.time)}
