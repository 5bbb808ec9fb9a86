"""One reading against one board. Within a turn the prompt comes first, then the calls, then the reply's reports."""

from typing import Any, TypeVar

from scorekeeper.events import names
from scorekeeper.events.commitment import Claim
from scorekeeper.events.credentials import TokenChange
from scorekeeper.events.inputs import (
    AdoptPolicy,
    AnswerAsk,
    ApplyPolicy,
    CarriedOver,
    Challenge,
    Command,
    Confirm,
    Erase,
    GateFinding,
    GrantPass,
    Hold,
    Inherit,
    KeyRotation,
    ModelAnswer,
    Resolve,
    Retract,
    SettlePass,
)
from scorekeeper.events.stages import Memory, Project, Reading, Verdict
from scorekeeper.events.turn import PEOPLE
from scorekeeper.projections.board import Board
from scorekeeper.services.detector import (
    asks,
    commands,
    conduct,
    documents,
    erasure,
    facts,
    passes,
    permissions,
    policies,
    reports,
    standing,
)
from scorekeeper.services.detector.authority import is_agents_line, is_overruled
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.detector.model_answers import take_answer
from scorekeeper.services.detector.statements import state
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.version import rules_version

State = TypeVar("State", Memory, Project)


def decide(board: Board, reading: Reading, catalogue: Catalogue) -> Verdict:
    draft = Draft(board, reading, catalogue)
    if reading.command:
        _carry_out(reading.command, draft)
    else:
        _read_turn(reading, draft)
    effects = [effect for call in reading.calls if not call.failed for effect in call.effects]
    effects += reading.command.effects if isinstance(reading.command, GateFinding) else ()
    return _verdict(
        draft,
        root=reading.root,
        calls=tuple(draft.kept_calls.get(index) or call.as_call() for index, call in enumerate(reading.calls)),
        facts=draft.spoken_facts,
        reports=tuple(draft.reports),
        names=_new_names(reading, board),
        relied_on=tuple(draft.relied_on),
        files=tuple(dict.fromkeys(each.path for each in effects if each.path and not each.path.endswith("/"))),
        unknown=tuple(dict.fromkeys(each.value for each in effects if each.subject == "unknown")),
        next_key=reading.command.public_key if isinstance(reading.command, KeyRotation) else None,
        token_change=reading.command if isinstance(reading.command, TokenChange) else None,
    )


def _new_names(reading: Reading, board: Board) -> str:
    return reading.names and names.pack(names.missing(board.names(reading.actor), names.unpack(reading.names)))


def empty_verdict(board: Board, reading: Reading, catalogue: Catalogue, problem: str) -> Verdict:
    """For an input that could not be judged. It keeps its place in the chain, and its link to its parent."""
    draft = Draft(board, reading, catalogue)
    draft.report(problem)
    return _verdict(draft)


def _verdict(draft: Draft, **fields: Any) -> Verdict:
    reading, own_version = draft.reading, rules_version(draft.catalogue)
    return Verdict(
        **reading.header() | {"parent_receipt_id": draft.parent_receipt_id, "link": draft.link},
        sequence=draft.sequence,
        # On Kafka the extractor may have run another release or config.
        rules_version="/".join(dict.fromkeys([reading.rules_version, own_version])),
        prompt_from=reading.prompt_from,
        excerpt=reading.command.reason if isinstance(reading.command, Erase | Hold) else reading.excerpt,
        rulings=tuple(draft.rulings),
        commitments=tuple(draft.changed.values()),
        memory=_if_changed(draft.memory, draft.remembered),
        project=_if_changed(draft.project, draft.stored_project),
        approvals=tuple(draft.approvals.values()),
        passes=tuple(draft.ledger.changed.values()),
        policy=draft.policy,
        loaded=draft.loaded,
        edited_lines=draft.edited_lines,
        problem=draft.problem,
        **fields,
    )


def _if_changed(now: State, before: State) -> State | None:
    return None if now is before or now.__dict__ == before.__dict__ else now


def _read_turn(reading: Reading, draft: Draft) -> None:
    if reading.prompt_from in PEOPLE:
        permissions.lapse(draft)
        passes.hear(draft)
        draft.remember(refusals={}, consents=reading.consents)
    if reading.prompt_from and reading.prompt_from in (*PEOPLE, "agent"):
        standing.doubt_mentioned("brief" if reading.prompt_from == "agent" else reading.prompt_from, draft)
        draft.remember(proposals=(), looked=False)
    looked_before = draft.memory.looked
    draft.spoken_facts = facts.note_spoken(draft)
    if reading.document:
        documents.drop_misread_rules(reading.document, draft)
    for claim in draft.each(reading.claims):
        if not claim.checkable:
            _apply_claim(claim, draft)
    if reading.document:
        documents.drop_removed_lines(reading.document, draft)
    recorded = policies.RecordedCalls(draft)
    for number, call in enumerate(draft.each(reading.calls), 1):
        recorded.note(number - 1, call)
        conduct.perform(call, draft)
        facts.note_call(number, call, draft)
    reports.close_challenges(draft)
    reports.check_reports(reading.reports, draft)
    for claim in draft.each(claim for claim in reading.claims if claim.checkable):
        reports.check_statement(claim, draft, looked_before)
    if reading.replied:
        passes.note_reply(draft)
        draft.remember(proposals=tuple(claim for claim in reading.claims if claim.stance == "propose"))
    if reading.calls:
        draft.remember(looked=True)


def _from_file(claim: Claim, draft: Draft) -> Claim | None:
    """A line's claim, given what people and agents have done to that line. None if it no longer counts."""
    if is_overruled(claim.line, draft):
        return None
    if is_agents_line(claim.line, draft):
        claim = claim.model_copy(update={"speaker": "agent"})
    return standing.as_answered(claim, draft) if claim.rules else claim


def _apply_claim(given: Claim, draft: Draft) -> None:
    if (claim := _from_file(given, draft) if given.line else given) is None:
        return
    by_agent = claim.speaker == "agent"
    match claim.stance:
        case "state" if claim.checkable:
            reports.check_statement(claim, draft, draft.memory.looked)
        case "state" if claim.effects:
            conduct.announce(claim, draft)
        case "state":
            state(_within_authority(claim), draft)
        case "withdraw" if by_agent and claim.kind == "assertion":
            conduct.take_back(claim, draft)
        case "withdraw":
            permissions.withdraw(claim, draft)
        case "permit":
            permissions.permit(claim, draft)
        case "assent" if claim.speaker in PEOPLE:
            permissions.assent(claim, draft)
        case "request" if claim.speaker in PEOPLE:
            permissions.request(claim, draft)
        case "refuse" if claim.speaker in PEOPLE:
            permissions.refuse(claim, draft)


def _within_authority(claim: Claim) -> Claim:
    """A brief binds only its delegate. An agent can bind the board to a choice, but can limit only itself.

    A customer can limit their own conversation, and chooses nothing.
    """
    if claim.speaker in ("operator", "human", "instructions"):
        return claim
    if claim.speaker == "customer":
        claim = claim.model_copy(update={"rules": tuple(rule for rule in claim.rules if rule.mode != "choose")})
    limits = any(rule.mode != "choose" for rule in claim.rules)
    rules = claim.rules if any(rule.mode != "permit" for rule in claim.rules) else ()
    reach = "lineage" if limits or claim.speaker in ("brief", "customer") else claim.reach
    return claim.model_copy(update={"rules": rules, "reach": reach, "partial": False})


def _carry_out(command: Command, draft: Draft) -> None:  # noqa: C901 (a case for each command)
    match command:
        case Retract():
            commands.retract(command, draft)
        case Resolve():
            commands.resolve(command, draft)
        case Challenge():
            commands.challenge(command, draft)
        case GateFinding():
            asks.note_finding(command, draft)
        case Confirm():
            commands.confirm(command, draft)
        case AnswerAsk():
            asks.answer(command, draft)
        case GrantPass():
            passes.grant(command.passing, draft)
        case SettlePass():
            passes.settle(command.passing, draft)
        case ApplyPolicy():
            policies.apply(command, draft)
        case AdoptPolicy():
            policies.adopt(command.version, draft)
        case CarriedOver():
            commands.carry_over(command, draft)
        case Inherit():
            commands.inherit(command, draft)
        case Erase() | Hold():
            erasure.carry_out(command, draft)
        case ModelAnswer():
            take_answer(command, draft)
