"""Reads scorekeeper's own format: a turn on each line."""

from typing import Any

from scorekeeper.events.json_values import Json
from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.adapters.common.sink import Sink
from scorekeeper.services.app.items import Imported, identified

_CONTENT = frozenset({"prompt", "reply", "tools"})


def is_turn(record: Json) -> bool:
    return "agent" in record and not _CONTENT.isdisjoint(record) and "messages" not in record


def resembles_turn(record: Json) -> bool:
    """Whether the record is so like a turn that an error about its fields helps more than one about the format."""
    return not (_CONTENT | {"agent", "turn_id"}).isdisjoint(record) and "hook_event_name" not in record


class TurnReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink

    def feed(self, record: Any) -> None:
        if self._sink.board:
            record = {**record, "board": self._sink.board}
        turn = identified(door.validate(Turn, record), str(self._sink.position))
        self._sink.items.append(Imported(turn, self._sink.origin, len(turn.tools), native=True))

    def finish(self) -> None:
        """Nothing is buffered between lines."""
