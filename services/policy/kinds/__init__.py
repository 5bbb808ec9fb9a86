"""What each kind of rule means. A new kind needs a class in `events/rules.py`, a module here, and a line below."""

from typing import Any

from scorekeeper.events.rules import BaseRule, Target
from scorekeeper.services.policy.kinds.acts import Acts
from scorekeeper.services.policy.kinds.base import Kind, TargetKind
from scorekeeper.services.policy.kinds.choices import Choices, Floors
from scorekeeper.services.policy.kinds.code import Code
from scorekeeper.services.policy.kinds.commands import Commands
from scorekeeper.services.policy.kinds.flags import Flags
from scorekeeper.services.policy.kinds.grants import Grants
from scorekeeper.services.policy.kinds.messages import Messages
from scorekeeper.services.policy.kinds.names import Names
from scorekeeper.services.policy.kinds.packages import Packages
from scorekeeper.services.policy.kinds.paths import Paths
from scorekeeper.services.policy.kinds.requirements import Requirements
from scorekeeper.services.policy.kinds.staging import Staging

TARGET_KINDS: tuple[TargetKind[Any], ...] = (
    Acts(),
    Paths(),
    Staging(),
    Packages(),
    Commands(),
    Flags(),
    Messages(),
    Code(),
    Names(),
)
KINDS: tuple[Kind[Any], ...] = (*TARGET_KINDS, Grants(), Choices(), Floors(), Requirements())
_BY_TYPE = {kind.rule_type: kind for kind in KINDS}
_TARGETS_BY_TYPE = {kind.rule_type: kind for kind in TARGET_KINDS}


def kind_of(rule: BaseRule) -> Kind[Any]:
    return _BY_TYPE[type(rule)]


def target_kind_of(rule: Target) -> TargetKind[Any]:
    return _TARGETS_BY_TYPE[type(rule)]
