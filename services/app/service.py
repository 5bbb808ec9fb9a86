"""What every door does with a runtime, written once: the CLI, the gateway, the hooks and the client."""

from collections.abc import Callable, Generator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self, TypeVar

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, BrokenChain, NotFound, Unavailable
from scorekeeper.events.inputs import Challenge, Command, GateFinding, Pin, Resolve, Retract
from scorekeeper.events.log.interface import Admission
from scorekeeper.events.stages import Entry, Receipt, Role
from scorekeeper.events.times import instant
from scorekeeper.events.turn import Caller, GateRequest, Turn
from scorekeeper.events.wire import Topic
from scorekeeper.projections import scoreboard
from scorekeeper.projections.board import Board
from scorekeeper.projections.digest import digest
from scorekeeper.services import door
from scorekeeper.services.config.home import write_atomically
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer, judge_call
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope
from scorekeeper.services.runtime.interface import open_runtime

WAIT_SECONDS = 30.0
GATE_WAIT_SECONDS = 5.0
MODEL_WAIT_SECONDS = 4.0
_MODEL_PATIENCE = timedelta(seconds=60)
OPERATOR = "operator"
_MAX_EFFECTS_IN_FINDING = 50


class Wait(NamedTuple):
    until: Callable[[], bool]
    timeout: float


Result = TypeVar("Result")
Steps = Generator[Wait, bool, Result]
"""Work that pauses for the log, and hears whether each wait ended in time. A server can do other work meanwhile."""


class BoardService:
    """One thread at a time may use it. Any number may be open on one home."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.runtime = open_runtime(settings)
        self.log, self.views = self.runtime.log, self.runtime.views
        self._wrote = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        try:
            self.refresh_scoreboard()
        finally:
            self.runtime.close()

    @property
    def catalogue(self) -> Catalogue:
        return self.settings.catalogue

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """Returns once the entries are durable. Their receipts may come later."""
        self._wrote = True
        return self.runtime.submit(entries, all_or_none=all_or_none)

    def sealed(self, entries: Sequence[Entry]) -> Callable[[], bool]:
        """A test of whether each has its receipt where the gate can see it."""
        waiting = list(entries)

        def done() -> bool:
            while waiting and self.views.board(waiting[-1].board).turn(waiting[-1].receipt_id):
                waiting.pop()
            if waiting:
                self.require_sound(waiting[-1].board)
            return not waiting

        return done

    def wait(self, entries: Sequence[Entry], timeout: float = WAIT_SECONDS) -> bool:
        return self.runtime.catch_up(self.sealed(entries), timeout)

    def finish(self, steps: Steps[Result]) -> Result:
        """Run steps to their end, blocking at each wait."""
        try:
            wait = next(steps)
            while True:
                wait = steps.send(self.runtime.catch_up(*wait))
        except StopIteration as end:
            result: Result = end.value
            return result

    def receipts(self, entries: Sequence[Entry], timeout: float = WAIT_SECONDS) -> list[Receipt]:
        if not self.wait(entries, timeout):
            raise Unavailable(f"it is stored, but got no receipt in {timeout:g} s; are the workers running?")
        return [self.views.history.receipt(entry.receipt_id) for entry in entries]

    def record(self, turns: Sequence[Turn], role: Role = "harness") -> list[Receipt]:
        """Store all of the turns or none, and wait for their receipts."""
        entries = [door.admit(turn, role) for turn in turns]
        self.submit(entries, all_or_none=True)
        return self.receipts(entries)

    def command(self, caller: Caller, command: Pin | Command, role: Role = "operator") -> Receipt:
        """Carry out a command and wait. One that cannot work is refused before it is stored."""
        return self.receipts([self.send(caller, command, role)])[0]

    def send(self, caller: Caller, command: Pin | Command, role: Role) -> Entry:
        entry = door.admit_command(caller, command, role)
        self._check(caller.board, command)
        self.submit([entry])
        return entry

    def _check(self, name: str, command: Pin | Command) -> None:
        match command:
            case Pin():
                parse_scope(command.scope, self.catalogue)
                target = command.replaces
            case Retract() | Challenge():
                target = command.commitment_id
            case Resolve():
                target = command.keep
            case _:
                target = None
        if target is None:
            return
        commitment = self.board(name).get(target)
        if commitment is None:
            raise NotFound(f"board {name!r} has no commitment {target!r}")
        if not commitment.live:
            raise BadInput(f"{target} is already {commitment.status}")
        if isinstance(command, Resolve) and commitment.status != "conflicted":
            raise BadInput(f"{target} is in no conflict")

    def board(self, name: str) -> Board:
        """The board as the log has it now."""
        self.runtime.catch_up()
        return self.views.board(name)

    def require_sound(self, name: str) -> None:
        if reason := self.views.halts().get(name):
            raise BrokenChain(f"board {name!r} is halted: {reason}. `scorekeeper verify` says more")

    def digest(self, caller: Caller) -> str:
        board = self.board(caller.board)
        self.require_sound(caller.board)
        return digest(board, board.lineage(Actor(caller.agent, caller.session), door.parent_of(caller)))

    def gate(self, request: GateRequest, role: Role = "harness") -> Answer:
        """Judge a call that is about to run. A denial or a warning becomes a receipt."""
        return self.finish(self.gate_steps(request, role))

    def gate_steps(self, request: GateRequest, role: Role) -> Steps[Answer]:
        board = self.views.board(request.board)
        if not (yield Wait(lambda: board.sequence >= request.min_sequence, GATE_WAIT_SECONDS)):
            raise Unavailable(f"board {request.board!r} has not reached sequence {request.min_sequence}")
        answer = self.judge(request)
        if answer.decision == "deny" and answer.commitment_ids and (unread := self._unread_by_model(request)):
            # The order for this very call may be in words that only the model will understand.
            yield Wait(lambda: all(map(board.turn, unread)), MODEL_WAIT_SECONDS)
            answer = self.judge(request)
        if answer.decision != "allow":
            entry = self.finding(request, answer, role)
            self.submit([entry])
            yield Wait(self.sealed([entry]), GATE_WAIT_SECONDS)
        return answer

    def _unread_by_model(self, request: GateRequest) -> list[str]:
        """The receipt ids that the model's answers to this lineage's fresh prompts will have."""
        if not self.settings.uses_model:
            return []
        board = self.views.board(request.board)
        lineage = board.lineage(Actor(request.agent, request.session), door.parent_of(request))
        prompts = [self.views.history.receipt(found[1]) for found in map(board.last_prompt, lineage) if found]
        fresh = instant(datetime.now(UTC) - _MODEL_PATIENCE)
        answers = (
            ids.receipt_id(board.name, ids.model_turn_id(each.receipt_id))
            for each in prompts
            if each.recorded_at > fresh
        )
        return [each for each in answers if not board.turn(each)]

    def judge(self, request: GateRequest) -> Answer:
        """The gate's answer from the board as last read, with nothing recorded."""
        board = self.views.board(request.board)
        answer = judge_call(request, board, self.catalogue, self.settings)
        if answer.decision == "allow" and self.settings.gate_mode != "off":
            self.require_sound(request.board)  # What a halted board has missed might forbid this.
        return answer

    def finding(self, request: GateRequest, answer: Answer, role: Role) -> Entry:
        """The entry that records a denial or a warning in the actor's chain."""
        actor = Actor(request.agent, request.session)
        earlier = (self.views.history.first_denial(request.board, actor, each) for each in answer.commitment_ids)
        caller: Caller = request
        if first := next(filter(None, earlier), None):
            caller = request.model_copy(update={"parent_receipt_id": first, "link": "correction"})
        finding = GateFinding(
            decision="deny" if answer.decision == "deny" else "warn",
            tool=request.tool.name,
            reason=answer.reason,
            commitment_ids=answer.commitment_ids,
            effects=answer.effects[:_MAX_EFFECTS_IN_FINDING],
        )
        return door.admit_command(caller, finding, role)

    def replay(self) -> int:
        """Rebuild every read model from the receipts, and say how many there are."""
        with self.views.writing():
            self.views.clear()
            count = self.views.follow(self.log.read(Topic.RECEIPTS))
        self._wrote = True
        return count

    def refresh_scoreboard(self, *, always: bool = False) -> None:
        """Bring scoreboard.md up to date after writes. A process that stays open calls this now and then."""
        if not (self._wrote or always):
            return
        self._wrote = False
        path = self.settings.home / "scoreboard.md"
        if (self.settings.home / "commitments").is_dir():  # There, that name is scorekeeper 0.4's file.
            path = path.with_name("scoreboard-fleet.md")
        with self.views.writing():  # Or a slower process could put an older board over a newer one.
            boards = [self.views.board(name) for name in self.views.heads()]
            page = scoreboard.as_markdown([each for each in boards if each.count(live=True) or each.ended(1)])
            if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != page:
                write_atomically(str(path), page)
