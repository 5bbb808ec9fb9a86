"""The gate's answer to one call, from a board as it stands."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import Field

from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Act, Effect
from scorekeeper.events.model import Frozen
from scorekeeper.events.turn import GateRequest
from scorekeeper.projections.board import Board
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.projections.text import one_line
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.evidence.facts.changes import CODE
from scorekeeper.services.evidence.record import Record
from scorekeeper.services.gate import reasons
from scorekeeper.services.gate.asking import approval_for
from scorekeeper.services.gate.collisions import find_collision
from scorekeeper.services.gate.guard import tampering
from scorekeeper.services.gate.writing_tools import read_only_breaches
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.in_force import Breach, InForce


class Answer(Frozen):
    decision: Literal["allow", "warn", "deny"]
    reason: str = ""
    commitment_ids: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    """The effects that broke a rule."""
    approval_id: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """Set if the denial is an ask: a person may let the call through."""
    approval: Approval | None = Field(default=None, exclude=True)
    """If it is already approved, the call still may not run until the log has granted its one use."""

    def but(self, **changes: Any) -> "Answer":
        return self.model_copy(update=changes)


def judge_call(request: GateRequest, board: Board, settings: Settings, now: str, files: Collection[str] = ()) -> Answer:
    """`files` are instruction files that bind the caller whether or not its session has loaded them."""
    if settings.gate_mode == "off":
        return Answer(decision="allow", reason="The gate is off.")
    root, catalogue = request.root or project_root(request.cwd), settings.catalogue
    effects = analyse(request.tool, place := Place.here(request.cwd, root), catalogue)
    if forbidden := tampering(effects, place, settings):
        return Answer(
            decision=_stop(settings), reason=reasons.tampering(forbidden[0], catalogue), effects=tuple(forbidden)
        )
    holders = lineage_of(board, Actor(request.agent, request.session), request.parent, request.link).holders
    holders = [*holders, *map(Actor.of_file, files)]
    breaches = judge.breaches(effects, in_force := InForce(board, holders, catalogue, board.project(root).checks))
    breaches += read_only_breaches(request.tool, effects, in_force)
    breaches = [each for each in breaches if each.rule.mode != "only" or settings.enforces_grants]
    if any(each.subject == "act" and each.value == Act.FINISH for each in effects):
        return judge_effects(
            breaches if breaches and _has_changed_code(request, root, board) else [], effects, settings
        )
    answer = judge_effects(breaches, effects, settings)
    if any(each.commitment.standing != "read" for each in breaches):
        return answer
    questions = [reasons.question(breaches, catalogue)] if breaches else []
    if collides := find_collision(request, effects, place, root, board, now):
        questions.append(reasons.collision(collides))
        answer = answer.but(decision=_stop(settings), reason="\n".join(questions))
    if answer.decision != "deny":
        return answer
    approval = approval_for(request, root, answer.commitment_ids, "\n".join(questions), board, now)
    way_on = reasons.WITHIN_THE_RULE if breaches else reasons.ANOTHER_WAY
    if approval.status == "declined":
        return answer.but(reason=f"{approval.reason}\n{reasons.DECLINED.format(way_on)}")
    return answer.but(
        reason=f"{approval.reason}\n{reasons.ASKED.format(way_on)}", approval_id=approval.id, approval=approval
    )


def _has_changed_code(request: GateRequest, root: str, board: Board) -> bool:
    """A checklist is for work on the code, not for an answer to a question. It asks nobody, as it stops only once."""
    record = Record(board, Actor(request.agent, request.session), root)
    return any(each.fact.detail == CODE and record.is_since_prompt(each) for each in record.of_team("change"))


def judge_effects(breaches: Sequence[Breach], effects: Sequence[Effect], settings: Settings) -> Answer:
    if not breaches:
        unknown = next((one_line(effect.value) for effect in effects if effect.subject == "unknown"), None)
        return Answer(decision="allow", reason=f"Allowed, though this was not analysed: {unknown}." if unknown else "")
    breaches = sorted(
        breaches, key=lambda each: each.commitment.standing == "read"
    )  # The rules that refuse come first.
    return Answer(
        decision=_stop(settings),
        reason=reasons.refusal(breaches, settings.catalogue),
        commitment_ids=tuple(dict.fromkeys(each.commitment.id for each in breaches)),
        effects=tuple(dict.fromkeys(each.effect for each in breaches)),
    )


def as_behind(answer: Answer, cause: str, settings: Settings) -> Answer:
    """The answer from a board that may lack its latest rules. What it is known to forbid is still denied."""
    if answer.decision != "allow":
        return answer
    reason = f"The board is behind, so this call was checked only against the rules known so far: {cause}."
    if settings.denies_when_behind and settings.gate_mode == "block":
        return Answer(decision="deny", reason=f"{reason} Calls are denied until it catches up; try again shortly.")
    return Answer(decision="warn", reason=reason)


def unchecked(cause: str, settings: Settings) -> Answer:
    """For a call that is past the door's limits. To allow it would make size a way round every rule."""
    decision = "allow" if settings.gate_mode == "off" else _stop(settings)
    return Answer(decision=decision, reason=f"This call is too large to check ({cause}). Split it into smaller calls.")


def _stop(settings: Settings) -> Literal["warn", "deny"]:
    return "deny" if settings.gate_mode == "block" else "warn"
