"""`forbid:message=co-authored-by`, `forbid:message=unconventional`: what a commit's message may not be."""

from scorekeeper.events.effects import MESSAGE_TRAITS
from scorekeeper.events.rules import MessageRule, Rule
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode, one_of


class Messages(TargetKind[MessageRule]):
    rule_type = MessageRule
    subjects = ("message",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        return super().parse(mode, subject, one_of(value, MESSAGE_TRAITS), catalogue)
