"""Erasing boards, on an operator's order or because they are idle, and saying what that could not remove."""

import time
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from pydantic import Field

from scorekeeper.events.credentials import INTERNAL
from scorekeeper.events.errors import BadInput, NotFound, Unavailable
from scorekeeper.events.inputs import Erase, Hold
from scorekeeper.events.model import Frozen
from scorekeeper.events.policies import BUDGET_BOARD, OWN_BOARDS, Globs
from scorekeeper.events.stages import Entry, Receipt, Role
from scorekeeper.events.times import later_by
from scorekeeper.events.turn import Caller
from scorekeeper.projections.text import counted
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.app.steps import Steps, until
from scorekeeper.services.config.settings import Settings

RETENTION_AGENT = "retention"
_PATIENCE_SECONDS = 60
_BOARDS_AT_A_TIME = 5000
_SWEEP_SECONDS = 3600
_RETRY_SECONDS = 60


class Retention(Frozen):
    days: int | None = Field(default=None, ge=1, le=36_500)
    boards: Globs = ("*",)

    @classmethod
    def of(cls, settings: Settings) -> "Retention":
        return settings.section("retention", cls, {"days": settings.get("RETENTION_DAYS")})


def send(service: BoardService, caller: Caller, command: Erase | Hold, role: Role, credential: str) -> Entry:
    """What cannot work is refused before it is stored. The detector has the last word, in log order."""
    from scorekeeper.services.detector.erasure import obstacle  # Other operations should not pay for the rules.

    board = service.board(caller.board)
    service.require_sound(board.name)
    if cause := obstacle(board, role, command):
        raise BadInput(cause)
    if not (board.sequence or any(each.owner == board.name for each in service.log.dead_letters())):
        raise NotFound(f"there is no board {board.name!r}")
    return service.send(caller, command, role, credential)


def finish(service: BoardService, records: Sequence[Receipt]) -> Steps[None]:
    """Until this home's files hold nothing of those boards, and their keys are destroyed."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    if not (yield from until(lambda: service.scrubber.finish(service.views), deadline)):
        raise Unavailable("the erasure is recorded, and another process is still rewriting the home's files")
    if not (yield from until(lambda: not any(service.log.is_erasing(e.board, e.sequence) for e in records), deadline)):
        raise Unavailable("the erasure is recorded, but the key is not destroyed yet; are all workers running?")


def idle_boards(service: BoardService, retention: Retention) -> list[str]:
    """Idle counts from when the last input was recorded, so an old history that was just imported is not idle."""
    if retention.days is None:
        return []
    service.catch_up()
    views, cutoff = service.views, later_by(door.now(), -retention.days * 86_400)
    exempt = {*OWN_BOARDS, *views.erasures.holds(), *views.halts()}
    return [
        board
        for board, sequence in views.erasures.last_used_before(cutoff)
        if board not in exempt
        and any(fnmatchcase(board, each) for each in retention.boards)
        and views.history.at(board, sequence).recorded_at < cutoff
    ]


def send_for_idle(service: BoardService, retention: Retention, boards: Sequence[str]) -> list[Entry]:
    """Several gateways may send the same erasure, and a turn that gets in ahead of it saves its board."""
    reason = f"idle for {counted(retention.days or 0, 'day')}"
    entries = [
        door.admit_command(
            Caller(board=board, agent=RETENTION_AGENT),
            Erase(reason=reason, if_sequence=(sequence := service.views.head(board).sequence)),
            "operator",
            turn_id=f"retention:{sequence}",
            credential=f"{INTERNAL}retention",
        )
        for board in boards
    ]
    if entries:
        service.submit(entries)
    return entries


class Sweeper:
    """Applies the retention setting in a gateway. Each erasure rewrites the home's files, so they go together."""

    def __init__(self, service: BoardService) -> None:
        self._service, self._retention, self._due = service, Retention.of(service.settings), 0.0

    def step(self) -> None:
        if self._retention.days and time.monotonic() >= self._due:
            self._due = time.monotonic() + _RETRY_SECONDS
            boards = idle_boards(self._service, self._retention)
            send_for_idle(self._service, self._retention, boards[:_BOARDS_AT_A_TIME])
            if len(boards) <= _BOARDS_AT_A_TIME:
                self._due = time.monotonic() + _SWEEP_SECONDS


def remains(service: BoardService, board: str, sees: Callable[[str], bool] = bool) -> Iterator[str]:
    """What may still hold something of the board, besides backups and exports. It names only boards that one `sees`."""
    views, home = service.views, service.settings.home
    yield from service.log.remains(board)
    yield from views.cache.remains()
    for name in views.erasures.boards_with_copies():
        if any(each.inherited_from == board for each in views.board(name).commitments()):
            which = f"Board {name!r}" if sees(name) else "A board that this token is not for"
            yield f"{which} holds copies of the rules that bound its delegates. They go when it is erased."
    if views.head(BUDGET_BOARD).sequence:
        yield f"Board {BUDGET_BOARD!r} keeps the amount, time and agent's name of each share that a call took."
    if unplaced := sum(each.named_board is None for each in service.log.dead_letters()):
        yield f"No board is named by {counted(unplaced, 'dead letter')}. See `scorekeeper dead-letters`."
    if service.settings.kafka and (home / "log.db").exists():
        yield f"{home / 'log.db'} is the log from before `migrate`. Delete it and views.db, or erase there too."
    if (home / "commitments").is_dir():
        yield f"The files of scorekeeper 0.4 in {home} are untouched."
