"""Answers the gate within its deadline, whatever state the log and the workers are in."""

import time
import uuid
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from scorekeeper.events import ids
from scorekeeper.events.actions import shortened
from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import CacheLost, ScorekeeperError, TooLarge, Unavailable
from scorekeeper.events.inputs import GateFinding, GrantPass, SettlePass
from scorekeeper.events.json_values import dumped
from scorekeeper.events.passes import Pass
from scorekeeper.events.policies import BUDGET_BOARD
from scorekeeper.events.stages import Entry, Role
from scorekeeper.events.times import instant
from scorekeeper.events.turn import Caller, GateRequest
from scorekeeper.projections.board import Board
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services import door
from scorekeeper.services.actions import is_for_shell_or_files
from scorekeeper.services.app.background import BackgroundCatchUp
from scorekeeper.services.app.deadlines import Deadlines
from scorekeeper.services.app.inheriting import Inheritance
from scorekeeper.services.app.outbox import Outbox
from scorekeeper.services.app.settlements import due_settlements, on_budgets
from scorekeeper.services.app.steps import Steps, until
from scorekeeper.services.config.redaction import Redaction
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer, as_behind, judge_call, unchecked
from scorekeeper.services.runtime.interface import Runtime

MAX_LISTED_IN_FINDING = 50
_WAITING_SHARE = 0.8
"""Of the deadline. The rest is for judging the call, and those that queue with it."""
_DATABASE_SHARE = 0.9
_TRIES = 3
_PAUSE_FOR_EACH_WAITER = 0.001
"""Or the polls of a burst of calls would starve the thread that they wait for. Boards share the polls equally."""
_MODEL_PATIENCE = timedelta(seconds=60)


class Gatekeeper:
    """One thread at a time may use it. It shares no connection with `runtime`, so that may be another thread's."""

    def __init__(self, settings: Settings, runtime: Runtime, outbox: Outbox) -> None:
        self._settings, self._outbox, self._watcher = settings, outbox, runtime.watcher()
        self._views, self._waiting = self._watcher.views, Counter[str]()
        self._background = BackgroundCatchUp(self._watcher.follower, outbox, lambda: bool(self._waiting))
        self._inheritance = Inheritance(self._watcher)
        self._deadlines = Deadlines(self._views.cache)

    def answer(self, request: GateRequest, role: Role, credential: str, asked_at: float) -> Steps[Answer]:
        """A denial or a warning gets a receipt: before the answer if there is time, and otherwise later."""
        steps = self._answer(request, role, credential, asked_at)
        return self._deadlines.within(steps, asked_at + _DATABASE_SHARE * self._settings.gate_seconds)

    def _answer(self, request: GateRequest, role: Role, credential: str, asked_at: float) -> Steps[Answer]:
        deadline = asked_at + _WAITING_SHARE * self._settings.gate_seconds
        try:
            answer, behind = yield from self._judge(request, credential, deadline)
        except CacheLost:
            answer, behind = yield from self._judge(request, credential, deadline)
        for _ in range(_TRIES):
            if answer.passing is None or behind:
                break
            only_counts = answer.if_granted is None
            is_granted = yield from self._grant(request, answer.passing, (role, credential), deadline, only_counts)
            if is_granted is not False:
                answer = (is_granted and answer.if_granted) or answer
                break
            answer = yield from self._judge_settled(request, deadline)  # Another call came first.
        final = as_behind(answer, behind, self._settings) if behind else answer
        # A warning that the board is behind says nothing about the agent, and would only add to the backlog.
        if answer.decision != "allow" or final.decision == "deny":
            yield from self._record(
                _entry_for(request, final, self._views, role, credential, self._settings.redaction),
                0 if behind else deadline,
            )
        return final

    def _record(self, entry: Entry, deadline: float) -> Steps[bool]:
        """Whether its receipt came in time. If not, it comes later."""
        self._outbox.add(entry)
        return (yield from self._is_signed(entry, deadline))

    def _is_signed(self, entry: Entry, deadline: float) -> Steps[bool]:
        board = self._views.board(entry.board)
        with suppress(Unavailable):
            return (yield from self._wait(entry.board, lambda: board.turn(entry.receipt_id), deadline)) is None
        return False

    def _grant(
        self, request: GateRequest, passing: Pass, sender: tuple[Role, str], deadline: float, only_counts: bool
    ) -> Steps[bool | None]:
        """Whether the log grants the pass, or None if it did not say in time. With `only_counts` the call runs anyway.

        The shares come first, because they can be given back if the call's own board refuses the approval or the yes.
        """
        passing, (role, credential) = passing.but(id=ids.pass_id(uuid.uuid4().hex)), sender
        for_budgets, for_board = (
            door.admit_command(each, GrantPass(passing=passing), role, credential=credential)
            for each in (Caller(board=BUDGET_BOARD, **on_budgets(request.agent, request.session)), request)
        )
        is_granted = (yield from self._ask(for_budgets, deadline)) if passing.charges else True
        if is_granted is False:
            return False
        if only_counts or (is_granted and not (passing.approval_id or passing.yes)):
            if (yield from self._ask(for_board, deadline)) is None:
                self._outbox.add(for_board)  # Its own board only takes note, which can wait.
            return True
        is_granted = is_granted and (yield from self._ask(for_board, deadline))
        if not is_granted and passing.charges:
            give_back = SettlePass(passing=passing.but(status="returned"))
            self._outbox.add(door.admit_command(request, give_back, role, credential=credential))
            self._background.request()
        return is_granted

    def _ask(self, entry: Entry, deadline: float) -> Steps[bool | None]:
        self._outbox.add_in_memory(entry)
        is_signed = yield from self._is_signed(entry, deadline)
        return not self._views.history.receipt(entry.receipt_id).problem if is_signed else None

    def close(self) -> None:
        self._background.close()
        self._watcher.close()

    def _judge(self, request: GateRequest, credential: str, deadline: float) -> Steps[tuple[Answer, str | None]]:
        """The answer, and why the board is behind if it is."""
        self._views.cache.reopen_if_replaced()
        board = self._views.board(request.board)
        behind = (
            None if self._settings.gate_mode == "off" else (yield from self._catch_up(request, credential, deadline))
        )
        answer = yield from self._judge_settled(request, 0 if behind else deadline)
        is_refusal = answer.decision == "deny" and answer.commitment_ids and not (answer.approval or answer.call_key)
        if is_refusal and not behind and (unread := self._unread(request)):
            # The model may find a permission that the rules missed, which turns this refusal into an ask.
            yield from self._wait(request.board, lambda: all(map(board.turn, unread)), deadline)
            answer = judge_request(request, board, self._settings)
        return answer, behind

    def _judge_settled(self, request: GateRequest, deadline: float) -> Steps[Answer]:
        """A budget must first hear of the recorded calls that it has yet to count, or whose shares come back."""
        board = self._views.board(request.board)
        with self._views.cache.snapshot():
            answer = judge_request(request, board, self._settings)
            due = due_settlements(self._views) if answer.passing or answer.call_key else []
        for entry in due:
            self._outbox.add_in_memory(entry)
        if not due or not (yield from self._is_signed(due[-1], deadline)):
            return answer
        with self._views.cache.snapshot():
            return judge_request(request, board, self._settings)

    def _catch_up(self, request: GateRequest, credential: str, deadline: float) -> Steps[str | None]:
        try:
            is_fresh = self._watcher.freshness_test(request.board)
        except ScorekeeperError as error:
            return str(error)
        board = self._views.board(request.board)
        behind = yield from self._wait(
            request.board, lambda: is_fresh() and board.sequence >= request.min_sequence, deadline
        )
        if not behind and (copies := self._inheritance.before_call(request, credential)):
            for entry in copies[:-1]:
                self._outbox.add(entry)
            if not (yield from self._record(copies[-1], deadline)):
                behind = "it has yet to take in the rules that bind this agent's delegator"
        return self._halt(request.board) or behind

    def _wait(self, board: str, test: Callable[[], object], deadline: float) -> Steps[str | None]:
        """Why the test did not come to hold. A known failure ends the wait early."""
        began = time.monotonic()

        def is_over() -> bool:
            self._views.cache.reopen_if_replaced()
            if test():
                return True
            self._background.request()
            failed = self._background.has_tried(began) and (self._watcher.stall(board) or self._background.failure)
            return bool(failed or self._halt(board))

        self._waiting[board] += 1
        try:
            for pause in until(is_over, deadline):
                share = self._waiting[board] * len(self._waiting) * _PAUSE_FOR_EACH_WAITER
                yield max(pause, min(share, deadline - time.monotonic()))
        finally:
            self._waiting -= Counter([board])
        if test():
            return None
        cause = self._halt(board) or self._background.failure or self._watcher.follower.stall(board)
        return cause or f"it did not catch up in {self._settings.gate_seconds:g} s"

    def _halt(self, board: str) -> str | None:
        reason = self._views.halts().get(board)
        return reason and f"it is halted, because {reason}"

    def _unread(self, request: GateRequest) -> list[str]:
        """The receipt ids that the model's answers to the fresh prompts above this call will have."""
        if not self._settings.uses_model:
            return []
        board, actor = self._views.board(request.board), Actor(request.agent, request.session)
        nearest = filter(None, [actor, lineage_of(board, actor, request.parent, request.link).delegator])
        actors = {each for first in nearest for each in (first, *board.delegators(first))}
        prompts = [self._views.history.receipt(found[1]) for found in map(board.last_prompt, actors) if found]
        fresh = instant(datetime.now(UTC) - _MODEL_PATIENCE)
        answers = (
            ids.receipt_id(board.name, ids.model_turn_id(each.receipt_id))
            for each in prompts
            if each.recorded_at > fresh and each.prompt_from == "human"
        )
        return [each for each in answers if not board.turn(each)]


def judge_request(request: GateRequest, board: Board, settings: Settings, files: Collection[str] = ()) -> Answer:
    """The gate sees a call's arguments as the log will hold them, so that it and the detector agree."""
    try:
        cleaned = request.model_copy(update={"tool": door.clean_call(request.tool, settings.redaction)})
    except TooLarge as error:
        return unchecked(str(error), settings)
    return judge_call(cleaned, board, settings, door.now(), files, partial(door.mismatch, settings.redaction))


def finding_of(request: GateRequest, answer: Answer, redaction: Redaction) -> GateFinding:
    """The answer's reason counts every commitment that the call breaks. The record names the first of them."""
    return GateFinding(
        decision="deny" if answer.decision == "deny" else "warn",
        tool=request.tool.name,
        reason=answer.reason,
        commitment_ids=answer.commitment_ids[:MAX_LISTED_IN_FINDING],
        effects=answer.effects[:MAX_LISTED_IN_FINDING],
        approval=answer.approval,
        call_key=answer.call_key,
        arguments=_arguments_of(request, answer, redaction),
    )


def _arguments_of(request: GateRequest, answer: Answer, redaction: Redaction) -> str:
    with suppress(TooLarge):  # That is then the answer's reason.
        call = door.clean_call(request.tool, redaction)
        if answer.call_key or not is_for_shell_or_files(call):
            return dumped(shortened(call.input))
    return ""


def _entry_for(
    request: GateRequest, answer: Answer, views: ReadModels, role: Role, credential: str, redaction: Redaction
) -> Entry:
    """The entry that records an answer in the actor's chain. A repeated denial is linked to the first."""
    actor, finding = Actor(request.agent, request.session), finding_of(request, answer, redaction)
    earlier = (views.history.first_denial(request.board, actor, each) for each in finding.commitment_ids)
    caller: Caller = request
    with suppress(Unavailable):
        if first := next(filter(None, earlier), None):
            caller = request.model_copy(update={"parent_receipt_id": first, "link": "correction"})
    return door.admit_command(caller, finding, role, credential=credential, redaction=redaction)
