"""The gate's answer to one call, from a board as it stands."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from pydantic import Field

from scorekeeper.events.actions import call_key
from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Act, Effect
from scorekeeper.events.model import Frozen
from scorekeeper.events.passes import Pass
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
from scorekeeper.services.gate.policies import PolicyCheck, check_policies
from scorekeeper.services.gate.writing_tools import read_only_breaches
from scorekeeper.services.operator_policy.judging import Attempt, Match, Mismatch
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
    call_key: str = Field(default="", exclude=True)
    """Set if a policy stopped the call."""
    passing: Pass | None = Field(default=None, exclude=True)
    """The approval, confirmation or budget to reserve in the log before the call runs. It has no id yet."""
    if_granted: "Answer | None" = Field(default=None, exclude=True)
    """The answer once the log has granted that. Until then it is a denial, so a gate that is cut off is safe."""

    def but(self, **changes: Any) -> "Answer":
        return self.model_copy(update=changes)


def judge_call(
    request: GateRequest,
    board: Board,
    settings: Settings,
    now: str,
    files: Collection[str] = (),
    mismatch: Mismatch | None = None,
) -> Answer:
    """`files` are instruction files that bind the caller whether or not its session has loaded them."""
    if settings.gate_mode == "off":
        return Answer(decision="allow", reason="The gate is off.")
    root, catalogue = request.root or project_root(request.cwd), settings.catalogue
    effects = analyse(request.tool, place := Place.here(request.cwd, root), catalogue)
    if forbidden := tampering(effects, place, settings):
        return Answer(
            decision=_deny_or_warn(settings),
            reason=reasons.tampering(forbidden[0], catalogue),
            effects=tuple(forbidden),
        )
    lineage = lineage_of(board, actor := Actor(request.agent, request.session), request.parent, request.link)
    holders, checks = [*lineage.holders, *map(Actor.of_file, files)], board.project(root).checks
    breaches = judge.breaches(effects, in_force := InForce(board, holders, catalogue, checks))
    breaches += read_only_breaches(request.tool, effects, in_force)
    breaches = [each for each in breaches if each.rule.mode != "only" or settings.enforces_grants]
    if any(each.subject == "act" and each.value == Act.FINISH for each in effects):
        return judge_effects(
            breaches if breaches and _has_changed_code(request, root, board) else [], effects, settings
        )
    answer = judge_effects(breaches, effects, settings)
    if any(each.commitment.standing != "read" for each in breaches):
        return answer
    attempt = Attempt(board.name, actor.agent, request.tool.name, request.tool.input, effects, now, checks)
    policies = check_policies(attempt, actor, lineage, board, settings, mismatch)
    if policies.refusals:
        return _stopped_by(policies.refusals, reasons.BY_POLICY, request)
    questions = [reasons.question(breaches, catalogue)] if breaches else []
    if collides := find_collision(request, effects, place, root, board, now):
        questions.append(reasons.collision(collides))
        answer = answer.but(decision=_deny_or_warn(settings), reason="\n".join(questions))
    if policies.questions:
        questions.append(reasons.by_policy(policies.questions))
        asked = _stopped_by(policies.questions, "", request)
        answer = asked.but(commitment_ids=answer.commitment_ids + asked.commitment_ids, effects=answer.effects)
    if answer.decision != "deny":
        return _unless_unconfirmed(answer, policies, request, now)
    rules = [each.rule.source for each in policies.questions]
    approval = approval_for(request, root, answer.commitment_ids, "\n".join(questions), board, now, rules)
    if approval.status != "approved":
        return _stopped_for(approval, answer)
    approved = Answer(decision="allow", reason=f"{approval.answered_by} approved this call, once.")
    return _unless_unconfirmed(approved, policies, request, now, approval)


def _stopped_for(approval: Approval, answer: Answer) -> Answer:
    """The denial of a call whose ask is waiting or was declined."""
    advice = reasons.WITHIN_THE_RULE if answer.commitment_ids else reasons.ANOTHER_WAY
    if approval.status == "declined":
        return answer.but(reason=f"{approval.reason}\n{reasons.DECLINED.format(advice)}")
    waits = reasons.ASKED_OF_OPERATOR if approval.approver == "operator" else reasons.ASKED.format(advice)
    return answer.but(reason=f"{approval.reason}\n{waits}", approval_id=approval.id, approval=approval)


def _stopped_by(matches: Sequence[Match], advice: str, request: GateRequest) -> Answer:
    return Answer(
        decision="deny",
        reason=f"{reasons.by_policy(matches)}\n{advice}",
        commitment_ids=tuple(each.rule.commitment.id for each in matches),
        call_key=call_key(Actor(request.agent, request.session), request.tool),
    )


def _unless_unconfirmed(
    answer: Answer, policies: PolicyCheck, request: GateRequest, now: str, approval: Approval | None = None
) -> Answer:
    """For a call that nothing refuses or asks about. It may still need a confirmation, or a grant from the log."""
    if policies.unconfirmed:
        return _stopped_by(policies.unconfirmed, reasons.UNCONFIRMED, request)
    if policies.warnings:
        answer = answer.but(
            decision="warn",
            reason=f"{reasons.by_policy(policies.warnings)}\n{answer.reason}".strip(),
            commitment_ids=(*answer.commitment_ids, *(each.rule.commitment.id for each in policies.warnings)),
        )
    if not (approval or policies.yes or policies.charges):
        return answer
    key, approval_id = call_key(Actor(request.agent, request.session), request.tool), approval and approval.id
    passing = Pass(
        id="", call_key=key, time=now, approval_id=approval_id or "", yes=policies.yes, charges=tuple(policies.charges)
    )
    if not (approval or policies.needs_grant):
        return answer.but(passing=passing)
    held = (*(approval.commitment_ids if approval else ()), *(each.commitment_id for each in policies.charges))
    waiting = Answer(decision="deny", reason=reasons.NOT_GRANTED, commitment_ids=held, call_key=key)
    return waiting.but(approval_id=approval_id, approval=approval, passing=passing, if_granted=answer)


def _has_changed_code(request: GateRequest, root: str, board: Board) -> bool:
    """A checklist is for work on the code, not for an answer to a question. It asks nobody, as it stops only once."""
    record = Record(board, Actor(request.agent, request.session), root)
    return any(each.fact.detail == CODE and record.is_since_prompt(each) for each in record.of_team("change"))


def judge_effects(breaches: Sequence[Breach], effects: Sequence[Effect], settings: Settings) -> Answer:
    if not breaches:
        unknown = next((one_line(effect.value) for effect in effects if effect.subject == "unknown"), None)
        return Answer(decision="allow", reason=f"Allowed, though this was not analysed: {unknown}." if unknown else "")
    # The rules that refuse come first.
    breaches = sorted(breaches, key=lambda each: each.commitment.standing == "read")
    return Answer(
        decision=_deny_or_warn(settings),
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
    decision = "allow" if settings.gate_mode == "off" else _deny_or_warn(settings)
    return Answer(decision=decision, reason=f"This call is too large to check ({cause}). Split it into smaller calls.")


def _deny_or_warn(settings: Settings) -> Literal["warn", "deny"]:
    return "deny" if settings.gate_mode == "block" else "warn"
