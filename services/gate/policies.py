"""What the policies in force say about a call that is about to run."""

from dataclasses import dataclass, field

from scorekeeper.events.commitment import Actor
from scorekeeper.events.passes import Charge
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.projections.board import Board
from scorekeeper.projections.lineage import Lineage
from scorekeeper.projections.policies import in_force, inherited
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.operator_policy.budgets import Ledger
from scorekeeper.services.operator_policy.compiled import compiled
from scorekeeper.services.operator_policy.consent import unused_yes
from scorekeeper.services.operator_policy.history import History
from scorekeeper.services.operator_policy.judging import Attempt, Judge, Match, Mismatch


@dataclass
class PolicyCheck:
    refusals: list[Match] = field(default_factory=list)
    questions: list[Match] = field(default_factory=list)
    unconfirmed: list[Match] = field(default_factory=list)
    warnings: list[Match] = field(default_factory=list)
    charges: list[Charge] = field(default_factory=list)
    yes: str = ""
    needs_grant: bool = False
    """The call may not run unless the log grants it those. Without this, they are taken only to keep count."""


def check_policies(
    attempt: Attempt, actor: Actor, lineage: Lineage, board: Board, settings: Settings, mismatch: Mismatch | None
) -> PolicyCheck:
    check = PolicyCheck()
    versions = {each.policy.name: each for each in (*inherited(board, lineage.holders), *in_force(board))}
    if not (policies := [compiled(each, settings.catalogue) for each in versions.values()]):
        return check
    judge, ledger = Judge(attempt, History(board), mismatch), Ledger(board.neighbour(BUDGET_BOARD))
    stopped = {"deny": check.refusals, "ask": check.questions, "confirm": check.unconfirmed}
    for match in judge.matches(policies):
        stops = match.rule.enforced and settings.gate_mode == "block" and match.then != "warn"
        if match.charge:
            excess = ledger.excess(match.charge, attempt.time)
            check.charges.append(match.charge.model_copy(update={"checked": stops and not excess}))
            check.needs_grant |= stops
            if not excess:
                continue
            match = match._replace(detail=excess)
        if match.then == "confirm" and (yes := check.yes or unused_yes(board, actor, lineage.delegator)):
            check.yes, check.needs_grant = yes, check.needs_grant or stops
        else:
            (stopped[match.then] if stops else check.warnings).append(match)
    check.warnings += judge.in_part
    return check
