"""What the clients of one `Client(...)` share: a transport, and what to do while it is down."""

import json
import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, cast

from scorekeeper.events import ids
from scorekeeper.events.errors import BadConfig, BadInput, NoAnswer, NoReceipt, NotPermitted, Unavailable
from scorekeeper.services.client.answers import Receipt
from scorekeeper.services.client.blocking import IS_BLOCKING
from scorekeeper.services.client.transport import open_transport
from scorekeeper.services.config.settings import Settings

Fail = Literal["open", "closed"]

MAX_HELD_TURNS = 1000
_WRITE_SECONDS = 40
"""Longer than a gateway waits for a receipt."""
_NETWORK_SECONDS = 5
_BACKOFF_SECONDS = 5
_REFUSALS = (BadInput, NotPermitted)

log = logging.getLogger("scorekeeper.client")


class Connection:
    """With `fail` set, turns are held in memory during an outage, and are sent in order before the next call."""

    def __init__(self, settings: Settings, timeout: float | None, fail: Fail | None) -> None:
        self.fail = fail or settings.get("FAIL")
        if self.fail not in (None, "open", "closed"):
            raise BadConfig(f"fail is {self.fail!r}; it must be open or closed")
        if (given := settings.get("TIMEOUT") if timeout is None else timeout) is not None:
            self._transport = open_transport(settings, _seconds(given))
        else:
            gate_seconds = settings.gate_seconds + _NETWORK_SECONDS if settings.url else None
            self._transport = open_transport(settings, _WRITE_SECONDS, gate_seconds)
        self._held: dict[str, tuple[dict[str, Any], Callable[[Receipt], None]]] = {}
        self._outage, self._retry_at = "", 0.0

    async def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        await self._send_held()
        return await self._send(operation, body, **parameters)

    async def read(self, operation: str, /, **parameters: str) -> Any:
        """None in an outage, if `fail` is set."""
        try:
            self._raise_if_backing_off()
            return await self.call(operation, **parameters)
        except Unavailable:
            if not self.fail:
                raise
            return None

    async def post(self, turn: dict[str, Any], on_receipt: Callable[[Receipt], None]) -> Receipt:
        """`on_receipt` is called once the turn has one: now, or after an outage."""
        try:
            self._raise_if_backing_off()
            await self._send_held()
            on_receipt(receipt := await self._post(turn))
            return receipt
        except Unavailable as error:
            if not self.fail:
                raise
            if len(self._held) >= MAX_HELD_TURNS:
                raise Unavailable(f"{MAX_HELD_TURNS} turns are already held, so this one is not: {error}") from None
            receipt = _placeholder_receipt(turn, str(error))
            if not isinstance(error, NoReceipt):
                self._held[receipt["receipt_id"]] = json.loads(json.dumps(turn, default=str)), on_receipt
            return receipt

    async def gate(self, request: dict[str, Any], sequence: Callable[[], int]) -> dict[str, Any]:
        """`sequence` is read after the held turns are sent, so that the gate waits for them too."""
        try:
            await self._send_held()
            return await self._gate(request, sequence())
        except Unavailable as error:
            if not self.fail:
                raise
            if self._held and not isinstance(error, NoAnswer):  # A gateway that takes no turns may still refuse a call.
                with suppress(Unavailable):
                    if (answer := await self._gate(request, sequence()))["decision"] == "deny":
                        return answer
            reason = f"This call could not be checked: {error}."
            log.warning("failing %s: %s", self.fail, reason)
            if self.fail == "open":
                return {"decision": "warn", "reason": reason, "commitment_ids": []}
            return {"decision": "deny", "reason": f"{reason} Try again shortly.", "commitment_ids": []}

    async def close(self) -> None:
        try:
            await self._send_held()
        except Unavailable as error:
            log.error("%d turns were never recorded: %s", len(self._held), error)
        if IS_BLOCKING.get():
            self._transport.close()
        else:
            await self._transport.close_async()

    def _raise_if_backing_off(self) -> None:
        """After a failure only the gate tries again at once, so a hung gateway costs one time-out a tool call."""
        if self.fail and time.monotonic() < self._retry_at:
            raise Unavailable(self._outage)

    async def _send_held(self) -> None:
        """Two callers may both send a turn. It has an id, so the second is a repeat."""
        for receipt_id, (turn, on_receipt) in list(self._held.items()):
            with suppress(NoReceipt, *_REFUSALS):
                try:
                    on_receipt(await self._post(turn))
                except _REFUSALS as error:
                    log.error("the turn for %s was held, and is now refused: %s", receipt_id, error)
                    # A delegate may have named it as its parent, and would be bound by nothing without it.
                    on_receipt(await self._post(turn | {"prompt": None, "reply": "", "tools": []}))
            self._held.pop(receipt_id, None)

    async def _post(self, turn: dict[str, Any]) -> Receipt:
        return cast(Receipt, (await self._send("post_turns", turn, wait="true"))["receipts"][0])

    async def _gate(self, request: dict[str, Any], sequence: int) -> dict[str, Any]:
        return dict(await self._send("gate", request | {"min_sequence": sequence}, board=request["board"]))

    async def _send(self, operation: str, body: Any, /, **parameters: str) -> Any:
        try:
            if IS_BLOCKING.get():
                answer = self._transport.call(operation, body, **parameters)
            else:
                answer = await self._transport.call_async(operation, body, **parameters)
        except NoAnswer as error:
            self._outage, self._retry_at = str(error), time.monotonic() + _BACKOFF_SECONDS
            raise
        self._retry_at = 0
        return answer


def _seconds(given: float | str) -> float:
    with suppress(ValueError):
        if 0 < float(given) < math.inf:
            return float(given)
    raise BadConfig(f"the time-out is {given!r}; it must be a number of seconds above 0")


def _placeholder_receipt(turn: dict[str, Any], cause: str) -> Receipt:
    """It has the id that the real one will have, so that a delegate can name it as its parent."""
    return {
        "receipt_id": ids.receipt_id(turn["board"], turn["turn_id"]),
        "parent_receipt_id": turn.get("parent_receipt_id"),
        "board": turn["board"],
        "agent": turn["agent"],
        "sequence": 0,
        "rulings": [],
        "commitments": [],
        "relied_on": [],
        "problem": f"this is not a receipt, as the turn has none yet: {cause}",
    }
