"""The gate's answer, in words that tell an agent what binds it and what to do next."""

from collections.abc import Sequence
from typing import Literal

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Effect
from scorekeeper.events.model import Frozen
from scorekeeper.events.rules import Requirement
from scorekeeper.events.turn import GateRequest
from scorekeeper.projections.board import Board
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.projections.scoreboard import backing
from scorekeeper.projections.text import counted, one_line
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.settings import GateMode, Settings
from scorekeeper.services.gate.guard import tampering
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.wording import describe

_MAX_QUOTED = 3
_WAY_FORWARD = (
    "Work within that rule, or stop and ask the human whether to change it. "
    "Only the human can lift it: a retry or another route will be denied too."
)


class Answer(Frozen):
    decision: Literal["allow", "warn", "deny"]
    reason: str = ""
    commitment_ids: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    """Those that broke a rule."""


def judge_call(request: GateRequest, board: Board, settings: Settings) -> Answer:
    if (mode := settings.gate_mode) == "off":
        return Answer(decision="allow", reason="The gate is off.")
    place, catalogue = Place.here(request.cwd, request.root or project_root(request.cwd)), settings.catalogue
    effects = analyse(request.tool, place, catalogue)
    if forbidden := tampering(effects, place, settings.home):
        reason = (
            f"This call {describe(forbidden[0], catalogue)}. Only the human may change the board, "
            "its files or its hooks. Tell the human what you need."
        )
        return Answer(decision="deny" if mode == "block" else "warn", reason=reason, effects=tuple(forbidden))
    actor = Actor(request.agent, request.session)
    holders = lineage_of(board, actor, request.parent, request.link).holders
    breaches = judge.breaches(effects, InForce(board, holders, catalogue, board.memory(actor).checks))
    enforced = [each for each in breaches if each.rule.mode != "only" or settings.enforces_grants]
    return judge_effects(enforced, effects, catalogue, mode)


def as_behind(answer: Answer, cause: str, settings: Settings) -> Answer:
    """The answer from a board that may lack its latest rules. What it is known to forbid is still denied."""
    if answer.decision != "allow":
        return answer
    reason = f"The board is behind, so this call was checked only against the rules known so far: {cause}."
    if settings.denies_when_behind and settings.gate_mode == "block":
        return Answer(decision="deny", reason=f"{reason} Calls are denied until it catches up; try again shortly.")
    return Answer(decision="warn", reason=reason)


def judge_effects(
    breaches: Sequence[Breach], effects: Sequence[Effect], catalogue: Catalogue, mode: GateMode
) -> Answer:
    if not breaches:
        unknown = next((effect.value for effect in effects if effect.subject == "unknown"), None)
        return Answer(
            decision="allow",
            reason=f"Allowed, though part of it could not be analysed: {one_line(unknown)}." if unknown else "",
        )
    first = {breach.commitment.id: breach for breach in reversed(breaches)}
    lines = [_explain(breach, catalogue) for breach in reversed(first.values())][:_MAX_QUOTED]
    if len(first) > _MAX_QUOTED:
        lines.append(f"It breaks {counted(len(first) - _MAX_QUOTED, 'more commitment')}.")
    only_checks = all(breach.rule.mode == "require" for breach in breaches)
    return Answer(
        decision="deny" if mode == "block" else "warn",
        reason="\n".join([*lines, "Run that check first, and then try again." if only_checks else _WAY_FORWARD]),
        commitment_ids=tuple(reversed(first)),
        effects=tuple(dict.fromkeys(breach.effect for breach in breaches)),
    )


def _explain(breach: Breach, catalogue: Catalogue) -> str:
    commitment, rule, effect = breach
    unchecked = f" with no {one_line(rule.check)} run since the last edit" if isinstance(rule, Requirement) else ""
    when = f"{commitment.time[:10]} {commitment.time[11:16]} UTC"
    return (
        f"This call {describe(effect, catalogue)}{unchecked}, which breaks {commitment.id}: "
        f'"{one_line(commitment.claim, 300)}" ({one_line(backing(commitment), 80)}, {when}).'
    )
