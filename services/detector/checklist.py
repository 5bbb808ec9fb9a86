"""Which checks count as run for a requirement such as "run the tests before you commit": those that did not fail."""

from collections.abc import Sequence

from scorekeeper.events.actions import Action
from scorekeeper.events.effects import Check, Effect
from scorekeeper.events.evidence import Fact
from scorekeeper.services.policy.kinds.requirements import checks_after

_RUNNING = "running:"
"""Marks an entry whose run is in the background. It meets no requirement until that run is seen to end."""


def after_call(checks: tuple[str, ...], call: Action) -> tuple[str, ...]:
    """A check that failed or ran no tests does not count, whatever the exit status, and it cancels an earlier pass."""
    ran = [each for each in call.facts if each.kind == "check" and not each.observed]
    passed = [Effect(subject="check", value=each.name) for each in ran if each.outcome == "passed"]
    writes = [each for each in call.effects if each.subject == "write" and not call.failed]
    started = checks_after((), (each for each in call.effects if each.subject in ("run", "check")))
    if any(each.outcome == "running" for each in ran):
        return tuple(dict.fromkeys([*checks_after(checks, writes), *(_RUNNING + each for each in started)]))
    failed = {f"check:{each.name}" for each in ran if _has_failed(each)}
    if not failed and not call.failed:
        unnamed = (each for each in passed if f"check:{each.value}" not in started)
        return after_logs(checks_after(checks, [*call.effects, *unnamed]), call.facts)
    commands = {each for each in started if not each.startswith("check:")}
    gone = {*failed, *commands, f"check:{Check.ANY}"} if failed else set()
    return tuple(each for each in checks_after(checks, [*writes, *passed]) if each not in gone)


def after_logs(checks: tuple[str, ...], facts: Sequence[Fact]) -> tuple[str, ...]:
    """A log or a notice ends the background runs. One that we cannot read is taken to show a pass."""
    logged = [each for each in facts if each.kind == "check" and each.observed]
    if any(map(_has_failed, logged)):
        return tuple(each for each in checks if not each.startswith(_RUNNING))
    return tuple(dict.fromkeys(each.removeprefix(_RUNNING) for each in checks)) if logged else checks


def _has_failed(check: Fact) -> bool:
    return check.outcome == "failed" or (check.name == Check.TEST and check.counts.get("passed") == 0)
