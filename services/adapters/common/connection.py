"""The hooks' line to the board. When a gateway is down, turns are spooled and the gate works from a mirror."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, NotPermitted, Unavailable
from scorekeeper.events.json_values import Json
from scorekeeper.events.log.interface import Record
from scorekeeper.events.model import canonical
from scorekeeper.events.turn import GateRequest, Turn
from scorekeeper.projections.board import Board
from scorekeeper.projections.digest import digest
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services import door
from scorekeeper.services.adapters.common.hook_state import HookState
from scorekeeper.services.client.transport import InProcess, board_path, open_transport
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import judge_call

Result = TypeVar("Result")

_ANSWER_SECONDS = 7
_REST_SECONDS = 10
_PAGES_AT_A_TIME = 5


class BoardConnection:
    def __init__(self, settings: Settings, state: HookState) -> None:
        self._settings, self._state, self.board = settings, state, settings.board
        self._transport = open_transport(settings, _ANSWER_SECONDS)
        self._mirror = (
            ReadModels(settings.home / "mirror.db", settings.url, Keyring(settings).trust()) if settings.url else None
        )
        self._notices: list[str] = []

    def notices(self) -> list[str]:
        said, self._notices = list(dict.fromkeys(self._notices)), []
        return said

    def call(self, method: str, *parts: str, body: Any = None, **query: str) -> Any:
        return self._transport.call(method, board_path(self.board, *parts), body, query)

    def record(self, turn: Json) -> Json | None:
        """The turn's receipt, or None if it had to be spooled."""
        turn = {"board": self.board, **turn}
        if self._mirror:  # Redacted before it is kept or sent, and dated now, however late it arrives.
            entry = door.admit(door.validate(Turn, turn), "harness")
            turn = (
                turn
                | entry.body.model_dump(exclude={"type"})
                | {"turn_id": entry.turn_id, "time": entry.time, "root": entry.root}
            )
        receipt: Json | None = self._either(lambda: self._post(turn), lambda _: None, lambda: self._state.spool(turn))
        return receipt

    def gate(self, request: Json) -> Json:
        def offline(board: Board) -> Json:
            asked, settings = door.validate(GateRequest, {"board": self.board, **request}), self._settings
            return judge_call(asked, board, settings.catalogue, settings).model_dump()

        return self._either(lambda: dict(self.call("POST", "gate", body=request)), offline)

    def digest(self, actor: Actor) -> str:
        return self._either(
            lambda: str(self.call("GET", "digest", **actor._asdict())["digest"]),
            lambda board: digest(board, board.lineage(actor)),
        )

    def findings(self, actor: Actor, after: int) -> Json:
        return self._either(
            lambda: dict(self.call("GET", "findings", **actor._asdict(), after=str(after))),
            lambda _: {"receipts": [], "sequence": after},
        )

    def publish(self) -> None:
        """Bring scoreboard.md up to date."""
        if isinstance(self._transport, InProcess):
            self._transport.service.refresh_scoreboard()

    def _post(self, turn: Json) -> Json:
        answer = self._transport.call("POST", "/v1/turns", turn, {"wait": "true", "timeout": str(_ANSWER_SECONDS - 2)})
        return dict(answer["receipts"][0])

    def _either(
        self, online: Callable[[], Result], offline: Callable[[Board], Result], keep: Callable[[], None] | None = None
    ) -> Result:
        if self._mirror is None:
            return online()
        if time.time() >= (self._state.get("resting_until") or 0):
            try:
                self._unspool()
                result = online()
            except (Unavailable, NotPermitted) as error:
                self._state.put(
                    resting_until=time.time() + self._settings.number("RETRY_SECONDS", _REST_SECONDS),
                    trouble=str(error),
                )
            else:
                with suppress(Unavailable):
                    self._follow(self._mirror)
                return result
        self._notices.append(
            f"{self._state.get('trouble')}. Turns are spooled, and the gate is using the last known board."
        )
        if keep:
            keep()
        return self._as_it_would_be(self._mirror, offline) if keep is None else offline(self._mirror.board(self.board))

    def _unspool(self) -> None:
        for number, turn in self._state.spooled():
            try:
                self._post(turn)
            except BadInput as error:
                self._notices.append(f"the gateway refused a spooled turn, which is kept in hooks.db: {error}")
                self._state.put(**{f"refused {number} {time.time()}": turn})
            self._state.unspool(number)

    def _follow(self, mirror: ReadModels) -> None:
        for _ in range(_PAGES_AT_A_TIME):
            page = self.call("GET", "receipts", after=str(mirror.head(self.board).sequence))["receipts"]
            if not page:
                return
            with mirror.writing():
                mirror.follow(Record(0, each["sequence"], self.board, canonical(each)) for each in page)

    def _as_it_would_be(self, mirror: ReadModels, ask: Callable[[Board], Result]) -> Result:
        """What the human has said since the gateway went down binds too. None of this is kept."""
        from scorekeeper.services.detector import decide
        from scorekeeper.services.extractor.worker import extract

        board, catalogue = mirror.board(self.board), self._settings.catalogue
        mirror.db.execute("BEGIN IMMEDIATE")
        try:
            for entry in (door.admit(door.validate(Turn, turn), "harness") for _, turn in self._state.spooled()):
                if not board.turn(entry.receipt_id):
                    board.fold(decide(board, extract(entry, catalogue), catalogue))
            return ask(board)
        finally:
            mirror.db.rollback()

    def close(self) -> None:
        self._transport.close()
        if self._mirror:
            self._mirror.close()
