"""What importers find, through the door and into the log. Good input goes in whatever is wrong with the rest."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scorekeeper.events import ids
from scorekeeper.events.errors import BadInput, NotPermitted
from scorekeeper.events.log.interface import DeadLetter, reused_id
from scorekeeper.events.stages import Entry, Role
from scorekeeper.events.turn import PEOPLE, Caller
from scorekeeper.projections.text import counted
from scorekeeper.services import door
from scorekeeper.services.app.items import CARRIED_AGENT, Carried, Imported, Item, Notice, Rejected
from scorekeeper.services.app.service import BoardService

_BATCH_TURNS = 500
_BATCH_CHARACTERS = 8_000_000
_MAX_PROBLEMS_KEPT = 50
_WAIT_SECONDS = 300


@dataclass
class Tally:
    turns: int = 0
    new: int = 0
    changed: int = 0
    """Turns of other tools' histories that are already on the board with other content."""
    human_prompts: int = 0
    tool_calls: int = 0
    rejected: int = 0
    agents: set[str] = field(default_factory=set)
    boards: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    @classmethod
    def total(cls, parts: Iterable["Tally"]) -> "Tally":
        whole = cls()
        for part in parts:
            for name, value in vars(part).items():
                if isinstance(value, list):
                    for line in value:
                        _note(getattr(whole, name), line)
                elif isinstance(value, set):
                    getattr(whole, name).update(value)
                else:
                    setattr(whole, name, getattr(whole, name) + value)
        return whole

    def all_notices(self) -> list[str]:
        changed = "of a forked or edited history differed from the stored copy, which stands"
        return [*self.notices, f"{counted(self.changed, 'turn')} {changed}"] if self.changed else self.notices

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"notices": self.all_notices(), "agents": len(self.agents), "boards": sorted(self.boards)}


class Ingestion:
    """`acknowledge` hears of each batch of entries once it is durable."""

    def __init__(
        self,
        service: BoardService,
        role: Role = "harness",
        board: str | None = None,
        acknowledge: Callable[[Sequence[Entry]], None] | None = None,
    ) -> None:
        self._service, self._role, self._board, self._acknowledge = service, role, board, acknowledge
        self._batch: list[tuple[Imported | Carried, Entry]] = []
        self._letters: list[DeadLetter] = []
        self._last: dict[str, Entry] = {}
        self._held = 0
        self.tally = Tally()

    def knows(self, board: str, turn_id: str) -> bool:
        return self._service.views.board(board).turn(ids.receipt_id(board, turn_id)) is not None

    def run(self, items: Iterable[Item], *, wait: bool = True) -> Tally:
        """With `wait`, returns once every good turn has its receipt."""
        self._service.catch_up()
        for item in items:
            self._take(item)
            if len(self._batch) + len(self._letters) >= _BATCH_TURNS or self._held > _BATCH_CHARACTERS:
                self._flush()
        self._flush()
        self._service.catch_up()
        if wait:
            self._service.receipts(list(self._last.values()), _WAIT_SECONDS)
        return self.tally

    def _take(self, item: Item) -> None:
        redaction = self._service.settings.redaction
        try:
            match item:
                case Imported(turn=turn):
                    self._batch.append(
                        (item, door.admit(turn, self._role, credential=item.credential, redaction=redaction))
                    )
                    self._held += len(turn.reply) + sum(len(call.output) + 2000 for call in turn.tools)
                case Carried():
                    caller, time = Caller(board=item.board, agent=CARRIED_AGENT), item.body.commitments[0].time
                    entry = door.admit_command(
                        caller, item.body, "operator", turn_id=item.turn_id, time=time, redaction=redaction
                    )
                    self._batch.append((item, entry))
                case Rejected():
                    self._reject(*item, self._board)
                case Notice():
                    _note(self.tally.notices, f"{item.origin}: {item.message}")
        except (BadInput, NotPermitted) as error:
            self._reject(
                item.origin, str(error), _payload(item), item.turn.board if isinstance(item, Imported) else None
            )

    def _reject(self, origin: str, reason: str, payload: str, board: str | None = None) -> None:
        self.tally.rejected += 1
        data, redaction = payload.encode(errors="replace"), self._service.settings.redaction
        self._letters.append(door.dead_letter(origin, reason, data, self._role, board, redaction=redaction))
        _note(self.tally.problems, f"{origin}: {self._letters[-1].reason}")

    def _flush(self) -> None:
        batch, self._batch, self._held = self._batch, [], 0
        outcomes, stored = self._service.submit([entry for _, entry in batch]) if batch else [], []
        for (item, entry), outcome in zip(batch, outcomes, strict=True):
            if outcome == "reused" and isinstance(item, Imported) and item.native:
                self._reject(item.origin, str(reused_id(entry)), _payload(item), entry.board)
            else:
                self._count(item, entry, outcome == "new")
                self.tally.changed += outcome == "reused"
                stored.append(entry)
        if self._letters:
            self._service.log.add_dead_letters(self._letters)
            self._letters = []
        if self._acknowledge:
            self._acknowledge(stored)

    def _count(self, item: Imported | Carried, entry: Entry, is_new: bool) -> None:
        tally = self.tally
        tally.turns += 1
        tally.new += is_new
        tally.agents.add(entry.agent)
        tally.boards.add(entry.board)
        if is_new or entry.board not in self._last:
            self._last[entry.board] = entry
        if isinstance(item, Imported):
            tally.tool_calls += item.calls
            tally.human_prompts += item.turn.prompt is not None and item.turn.prompt.speaker in PEOPLE


def _note(lines: list[str], line: str) -> None:
    if len(lines) <= _MAX_PROBLEMS_KEPT:
        lines.append(line if len(lines) < _MAX_PROBLEMS_KEPT else "There are more like these, which are not listed.")


def _payload(item: Item) -> str:
    try:
        return item.turn.model_dump_json(exclude_defaults=True) if isinstance(item, Imported) else ""
    except ValueError:  # Nested too deeply even to write out.
        return ""
