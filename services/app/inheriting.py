"""Sends a delegate's board the copies that are due to it. See `projections/inheritance.py`."""

from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor
from scorekeeper.events.credentials import INTERNAL, is_token_name
from scorekeeper.events.errors import Unavailable
from scorekeeper.events.inputs import Inherit
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller, GateRequest
from scorekeeper.projections.board import OutsideLink
from scorekeeper.projections.inheritance import due_for
from scorekeeper.services import door
from scorekeeper.services.config.tokens import Grant
from scorekeeper.services.runtime.adoption import AGENT, adoption
from scorekeeper.services.runtime.interface import Runtime, Watcher

_COPIES_IN_AN_ENTRY = 20


class Inheritance:
    def __init__(self, reader: Runtime | Watcher) -> None:
        self._reader = reader

    def before_turns(self, entries: Sequence[Entry]) -> list[Entry]:
        actors = dict.fromkeys(
            (each.board, each.actor, each.link in (None, "delegation") and each.parent_receipt_id, each.credential)
            for each in entries
            if each.type == "turn"
        )
        try:
            return _once(
                each for board, actor, parent, by in actors for each in self._due(board, actor, parent or "", by)
            )
        except Unavailable:  # A write must not depend on the read models. The next turn or call brings the copies.
            return []

    def before_call(self, request: GateRequest, credential: str) -> list[Entry]:
        parent = request.parent if request.link in (None, "delegation") else None
        return _once(self._due(request.board, Actor(request.agent, request.session), parent or "", credential))

    def _due(self, name: str, actor: Actor, parent_receipt_id: str, credential: str) -> Iterator[Entry]:
        board = self._reader.views.board(name)
        parents_board = board.outside_links.board_of(parent_receipt_id) if parent_receipt_id else None
        is_relevant = parents_board and (parents_board != name or board.outside_links.exist())
        named = OutsideLink(parent_receipt_id, credential, door.now()) if is_relevant else None
        for due in due_for(board, actor, named, self._may_see):
            yield from (adoption(each, name) for each in due.policies)
            starts = range(0, len(due.started), _COPIES_IN_AN_ENTRY)
            commands = [Inherit(commitments=tuple(due.started[n : n + _COPIES_IN_AN_ENTRY])) for n in starts]
            # Last, so that a rule that is replaced never leaves a gap.
            for command in commands + [Inherit(ended=tuple(due.ended))] * bool(due.ended):
                turn_id = "inherit:" + ids.derive(command.model_dump_json(), length=24)
                yield door.admit_command(
                    Caller(board=name, agent=AGENT),
                    command,
                    "operator",
                    turn_id=turn_id,
                    credential=f"{INTERNAL}inheritance",
                )

    def _may_see(self, credential: str, board: str) -> bool:
        """A copy shows a board's rules, so a token that may not read that board brings none from it."""
        if not (named := self._reader.views.tokens.named(credential)):
            return not is_token_name(credential)
        # A link outlasts its token, so a revoked one keeps its limits.
        return all(
            Grant.of(each.token).sees(board) for each in [each for each in named if not each.revoked_at] or named[-1:]
        )


def in_order(entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
    """The entries in batches, so that a parent on another board has its receipt before its child is sent."""
    start, boards = 0, dict[str, str]()
    for index, entry in enumerate(entries):
        if boards.get(entry.parent_receipt_id or "", entry.board) != entry.board:
            yield entries[start:index]
            start, boards = index, {}
        boards[entry.receipt_id] = entry.board
    yield entries[start:]


def _once(entries: Iterable[Entry]) -> list[Entry]:
    return list({each.receipt_id: each for each in entries}.values())
