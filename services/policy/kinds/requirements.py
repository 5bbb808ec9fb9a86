"""`require:test@commit`, `require:make lint@finish`: before an act, a check must have run since the last edit."""

import re
from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events.effects import (
    FOLDER,
    INCIDENTAL,
    Check,
    Effect,
)
from scorekeeper.events.rules import (
    ActRule,
    Requirement,
    Target,
)
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.commands import is_instance
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.base import Kind

_MAX_CHECKS_REMEMBERED = 24
_ORDINARY_COMMANDS = frozenset("cd ls cat echo git grep rg find head tail wc sed pwd sort mkdir true tee".split())
_INTERPRETER = re.compile(r"^(?:(?:ba|z)?sh|python3?|node) (?=[^- ])")
_TAKE_SEVERAL_TARGETS = frozenset("make just task rake mvn mvnw gradle gradlew".split())
_PROSE = (".md", ".rst", ".txt")


class Requirements(Kind[Requirement]):
    rule_type = Requirement

    def tag(self, rule: Requirement) -> str:
        return f"require:{rule.check}@{rule.value}"

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        if in_force.checks is None:
            return
        checks = tuple(in_force.checks)
        for effect in effects:
            if effect.subject == "act":
                for commitment, rule in in_force.rules(Requirement, [f"require:act={effect.value}"]):
                    if rule.value == effect.value and not has_run(rule.check, checks):
                        yield Breach(commitment, rule, effect)
            checks = checks_after(checks, [effect])

    def neighbour_keys(self, rule: Requirement, catalogue: Catalogue) -> Iterable[str]:
        return [rule.key, f"forbid:act={rule.value}", f"permit:act={rule.value}"]

    def is_excepted_by(self, rule: Requirement, permit: Target, catalogue: Catalogue) -> bool:
        return isinstance(permit, ActRule) and permit.value == rule.value


def checks_after(checks: tuple[str, ...], effects: Iterable[Effect]) -> tuple[str, ...]:
    """An edit to the project's code makes earlier checks stale."""
    for effect in effects:
        if effect.subject == "write" and effect.detail not in (INCIDENTAL, FOLDER):
            checks = checks if effect.value.startswith("/") or effect.value.endswith(_PROSE) else ()
        elif effect.subject == "check" or (effect.subject == "run" and is_remembered(effect.value)):
            entry = effect.value[:100] if effect.subject == "run" else f"check:{effect.value}"
            checks = checks if entry in checks else (*checks, entry)[-_MAX_CHECKS_REMEMBERED:]
    return checks


def has_run(needed: str, checks: Sequence[str]) -> bool:
    if needed == Check.ANY:
        return any(each.startswith("check:") for each in checks)
    if needed in tuple(Check):
        return f"check:{needed}" in checks or f"check:{Check.ANY}" in checks
    commands = (each for command in needed.split("&&") for each in _by_target(command.strip()))
    ran = [each for check in checks for each in _by_target(check)]
    return all(any(_meets(each, command) for each in ran) for command in commands if is_remembered(command))


def _by_target(command: str) -> list[str]:
    """`make fmt vet` is `make fmt` and `make vet`."""
    program, *targets = command.split() or [""]
    if program.rpartition("/")[2] not in _TAKE_SEVERAL_TARGETS or not targets:
        return [command]
    return [f"{program} {target}" for target in targets]


def is_remembered(command: str) -> bool:
    """Whether a run of it is kept. A command that is not can never be seen to have run, so it is never required."""
    return command.partition(" ")[0] not in _ORDINARY_COMMANDS


def _meets(ran: str, needed: str) -> bool:
    """A script is the same check whether it is run by itself or given to its interpreter."""
    return is_instance(_INTERPRETER.sub("", ran), _INTERPRETER.sub("", needed))
