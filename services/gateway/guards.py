"""The checks before every route: Host and Origin checks, limits, and errors as JSON."""

import asyncio
import ipaddress
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from scorekeeper.events import errors
from scorekeeper.services.config.tokens import Unauthenticated

MAX_IN_FLIGHT = 512
BODY_SECONDS = 60
MAX_BACKLOG = 100_000
SMALL_SHARE = 100
"""Past a limit, a board that holds under one part in this many is still let in, so that a flood shuts out no other."""
_MOST_OVER_LIMIT = 10
DEFAULT_RATE = 2000
"""Requests a second, for each token."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger("scorekeeper.gateway")


class Busy(errors.Unavailable):
    """Nothing was stored. Try again shortly."""


_STATUSES: list[tuple[type[Exception], int]] = [
    (errors.TooLarge, 413), (errors.TurnIdReused, 409), (errors.BadInput, 400), (Unauthenticated, 401),
    (errors.NotPermitted, 403), (errors.NotFound, 404), (Busy, 429), (errors.ScorekeeperError, 503),
]  # fmt: skip


def reply(body: Any, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class RateLimit:
    """A bucket for each token, which holds one second's worth."""

    def __init__(self, per_second: int) -> None:
        self._rate = per_second
        self._buckets: dict[str, tuple[float, float]] = {}

    def spend(self, name: str) -> None:
        now = time.monotonic()
        left, then = self._buckets.get(name, (self._rate, now))
        left = min(self._rate, left + (now - then) * self._rate)
        if left < 1:
            raise Busy(f"this token is past its limit of {self._rate} requests a second")
        self._buckets[name] = (left - 1, now)


def is_full(used: int, limit: int, has_its_share: bool) -> bool:
    return used >= (limit if has_its_share else _MOST_OVER_LIMIT * limit)


class Slots:
    """Counts one kind of request, so that no kind can use up another's room. Gate calls are not counted."""

    def __init__(self, kind: str) -> None:
        self._kind, self._used = kind, 0
        self._by_board = Counter[str | None]()

    @contextmanager
    def one(self, board: str | None = None) -> Iterator[None]:
        if is_full(self._used, MAX_IN_FLIGHT, self._by_board[board] > MAX_IN_FLIGHT // SMALL_SHARE):
            raise Busy(f"more than {MAX_IN_FLIGHT} {self._kind} are under way")
        self._used += 1
        self._by_board[board] += 1
        try:
            yield
        finally:
            self._used -= 1
            self._by_board[board] -= 1
            if not self._by_board[board]:
                del self._by_board[board]


async def read_body(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(BODY_SECONDS):
            return await request.read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"the body did not arrive in {BODY_SECONDS} s") from None


def guard(*, local: bool) -> Middleware:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            check_origin(request, local)
            response = await handler(request)
        except Exception as error:
            response = failure(error)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    return guarded


def check_origin(request: web.Request, local: bool) -> None:
    """A page in the user's browser can reach loopback, under its own origin or a name rebound to 127.0.0.1."""
    try:
        named = urlsplit(f"//{request.host}").hostname
        foreign = "Origin" in request.headers and urlsplit(request.headers["Origin"]).netloc != request.host
    except ValueError:
        raise errors.BadInput("the Host or Origin header is malformed") from None
    if foreign or (local and not is_loopback(named)):
        raise errors.NotPermitted("requests from other web origins or host names are refused")


def failure(error: Exception) -> web.Response:
    if isinstance(error, web.HTTPException):
        response = reply({"error": error.text or error.reason}, error.status)
        response.headers.update({"Allow": error.headers["Allow"]} if "Allow" in error.headers else {})
        return response
    if isinstance(error, web.RequestPayloadError | ConnectionError):
        return reply({"error": "the body is cut short, or is not compressed as its header says"}, 400)
    status = next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)
    if status == 500:
        log.error("a request failed", exc_info=error)
    message = str(error).encode(errors="replace").decode() if status != 500 else "the gateway failed; its log says why"
    response = reply({"error": message}, status)
    response.headers.update({401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}.get(status, {}))
    return response
