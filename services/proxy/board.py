"""The proxy's board, for asyncio. It is the hooks' connection, so a gateway's outage is handled in the same way."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from scorekeeper.events.errors import ScorekeeperError, Unavailable, cause_of
from scorekeeper.events.json_values import Json
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.common.connection import BoardConnection
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.settings import Settings

Result = TypeVar("Result")

_POLL_SECONDS = 0.25

log = logging.getLogger("scorekeeper.proxy")


class ProxyBoard:
    """One thread does all its work, in order, so the gate sees every result that came before a call."""

    def __init__(self, settings: Settings) -> None:
        settings.check()
        prepare(str(settings.home))
        self._state = HookState(settings.home / "hooks.db")
        self._connection = BoardConnection(settings, self._state)
        self._thread = ThreadPoolExecutor(1, "board")

    async def gate(self, caller: Json, tool: Json) -> Json:
        """A call that cannot be checked is stopped."""
        try:
            answer = await self._run(lambda: self._connection.gate(caller | {"tool": tool}))
        except Exception as error:
            answer = {"decision": "deny", "reason": f"scorekeeper could not check this call: {cause_of(error)}"}
        if answer["decision"] != "allow":
            log.warning("%s: %s", answer["decision"], one_line(answer["reason"], 500))
        return answer

    async def record(self, turn: Json) -> None:
        """The call has run, so the host gets its result whatever fails here."""
        try:
            await self._run(lambda: self._connection.record(turn))
        except Exception as error:
            log.error("a call was not recorded: %s", cause_of(error))

    async def approval(self, approval_id: str) -> Json | None:
        with suppress(ScorekeeperError):
            return dict(await self._run(lambda: self._connection.call("approval", id=approval_id)))
        return None

    async def answer(self, approval_id: str, answer: Json) -> None:
        try:
            await self._run(lambda: self._connection.answer(approval_id, answer | {"agent": "mcp-user"}))
        except ScorekeeperError as error:  # Someone answered it elsewhere meanwhile, or it expired.
            log.warning("the user's answer was not recorded: %s", error)

    async def is_answered(self, approval_id: str, *, within_seconds: float) -> bool:
        deadline = time.monotonic() + within_seconds
        while time.monotonic() < deadline:
            if (approval := await self.approval(approval_id)) and approval["status"] != "waiting":
                return True
            await asyncio.sleep(_POLL_SECONDS)
        return False

    def close(self) -> None:
        self._thread.shutdown()
        with suppress(Unavailable, OSError):
            self._connection.publish()
        self._connection.close()
        self._state.close()

    async def _run(self, work: Callable[[], Result]) -> Result:
        def reported() -> Result:
            try:
                return work()
            finally:
                for notice in self._connection.notices():
                    log.warning("%s", notice)

        # Shielded, so that a host that hangs up cannot cost a record that is waiting its turn.
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, reported))
