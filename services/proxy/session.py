"""What the proxy does with each message, on either transport."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from scorekeeper.events import ids
from scorekeeper.events.json_values import Json, dumped, mapping, mappings, word
from scorekeeper.services.proxy import messages
from scorekeeper.services.proxy.board import ProxyBoard
from scorekeeper.services.proxy.messages import OURS, Call, id_key

Value = TypeVar("Value")

MAX_REMEMBERED = 10_000
"""Of sessions, and of calls that are to be repeated. A forgotten call is only gated again."""


class Route(NamedTuple):
    """Where one message from the host can go."""

    forward: Callable[[Json | None], Awaitable[None]]
    """To the server: the bytes that came, or this in their place."""
    reply: Callable[[Json], Awaitable[None]]
    """To the host."""


@dataclass
class Proxy:
    """What all the sessions with one server share."""

    board: ProxyBoard
    caller: Json
    wait_seconds: float
    annotations: dict[str, Json] = field(default_factory=dict)
    """Of each tool, as the server last listed it."""
    resumable: dict[str, bool] = field(default_factory=dict)
    """Allowed calls that the server answered with `input_required`. A repeat goes on with the same call."""


class Session:
    def __init__(self, proxy: Proxy) -> None:
        self._proxy, self._board, self.caller = proxy, proxy.board, proxy.caller
        self._capabilities: Json = {}
        self._listings: set[str] = set()
        self._running: dict[str, Call] = {}
        self._held: dict[str, asyncio.Task[None]] = {}
        self._questions: dict[str, asyncio.Future[Json]] = {}
        self._host_has_left = asyncio.Event()

    async def from_host(self, message: Json, route: Route) -> "asyncio.Task[None] | None":
        """Returns a task if the message is a call that waits for a person, so that other messages can pass it."""
        method, params = message.get("method"), mapping(message.get("params"))
        if messages.is_call(message):
            return await self._screen(Call(message), route)
        if method is None and word(message, "id").startswith(OURS):
            if (question := self._questions.get(message["id"])) and not question.done():
                question.set_result(mapping(message.get("result")))
            return None
        if method == "initialize":
            self._capabilities = mapping(params.get("capabilities"))
        elif method == "tools/list":
            self._listings.add(id_key(message.get("id")))
        elif method == "notifications/cancelled" and (held := self._held.get(id_key(params.get("requestId")))):
            held.cancel()
        await route.forward(None)
        return None

    @property
    def awaits_response(self) -> bool:
        """If not, what the server sends need not be parsed."""
        return bool(self._running or self._listings)

    async def from_server(self, message: Json) -> None:
        """Call this before passing the message on, so that the host never acts on a result that is not on the board."""
        if "method" in message:
            return
        key, result = id_key(message.get("id")), mapping(message.get("result"))
        if key in self._listings:
            self._listings.remove(key)
            listed = mappings(result.get("tools"))
            self._proxy.annotations |= {word(each, "name"): mapping(each.get("annotations")) for each in listed}
        elif call := self._running.pop(key, None):
            if result.get("resultType") == "input_required":
                remember(self._proxy.resumable, self._resume_key(call, word(result, "requestState")), True)
            else:
                await self._board.record(self.caller | {"tools": [self._tool(call) | messages.outcome(message)]})

    async def stop_waiting(self) -> None:
        """The host will send no more, so the calls that wait for a person are answered as stopped."""
        self._host_has_left.set()
        await asyncio.gather(*self._held.values(), return_exceptions=True)

    async def close(self) -> None:
        """A call with no result may or may not have run. It is noted in words, as neither a success nor a failure."""
        calls, self._running = self._running.values(), {}
        if names := ", ".join(word(each.params, "name") for each in calls):
            note = f"These calls reached the MCP server, and no result came back: {names}."
            await self._board.record(self.caller | {"prompt": {"from": "automatic", "text": note}})

    async def _screen(self, call: Call, route: Route) -> "asyncio.Task[None] | None":
        if call.state.startswith(OURS):
            if (approval := await self._board.approval(call.state.removeprefix(OURS))) and self._may_answer(approval):
                await self._pass_on_answer(approval, call.users_reply)
            call = call.without_reply()
            await self._conclude(call, await self._gate(call), route, is_changed=True)
        elif self._proxy.resumable.pop(self._resume_key(call, call.state), False):
            await self._conclude(call, {"decision": "allow"}, route)
        elif (answer := await self._gate(call)).get("approval_id") and "id" in call.message:
            self._held[id_key(call.message["id"])] = task = asyncio.create_task(self._hold(call, answer, route))
            return task
        else:
            await self._conclude(call, answer, route)
        return None

    async def _hold(self, call: Call, answer: Json, route: Route) -> None:
        try:
            approval = await self._board.approval(answer["approval_id"])
            capabilities = call.capabilities if call.is_stateless else self._capabilities
            if not (approval and self._may_answer(approval) and messages.shows_forms(capabilities)):
                waiting = self._board.is_answered(answer["approval_id"], within_seconds=self._proxy.wait_seconds)
            elif call.is_stateless:
                await route.reply(call.needs_answer(approval))
                return
            else:
                waiting = self._elicit(approval, route)
            if await self._unless_host_leaves(waiting):
                answer = await self._gate(call)
        finally:
            self._held.pop(id_key(call.message["id"]), None)
        await self._conclude(call, answer, route)

    async def _unless_host_leaves(self, waiting: Awaitable[bool]) -> bool:
        answered, left = asyncio.ensure_future(waiting), asyncio.ensure_future(self._host_has_left.wait())
        try:
            await asyncio.wait((answered, left), return_when=asyncio.FIRST_COMPLETED)
            return answered.done() and answered.result()
        finally:
            answered.cancel()
            left.cancel()
            await asyncio.gather(answered, return_exceptions=True)

    async def _elicit(self, approval: Json, route: Route) -> bool:
        """Whether the user answered."""
        question_id = OURS + os.urandom(8).hex()
        self._questions[question_id] = question = asyncio.get_running_loop().create_future()
        try:
            await route.reply({"jsonrpc": "2.0", "id": question_id, **messages.elicitation(approval)})
            return await self._pass_on_answer(approval, await question)
        finally:
            del self._questions[question_id]
            if question.cancelled():
                params = {"requestId": question_id}
                await route.reply({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})

    async def _pass_on_answer(self, approval: Json, reply: Json) -> bool:
        if answer := messages.answer_in(reply):
            await self._board.answer(approval["id"], answer)
        return answer is not None

    async def _conclude(self, call: Call, answer: Json, route: Route, *, is_changed: bool = False) -> None:
        if answer["decision"] != "deny":
            self._running[id_key(call.message.get("id"))] = call
            await route.forward(call.message if is_changed else None)
        elif "id" in call.message:
            waiting = f" It waits as {answer['approval_id']}." if answer.get("approval_id") else ""
            await route.reply(call.stopped(answer["reason"] + waiting))

    async def _gate(self, call: Call) -> Json:
        return await self._board.gate(self.caller, self._tool(call))

    def _tool(self, call: Call) -> Json:
        annotations = self._proxy.annotations.get(word(call.params, "name"))
        return call.tool | ({"annotations": annotations} if annotations else {})

    def _may_answer(self, approval: Json) -> bool:
        """The user at the host answers only their own agent's asks, and none that is for an approver."""
        return approval["approver"] == "user" and all(approval[key] == self.caller[key] for key in ("agent", "session"))

    def _resume_key(self, call: Call, state: str) -> str:
        return ids.derive(dumped([self.caller, call.tool, state]), length=32)


def remember(recent: dict[str, Value], key: str, value: Value) -> Value | None:
    """Returns the oldest value, if it had to make room."""
    recent.pop(key, None)
    recent[key] = value
    return recent.pop(next(iter(recent))) if len(recent) > MAX_REMEMBERED else None
