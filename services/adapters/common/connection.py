"""The hooks' connection to their board. While a gateway is down, inputs are spooled and the gate uses a mirror."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, NoAnswer, NotFound, NotPermitted, Unavailable, cause_of
from scorekeeper.events.json_values import Json
from scorekeeper.events.log.interface import Record
from scorekeeper.events.model import canonical
from scorekeeper.events.turn import GateRequest, Turn
from scorekeeper.projections.board import Board
from scorekeeper.projections.digest import digest
from scorekeeper.projections.read_models import ReadModels, retried_if_lost
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.services import door
from scorekeeper.services.app.gating import finding_of, judge_request
from scorekeeper.services.app.scrubbing import Scrubber
from scorekeeper.services.client.transport import InProcess, open_transport
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer, as_behind

Result = TypeVar("Result")

_RECEIPT_SECONDS = 5
_NETWORK_SECONDS = 2
_REST_SECONDS = 10
_PAGES_AT_A_TIME = 5
_MEND_THE_MIRROR = "Give the gateway's key in SCOREKEEPER_PUBLIC_KEY, and delete mirror.db."
_CANNOT_ASK = "No answer can be recorded while the gateway is down. Work within the rule, or ask the human to lift it."


class BoardConnection:
    def __init__(self, settings: Settings, state: HookState) -> None:
        self.settings, self._state, self.board = settings, state, settings.board
        self._patience = math.ceil(max(_RECEIPT_SECONDS, settings.gate_seconds))
        self._transport = open_transport(settings, self._patience + _NETWORK_SECONDS)
        self._notices: list[str] = []
        self._scrubber, state.board = Scrubber(settings, "mirror"), self.board

    @cached_property
    def _mirror(self) -> ReadModels:
        return ReadModels(self.settings.home / "mirror.db", Keyring(self.settings).mirrors_trust(), reads_only=True)

    def notices(self) -> list[str]:
        said, self._notices = list(dict.fromkeys(self._notices)), []
        return said

    @property
    def sends_back(self) -> bool:
        return self.settings.sends_back

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        return self._transport.call(operation, body, board=self.board, **parameters)

    def if_reachable(self, work: Callable[[], Result]) -> Result:
        """For calls that can wait. While the gateway is known to be down, it raises at once."""
        return self._unless_resting("log", work)

    def record(self, turn: Json) -> Json | None:
        """The turn's receipt, or None if it had to be spooled."""
        turn = sent = {"board": self.board, **turn}
        if self.settings.url:  # Redacted before it is kept or sent, and dated now, however late it arrives.
            entry = door.admit(given := door.validate(Turn, turn), "harness", redaction=self.settings.redaction)
            turn |= entry.body.model_dump(exclude={"type"})
            turn |= {"turn_id": entry.turn_id, "time": entry.time, "root": entry.root}
            if entry.former_hashes:  # It holds personal data, whose marks must be those that the gateway's gate gave.
                sent = turn | door.without_secrets(given)
        receipt: Json | None = self._either(lambda: self._post(sent), lambda _: self._state.spool(turn))
        return receipt

    def gate(self, request: Json) -> Json:
        answer = self._either(lambda: self._ask_gate(request), lambda cause: self._gate_offline(request, cause))
        if isinstance(self._transport, InProcess) and self._transport.service.outbox.has_unsaved:
            self._notices.append("the disk is full, so this answer may get no receipt")
        return answer

    def answer(self, approval_id: str, answer: Json) -> None:
        """Record what a person answered in the harness's own prompt."""
        self._either(
            lambda: self.call("answer_ask", answer, id=approval_id, role="harness"),
            lambda _: self._state.spool({"board": self.board, "approval_id": approval_id, "answer": answer}),
        )

    def digest(self, actor: Actor) -> str:
        return self._either(
            lambda: str(self.call("digest", **actor._asdict())["digest"]),
            lambda _: self._with_spooled_turns(lambda board: digest(board, board.holders(actor))),
        )

    def findings(self, actor: Actor, after: int) -> Json:
        return self._either(
            lambda: dict(self.call("findings", **actor._asdict(), after=str(after))),
            lambda _: {"receipts": [], "sequence": after},
        )

    def publish(self) -> None:
        """Bring scoreboard.md up to date."""
        if isinstance(self._transport, InProcess):
            self._transport.service.refresh_scoreboard()

    def close(self) -> None:
        self._transport.close()
        if "_mirror" in vars(self):
            self._mirror.close()

    def _either(self, online: Callable[[], Result], offline: Callable[[str], Result]) -> Result:
        """`offline` is given the reason why the gateway is not used."""
        if not self.settings.url:
            return online()

        def after_the_spool() -> Result:
            self._unspool()
            return online()

        try:
            result = self._unless_resting("log", after_the_spool)
        except Unavailable as error:
            self._notices.append(f"{error}. Turns are spooled, and the gate is using the last known board.")
            return offline(str(error))
        with suppress(Exception):  # Whatever is wrong with the mirror, the gateway's answer stands.
            self._unless_resting("mirror", lambda: retried_if_lost(self._follow))
        return result

    def _unless_resting(self, use: str, work: Callable[[], Result]) -> Result:
        """After a failure, that use of the gateway rests for a while, so that not every hook waits out a time-out.

        Each use can fail alone: a gateway whose broker is down still answers the gate.
        """
        resting_until, cause = 0.0, ""
        with suppress(Unavailable):
            resting_until, cause = self._state.get(f"resting {use}") or (0.0, "")
        if time.time() < resting_until:
            raise Unavailable(cause)
        try:
            return work()
        except (Unavailable, NotPermitted) as error:
            rest = (time.time() + self.settings.number("RETRY_SECONDS", _REST_SECONDS), str(error))
            uses = (use, "gate") if use == "log" and isinstance(error, NoAnswer) else (use,)
            with suppress(Unavailable):
                self._state.put(**{f"resting {each}": rest for each in uses})
            raise Unavailable(str(error)) from None

    def _ask_gate(self, request: Json) -> Json:
        return dict(self.call("gate", request))

    def _gate_offline(self, request: Json, cause: str) -> Json:
        asked = door.validate(GateRequest, {"board": self.board, **request})
        mirrored, known = self._judge_offline(asked)
        if mirrored.decision == known.decision == "allow":  # The gateway may know of rules that the mirror lacks.
            with suppress(Unavailable):
                if (theirs := self._unless_resting("gate", lambda: self._ask_gate(request)))["decision"] == "deny":
                    return theirs
        if known.approval:  # An approval exists, and is used, only in the gateway's log.
            known = known.but(reason=f"{known.approval.reason}\n{_CANNOT_ASK}", approval_id=None, approval=None)
        answer = known if self.settings.gate_mode == "off" else as_behind(known, cause, self.settings)
        if known.decision != "allow" or answer.decision == "deny":
            redaction = self.settings.redaction
            entry = door.admit_command(asked, finding_of(asked, answer, redaction), "harness", redaction=redaction)
            late = {"turn_id": entry.turn_id, "time": entry.time, "finding": entry.body.model_dump()}
            try:
                self._state.spool(asked.model_dump(exclude={"tool", "min_sequence"}) | late)
            except Unavailable as error:
                self._notices.append(f"this answer will get no receipt: {error}")
        return answer.model_dump()

    def _judge_offline(self, asked: GateRequest) -> tuple[Answer, Answer]:
        """By the mirror alone, and with the spooled turns too. If one cannot be had, the one before it stands."""
        mirrored = known = Answer(decision="allow")

        def judge(board: Board) -> Answer:
            return judge_request(asked, board, self.settings)

        def judge_both() -> None:
            nonlocal mirrored, known
            if halt := self._mirror.halts().get(self.board):
                self._notices.append(f"the last known board is not whole: {halt}. {_MEND_THE_MIRROR}")
            mirrored = known = judge(self._mirror.board(self.board))
            known = self._with_spooled_turns(judge)

        try:
            retried_if_lost(judge_both)
        except Exception as error:
            self._notices.append(f"the last known board cannot be read in full: {cause_of(error)}")
        return mirrored, known

    def _post(self, turn: Json) -> Json:
        answer = self._transport.call("post_turns", turn, wait="true", timeout=str(self._patience))
        return dict(answer["receipts"][0])

    def _unspool(self) -> None:
        if self._spooled():  # The board may have been erased since, and the spool would bring its words back.
            try:
                retried_if_lost(self._follow)
            except NoAnswer:
                raise
            except Exception:
                pass
        for number, body in self._spooled():
            try:
                if "finding" in body:
                    self._transport.call("post_finding", body, board=body["board"])
                elif "answer" in body:
                    self._transport.call("answer_ask", body["answer"], id=body["approval_id"], role="harness")
                else:
                    self._post(body)
            except (BadInput, NotFound) as error:
                self._notices.append(f"the gateway refused a spooled input, which is kept in hooks.db: {error}")
                self._state.put(**{f"refused {number} {time.time()}": body})
            self._state.unspool(number)

    def _spooled(self) -> list[tuple[int, Json]]:
        try:
            return self._state.spooled()
        except Unavailable as error:
            self._notices.append(f"the spool cannot be read: {error}")
            return []

    def _follow(self) -> None:
        self._mirror.attach(self.settings.url or "")
        for _ in range(_PAGES_AT_A_TIME):
            page = self.call("receipts", after=str(self._mirror.head(self.board).sequence))["receipts"]
            if not self._mirror.follow(Record(0, each["sequence"], self.board, canonical(each)) for each in page):
                break
        self._scrubber.keep_up(self._mirror)

    def _with_spooled_turns(self, ask: Callable[[Board], Result]) -> Result:
        """What the human has said since the gateway went down binds too. The mirror keeps none of it."""
        from scorekeeper.services.runtime.pipeline import Pipeline  # A hook that is online does not load the rules.

        board, pipeline = self._mirror.boards[self.board], Pipeline(self.settings.catalogue)
        turns = [
            door.validate(Turn, body) for _, body in self._spooled() if body.keys().isdisjoint(("finding", "answer"))
        ]
        with self._mirror.cache.snapshot():
            for entry in (door.admit(each, "harness") for each in turns if each.board == self.board):
                if not board.turn(entry.receipt_id):
                    board.fold(pipeline.judge(board, entry))
            return ask(board)
