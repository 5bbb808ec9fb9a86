"""Two ways to reach the gateway's operations: over HTTP, and in this process."""

import json
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import quote, urlencode, urlsplit

from scorekeeper.events import errors

if TYPE_CHECKING:
    from scorekeeper.services.config.settings import Settings

_ERRORS: dict[int, type[errors.ScorekeeperError]] = {
    400: errors.BadInput, 401: errors.NotPermitted, 403: errors.NotPermitted,
    404: errors.NotFound, 409: errors.TurnIdReused, 413: errors.TooLarge,
}  # fmt: skip
_LATE = "it is stored, but got no receipt in time; are the workers running?"


class Transport(Protocol):
    """Any thread may use one."""

    def call(self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None) -> Any: ...

    def close(self) -> None: ...


def board_path(board: str, *parts: str) -> str:
    return "/v1/boards/" + "/".join(quote(each, safe="") for each in (board, *parts))


def open_transport(settings: "Settings", timeout: float = 40) -> Transport:
    return Http(settings.url, settings.token, timeout) if settings.url else InProcess(settings)


class Http:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._url, self._timeout = urlsplit(url), timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise errors.BadConfig(f"the gateway's address is {url!r}; it must start with http:// or https://")
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def call(self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None) -> Any:
        import http.client

        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        connection = kind(self._url.netloc, timeout=self._timeout)
        try:
            target = self._url.path.rstrip("/") + path + (f"?{urlencode(query)}" if query else "")
            connection.request(method, target, None if body is None else json.dumps(body, default=str), self._headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise errors.Unavailable(f"no answer from the gateway at {self._url.netloc}: {error}") from None
        finally:
            connection.close()
        if response.status != 200:
            said = answer.get("error") if isinstance(answer, dict) else None
            raise _ERRORS.get(response.status, errors.Unavailable)(
                _LATE if response.status == 202 else said or f"the gateway answered {response.status}"
            )
        return answer

    def close(self) -> None:
        """Each call has a connection of its own."""


class InProcess:
    def __init__(self, settings: "Settings") -> None:
        from scorekeeper.services.app.service import BoardService

        self.service, self._lock = BoardService(settings), threading.Lock()

    def call(self, method: str, path: str, body: Any = None, query: Mapping[str, str] | None = None) -> Any:
        import orjson

        from scorekeeper.services.app.operations import reads, requests, writes
        from scorekeeper.services.config import tokens

        route, names = requests.find_route([*writes.ROUTES, *reads.ROUTES], method, path)
        with self._lock:
            answer = self.service.finish(
                route.steps(requests.Request(self.service, tokens.OWNER, names, query or {}, body))
            )
        if isinstance(answer, requests.Accepted):
            raise errors.Unavailable(_LATE)
        return orjson.loads(orjson.dumps(answer))

    def close(self) -> None:
        with self._lock:
            self.service.close()
