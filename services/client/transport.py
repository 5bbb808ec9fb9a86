"""Two ways to call an operation: over HTTP, and in this process."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import quote, urlencode, urlsplit

from scorekeeper.events import errors
from scorekeeper.services.client.routes import ROUTES

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    import httpx2

    from scorekeeper.services.config.settings import Settings

_ERRORS: dict[int, type[errors.ScorekeeperError]] = {
    400: errors.BadInput, 401: errors.NotPermitted, 403: errors.NotPermitted,
    404: errors.NotFound, 409: errors.TurnIdReused, 413: errors.TooLarge,
}  # fmt: skip
_HEADERS = {"Content-Type": "application/json", "User-Agent": "scorekeeper-fleet"}
_IDLE_CONNECTIONS = 20


class Transport(Protocol):
    """Any thread and any event loop may use one."""

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any: ...

    async def call_async(self, operation: str, body: Any = None, /, **parameters: str) -> Any: ...

    def close(self) -> None: ...

    async def close_async(self) -> None: ...


def open_transport(settings: "Settings", timeout: float = 40, gate_timeout: float | None = None) -> Transport:
    if settings.url:
        return Http(settings.url, settings.token, timeout, gate_timeout or timeout)
    try:
        return InProcess(settings)
    except ModuleNotFoundError as error:
        if error.name != "scorekeeper.services.app":
            raise
        raise errors.BadConfig(
            "scorekeeper-fleet-client needs a gateway: set SCOREKEEPER_URL, or install scorekeeper-fleet in its place"
        ) from None


class Http:
    """A connection cannot be shared with a forked process or another event loop, so each has a pool of its own."""

    def __init__(self, url: str, token: str | None, timeout: float, gate_timeout: float) -> None:
        self._url, self._timeout, self._gate_timeout = urlsplit(url), timeout, gate_timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise errors.BadConfig(f"the gateway's address is {url!r}; it must start with http:// or https://")
        if token and not (token.isascii() and token.isprintable()):
            raise errors.BadConfig("the token holds characters that a header cannot")
        self._headers = _HEADERS | ({"Authorization": f"Bearer {token}"} if token else {})
        self._pools: dict[int, httpx2.Client] = {}
        self._async_pools: dict[AbstractEventLoop, httpx2.AsyncClient] = {}

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        import httpx2

        pool = self._pools.get(os.getpid()) or self._pools.setdefault(os.getpid(), httpx2.Client(**self._options()))
        with self._reaching(request := self._request(operation, body, parameters)):
            response = pool.request(**request)
            return _answer(response.status_code, response.json())

    async def call_async(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        import asyncio

        import httpx2

        if (loop := asyncio.get_running_loop()) not in self._async_pools:
            for ended in filter(lambda each: each.is_closed(), list(self._async_pools)):
                self._async_pools.pop(ended, None)
            self._async_pools[loop] = httpx2.AsyncClient(**self._options())
        with self._reaching(request := self._request(operation, body, parameters)):
            response = await self._async_pools[loop].request(**request)
            return _answer(response.status_code, response.json())

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    async def close_async(self) -> None:
        import asyncio

        self.close()
        if pool := self._async_pools.pop(asyncio.get_running_loop(), None):
            await pool.aclose()

    def _options(self) -> dict[str, Any]:
        import ssl

        import httpx2

        # Loading the certificates takes a tenth of a second, and plain HTTP has no use for them.
        trust = ssl.create_default_context() if self._url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=_IDLE_CONNECTIONS)
        return {"headers": self._headers, "verify": trust, "limits": limits, "trust_env": False}

    def _request(self, operation: str, body: Any, parameters: dict[str, str]) -> dict[str, Any]:
        method, path = ROUTES[operation]
        query = urlencode({name: value for name, value in parameters.items() if f"{{{name}}}" not in path})
        path = path.format_map({name: quote(value, safe="") for name, value in parameters.items()})
        return {
            "method": method,
            "url": self._url._replace(path=self._url.path.rstrip("/") + path, query=query).geturl(),
            "content": None if body is None else json.dumps(body, default=str),
            "timeout": self._gate_timeout if operation == "gate" else self._timeout,
        }

    @contextmanager
    def _reaching(self, request: dict[str, Any]) -> Iterator[None]:
        import httpx2

        try:
            yield
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            is_late = isinstance(error, httpx2.TimeoutException)
            cause = f"timed out after {request['timeout']:g} s" if is_late else str(error) or type(error).__name__
            raise errors.NoAnswer(f"no answer from the gateway at {self._url.netloc}: {cause}") from None


def _answer(status: int, answer: Any) -> Any:
    if status == 202:
        raise errors.NoReceipt(answer.get("cause", "are the workers running?"))
    if status != 200:
        said = answer.get("error") if isinstance(answer, dict) else None
        raise _ERRORS.get(status, errors.Unavailable)(said or f"the gateway answered {status}")
    return answer


class InProcess:
    def __init__(self, settings: "Settings") -> None:
        from scorekeeper.services.app.service import BoardService

        self.service, self._lock, self._gate_lock = BoardService(settings), threading.Lock(), threading.Lock()

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        import orjson

        from scorekeeper.services.app import steps
        from scorekeeper.services.app.operations import OPERATIONS, requests
        from scorekeeper.services.config.tokens import OWNER

        request = requests.Request(self.service, OWNER, parameters, body)
        with self._gate_lock if operation == "gate" else self._lock:
            answer = steps.finish(OPERATIONS[operation].steps(request))
        if isinstance(answer, requests.Accepted):
            raise errors.NoReceipt(answer.cause)
        return orjson.loads(orjson.dumps(answer))

    async def call_async(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        """SQLite and the rules block, so they run on a thread."""
        import asyncio

        return await asyncio.to_thread(self.call, operation, body, **parameters)

    def close(self) -> None:
        with self._lock, self._gate_lock:
            self.service.close()

    async def close_async(self) -> None:
        import asyncio

        await asyncio.to_thread(self.close)
