"""Commands as people quote them, analysed just as the gate will analyse the real ones."""

import re

from scorekeeper.events.effects import Act, Effect
from scorekeeper.events.rules import Rule, make_rule
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget, Place, analyse
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.commands import is_instance

_NARROWEST_FIRST = (Act.FORCE_PUSH, Act.AMEND, Act.BYPASS_HOOKS, Act.STAGE_ALL)
_PLACEHOLDER = re.compile(r" (?:<[^<>]*+>\S*+|\[[^\[\]]*+\]|\.\.\.|…|\*)(?= |$)")


def steps_for_command(command: str) -> int:
    """Enough for a command that a person would quote."""
    return 500 + 50 * len(command)


def effects_of(command: str, root: str, catalogue: Catalogue) -> list[Effect]:
    call = ToolCall(name="Bash", input={"command": command})
    effects = analyse(call, Place(root, root), catalogue, Budget(steps_for_command(command)))
    return [each for each in effects if each.subject != "tool"]


def rules_for_command(command: str, root: str, catalogue: Catalogue, *, loose: bool) -> list[Rule]:
    """An order allows all that the command does. A ban covers that command, and only if the gate would see it."""
    command = _PLACEHOLDER.sub("", command)
    effects = effects_of(command, root, catalogue) or effects_of(f"{command} operand", root, catalogue)
    acts = [make_rule("forbid", "act", each.value, each.detail) for each in effects if each.subject == "act"]
    if loose:
        return [*(make_rule("forbid", e.subject, e.value) for e in effects if e.subject in ("run", "delete")), *acts]
    if command.startswith(("git ", "gh ")) and "&&" not in command:
        narrowest = [rule for act in _NARROWEST_FIRST for rule in acts if rule.value == act]
        if narrowest or (acts and len(command.split()) == 2):
            return (narrowest or acts)[:1]
    is_seen = any(each.subject == "run" and is_instance(each.value, command) for each in effects)
    return [make_rule("forbid", "run", command)] if is_seen else []
