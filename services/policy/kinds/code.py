"""`forbid:construct=print`, `forbid:change=order_id`: what an edit adds to code, or renames in it."""

from scorekeeper.events.effects import CONSTRUCTS
from scorekeeper.events.rules import CodeRule, Rule
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode, one_of


class Code(TargetKind[CodeRule]):
    rule_type = CodeRule
    subjects = ("construct", "change")

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        return super().parse(
            mode, subject, one_of(value, CONSTRUCTS) if value and subject == "construct" else value, catalogue
        )
