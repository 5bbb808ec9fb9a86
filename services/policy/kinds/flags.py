"""`forbid:flag=--no-cache`: a flag, whichever command it is given to."""

from collections.abc import Iterator, Sequence

from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import FlagRule, Rule
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Flags(TargetKind[FlagRule]):
    rule_type = FlagRule
    subjects = ("flag",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        if not value.startswith("--") or " " in value:
            raise ValueError(f"name one long flag, as in {mode}:flag=--no-cache; for a short one use {mode}:run=")
        return super().parse(mode, subject, value.partition("=")[0], catalogue)

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        words = (word for each in effects if each.subject == "run" for word in each.value.split())
        flags = dict.fromkeys(word.partition("=")[0] for word in words if word.startswith("--"))
        return super().breaches([Effect(subject="flag", value=flag) for flag in flags], in_force)
