"""The client for asyncio. Each call runs on a thread, so the loop is never blocked."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, ParamSpec, Self, TypeVar

from scorekeeper.services.client.answers import Approval, Commitment, Decision, Receipt, ToolUse
from scorekeeper.services.client.synchronous import Client, Speaker

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def _off_the_loop(call: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    import asyncio

    return await asyncio.to_thread(call, *args, **kwargs)


class AsyncClient:
    """`AsyncClient(Client(...))`. The methods are those of `Client`."""

    def __init__(self, client: Client | None = None) -> None:
        self.client = client or Client()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await _off_the_loop(self.client.close)

    async def hear(self, text: str, speaker: Speaker = "human") -> Receipt:
        return await _off_the_loop(self.client.hear, text, speaker)

    async def record(self, reply: str = "", tools: Sequence[ToolUse] = (), *, turn_id: str | None = None) -> Receipt:
        return await _off_the_loop(self.client.record, reply, tools, turn_id=turn_id)

    async def finish(self, reply: str, tools: Sequence[ToolUse] = ()) -> str:
        return await _off_the_loop(self.client.finish, reply, tools)

    async def gate(self, tool: str, arguments: Mapping[str, Any]) -> Decision:
        return await _off_the_loop(self.client.gate, tool, arguments)

    async def approvals(self) -> list[Approval]:
        return await _off_the_loop(self.client.approvals)

    async def approve(
        self, approval_id: str, approve: bool = True, *, rule: Literal["keep", "drop"] | None = None
    ) -> Receipt:
        return await _off_the_loop(self.client.approve, approval_id, approve, rule=rule)

    async def digest(self) -> str:
        return await _off_the_loop(self.client.digest)

    async def findings(self) -> list[Receipt]:
        return await _off_the_loop(self.client.findings)

    async def pin(
        self, claim: str, scope: Sequence[str] = (), kind: str = "decision", *, locked: bool = False
    ) -> Receipt:
        return await _off_the_loop(self.client.pin, claim, scope, kind, locked=locked)

    async def commitments(self) -> list[Commitment]:
        return await _off_the_loop(self.client.commitments)

    async def delegate(self, agent: str, brief: str, *, session: str | None = None) -> Self:
        return type(self)(await _off_the_loop(self.client.delegate, agent, brief, session=session))

    def environment(self) -> dict[str, str]:
        return self.client.environment()
