"""The boards of one home, as the CLI, the gateway, the hooks and the client all use them."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from scorekeeper.events.approvals import Approval
from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, BrokenChain, NoReceipt, NotFound, Unavailable
from scorekeeper.events.inputs import Challenge, Command, Confirm, Pin, Resolve, Retract
from scorekeeper.events.log.interface import Admission, Log
from scorekeeper.events.policies import POLICY_BOARD
from scorekeeper.events.stages import Entry, Receipt, Role
from scorekeeper.events.turn import Caller, GateRequest, Turn
from scorekeeper.projections import scoreboard
from scorekeeper.projections.board import Board
from scorekeeper.projections.digest import digest
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.projections.policies import coming_changes
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.storage.erasure import Erasure
from scorekeeper.services import door
from scorekeeper.services.app.backlog import Backlog
from scorekeeper.services.app.gating import Gatekeeper, judge_request
from scorekeeper.services.app.inheriting import Inheritance, in_order
from scorekeeper.services.app.outbox import Outbox
from scorekeeper.services.app.scrubbing import Scrubber
from scorekeeper.services.app.settlements import due_settlements
from scorekeeper.services.app.steps import Result, Steps, finish, until
from scorekeeper.services.config.home import write_atomically
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope
from scorekeeper.services.runtime import open_runtime
from scorekeeper.services.runtime.interface import Runtime

WAIT_SECONDS = 30.0
OPERATOR = "operator"


class BoardService:
    """One thread at a time may use it, and another its `gatekeeper`. Any number may be open on one home."""

    def __init__(self, settings: Settings, runtime: Runtime | None = None) -> None:
        self.settings, self.runtime = settings, runtime or open_runtime(settings)
        self.outbox = Outbox(settings.home, settings.environment)
        self.backlog = Backlog(self.runtime, is_embedded=not settings.kafka)
        self.scrubber = Scrubber(settings, "kafka" if settings.kafka else "embedded", self._scrub)
        self.write_failure: tuple[float, str] | None = None
        """When and why the last write failed, if it did."""
        self._wrote = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if "gatekeeper" in vars(self):
            self.gatekeeper.close()
        if self.outbox.has_unsaved:
            with suppress(Unavailable):
                self.outbox.flush(self.submit)
        self.refresh_scoreboard()
        self.runtime.close()

    @property
    def log(self) -> Log:
        return self.runtime.log

    @property
    def views(self) -> ReadModels:
        return self.runtime.views

    @property
    def catalogue(self) -> Catalogue:
        return self.settings.catalogue

    @cached_property
    def gatekeeper(self) -> Gatekeeper:
        return Gatekeeper(self.settings, self.runtime, self.outbox)

    @cached_property
    def _inheritance(self) -> Inheritance:
        return Inheritance(self.runtime)

    def catch_up(self, board: str | None = None) -> None:
        """With a board, it leaves the long backlogs of others."""
        if board is None:
            self._work(self.runtime.catch_up)
        else:
            while self.advance(board):
                pass

    def advance(self, board: str | None = None) -> bool:
        """A short part of `catch_up`. Whether more is left."""
        return self._work(lambda: self.runtime.advance(board))

    def _work(self, work: Callable[[], Result]) -> Result:
        with suppress(Unavailable):  # Reading goes on while the log takes no writes.
            self.outbox.flush(self.submit)
        result = work()
        with suppress(Unavailable):
            while (due := due_settlements(self.views)) and "new" in self.submit(due):
                result = work()
        self.scrubber.keep_up(self.views)
        return result

    def _scrub(self, erasures: Sequence[Erasure]) -> None:
        until = {each.board: each.recorded_at for each in erasures}
        if letters := [each.id for each in self.log.dead_letters() if each.recorded_at <= until.get(each.owner, "")]:
            self.log.clear_dead_letters(letters)
        self.log.compact()
        if self._scoreboard_path.exists():
            self._scoreboard_path.unlink(missing_ok=True)  # Writing it again may fail in silence.
            self.refresh_scoreboard(always=True)

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """Returns once the entries are durable. Their receipts may come later."""
        try:
            outcomes: list[Admission] = []
            for batch in [entries] if all_or_none else in_order(entries):
                if outcomes:
                    self.runtime.catch_up()
                copies = self._inheritance.before_turns(batch)
                outcomes += self.runtime.submit([*copies, *batch], all_or_none=all_or_none)[len(copies) :]
        except Unavailable as error:
            self.write_failure = time.monotonic(), str(error)
            raise
        self._wrote, self.write_failure = True, None
        self.backlog.add([entry for entry, outcome in zip(entries, outcomes, strict=True) if outcome == "new"])
        return outcomes

    def wait_for(self, entries: Sequence[Entry], timeout: float = WAIT_SECONDS) -> Steps[str | None]:
        """Until each stored entry has its receipt where the gate can see it. Returns why not, if one has not."""
        waiting = list(entries)

        def has_moved() -> bool:
            """Whether to look again at once."""
            board = waiting[-1].board
            is_working = self.advance(board)
            while waiting and self.views.board(waiting[-1].board).turn(waiting[-1].receipt_id):
                waiting.pop()
            if waiting:
                self.require_sound(waiting[-1].board)
            return bool(waiting) and (is_working or waiting[-1].board != board)

        def is_over() -> bool:
            has_moved()
            return not waiting or is_erased(waiting[-1])

        def is_erased(entry: Entry) -> bool:
            return entry.recorded_at < self.views.erasures.latest(entry.board).recorded_at

        try:
            if waiting and self.settings.kafka:
                yield from until(is_over, time.monotonic() + timeout)
            else:  # Embedded, this signs all that can be signed.
                while waiting and has_moved():
                    yield 0
        except Unavailable as error:
            return str(error)
        if not waiting:
            return None
        if is_erased(waiting[-1]):
            return f"board {waiting[-1].board!r} was erased meanwhile"
        return self.runtime.stall(waiting[-1].board) or f"none came in {timeout:g} s; are the workers running?"

    def receipts(self, entries: Sequence[Entry], timeout: float = WAIT_SECONDS) -> list[Receipt]:
        if cause := finish(self.wait_for(entries, timeout)):
            raise NoReceipt(cause)
        try:
            return [self.views.history.receipt(entry.receipt_id) for entry in entries]
        except NotFound:
            raise NoReceipt("the read models lost it, or its board was erased, as it was being read") from None

    def record(self, turns: Sequence[Turn], role: Role = "harness") -> list[Receipt]:
        """Store all of the turns or none, and wait for their receipts."""
        entries = [door.admit(turn, role, redaction=self.settings.redaction) for turn in turns]
        self.submit(entries, all_or_none=True)
        return self.receipts(entries)

    def command(self, caller: Caller, command: Pin | Command, role: Role = "operator") -> Receipt:
        """Carry out a command and wait. One that cannot work is refused before it is stored."""
        return self.receipts([self.send(caller, command, role)])[0]

    def send(self, caller: Caller, command: Pin | Command, role: Role, credential: str = "") -> Entry:
        entry = door.admit_command(caller, command, role, credential=credential, redaction=self.settings.redaction)
        self._check(caller.board, command)
        self.submit([entry])
        return entry

    def _check(self, name: str, command: Pin | Command) -> None:
        match command:
            case Pin():
                parse_scope(command.scope, self.catalogue)
                target = command.replaces
            case Retract() | Challenge() | Confirm():
                target = command.commitment_id
            case Resolve():
                target = command.keep
            case _:
                target = None
        if target is None:
            return
        commitment = (board := self.board(name)).get(target) or coming_changes(board).get(target)
        if commitment is None:
            raise NotFound(f"board {name!r} has no commitment {target!r}")
        if not commitment.live:
            raise BadInput(f"{target} is already {commitment.status}")
        if commitment.policy:
            raise BadInput(f"{target} is a rule of policy {commitment.policy.name}; apply a new version to change it")
        if isinstance(command, Resolve) and commitment.status != "conflicted":
            raise BadInput(f"{target} is in no conflict")

    def board(self, name: str) -> Board:
        """The board as the log has it now."""
        self.catch_up(name)
        return self.views.board(name)

    def waiting_approvals(self, board: str | None = None) -> list[Approval]:
        self.catch_up(board)
        return [each for each in self.approvals_as_last_read() if board in (None, each.board)]

    def approvals_as_last_read(self) -> list[Approval]:
        """An ask about rules stops waiting once they are all kept, dropped or lifted. A collision names no rule."""
        return [each for each in self.views.approvals.waiting(door.now()) if self._is_still_asked(each)]

    def _is_still_asked(self, approval: Approval) -> bool:
        coming = coming_changes(board := self.views.board(approval.board))
        applied = self.views.board(POLICY_BOARD)  # It alone has the rules of a policy that a delegate inherited.
        rules = [coming.get(each) or board.get(each) or applied.get(each) for each in approval.commitment_ids]
        return not rules or any(each and each.is_asked_about for each in rules)

    def require_sound(self, name: str) -> None:
        if reason := self.views.halts().get(name):
            raise BrokenChain(f"board {name!r} is halted: {reason}. `scorekeeper verify` says more")

    def digest(self, caller: Caller) -> str:
        board = self.board(caller.board)
        self.require_sound(caller.board)
        return digest(board, lineage_of(board, Actor(caller.agent, caller.session), caller.parent, caller.link).holders)

    def gate(self, request: GateRequest, role: Role = "harness") -> Answer:
        """Judge a call that is about to run. A denial or a warning becomes a receipt."""
        return finish(self.gatekeeper.answer(request, role, "", time.monotonic()))

    def judge(self, request: GateRequest, files: Collection[str] = ()) -> Answer:
        """The gate's answer from the board as last read, with nothing recorded, as if `files` had been loaded."""
        answer = judge_request(request, self.views.board(request.board), self.settings, files)
        answer = answer.if_granted or answer
        if answer.decision == "allow" and self.settings.gate_mode != "off":
            self.require_sound(request.board)  # What a halted board has missed might forbid this.
        return answer

    def replay(self) -> int:
        """Rebuild every read model from the receipts, and say how many there are."""
        self.runtime.rebuild()
        self.catch_up()
        self._wrote = True
        return self.views.history.last_row()

    @property
    def _scoreboard_path(self) -> Path:
        is_taken = (self.settings.home / "commitments").is_dir()  # There, the usual name is scorekeeper 0.4's file.
        return self.settings.home / ("scoreboard-fleet.md" if is_taken else "scoreboard.md")

    def refresh_scoreboard(self, *, always: bool = False) -> None:
        """Bring scoreboard.md up to date after writes. A process that stays open calls this now and then."""
        if not (self._wrote or always):
            return
        path = self._scoreboard_path
        # It is a cache, so a failure can wait. The lock keeps a slower process from writing an older board over it.
        with suppress(Unavailable, OSError), self.views.writing():
            boards = [self.views.board(name) for name in self.views.boards.with_commitments()]
            page = scoreboard.as_markdown(boards, self.views.scores.of_board)
            if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != page:
                write_atomically(str(path), page)
            self._wrote = False
