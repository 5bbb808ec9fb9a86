"""The client for asyncio."""

from pathlib import Path
from typing import Self

from scorekeeper.services.client.calls import Calls
from scorekeeper.services.client.synchronous import Client


class AsyncClient(Calls[Client]):
    """`AsyncClient(Client(...))`: the same actor, with the same methods. A call to a gateway uses no thread."""

    def __init__(self, client: Client | None = None) -> None:
        super().__init__(client or Client())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def another(
        self, agent: str, *, session: str | None = None, board: str | None = None, cwd: str | Path | None = None
    ) -> Self:
        return type(self)(self.client.another(agent, session=session, board=board, cwd=cwd))

    def save(self) -> str:
        return self.client.save()

    def resume(self, saved: str) -> Self:
        return type(self)(self.client.resume(saved))

    def environment(self) -> dict[str, str]:
        return self.client.environment()
