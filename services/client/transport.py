"""Two ways to call an operation: over HTTP, and in this process."""

import json
import threading
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import quote, urlencode, urlsplit

from scorekeeper.events import errors
from scorekeeper.services.client.routes import ROUTES

if TYPE_CHECKING:
    from scorekeeper.services.config.settings import Settings

_ERRORS: dict[int, type[errors.ScorekeeperError]] = {
    400: errors.BadInput, 401: errors.NotPermitted, 403: errors.NotPermitted,
    404: errors.NotFound, 409: errors.TurnIdReused, 413: errors.TooLarge,
}  # fmt: skip
_HEADERS = {"Content-Type": "application/json", "User-Agent": "scorekeeper-fleet"}


class Transport(Protocol):
    """Any thread may use one."""

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any: ...

    def close(self) -> None: ...


def open_transport(settings: "Settings", timeout: float = 40) -> Transport:
    return Http(settings.url, settings.token, timeout) if settings.url else InProcess(settings)


class Http:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        self._url, self._timeout = urlsplit(url), timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise errors.BadConfig(f"the gateway's address is {url!r}; it must start with http:// or https://")
        self._headers = _HEADERS | ({"Authorization": f"Bearer {token}"} if token else {})

    def call(self, operation: str, body: Any = None, /, **parameters: str) -> Any:
        import http.client

        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        connection = kind(self._url.netloc, timeout=self._timeout)
        method, path = ROUTES[operation]
        query = urlencode({name: value for name, value in parameters.items() if f"{{{name}}}" not in path})
        path = path.format_map({name: quote(value, safe="") for name, value in parameters.items()})
        try:
            target = self._url.path.rstrip("/") + path + (f"?{query}" if query else "")
            connection.request(method, target, None if body is None else json.dumps(body, default=str), self._headers)
            response = connection.getresponse()
            answer = json.loads(response.read())
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise errors.NoAnswer(f"no answer from the gateway at {self._url.netloc}: {error}") from None
        finally:
            connection.close()
        if response.status == 202:
            raise errors.NoReceipt(answer.get("cause", "are the workers running?"))
        if response.status != 200:
            said = answer.get("error") if isinstance(answer, dict) else None
            raise _ERRORS.get(response.status, errors.Unavailable)(said or f"the gateway answered {response.status}")
        return answer

    def close(self) -> None:
        """Each call has a connection of its own."""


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

    def close(self) -> None:
        with self._lock, self._gate_lock:
            self.service.close()
