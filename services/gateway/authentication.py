"""Who a request is from. A known token is looked up in memory, so it waits for no thread, database or broker."""

import asyncio
import hmac
import math
import time
from collections.abc import Callable
from contextlib import closing

from aiohttp import web

from scorekeeper.events.credentials import ANONYMOUS, ENVIRONMENT_TOKEN
from scorekeeper.events.errors import Unavailable
from scorekeeper.services import door
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.config.tokens import Grant, TokenFile, Unauthenticated, hash_of
from scorekeeper.services.gateway.token_cache import Snapshot, TokenCache
from scorekeeper.services.runtime import open_runtime
from scorekeeper.services.runtime.interface import Watcher

DEFAULT_GRACE_SECONDS = 300
_WAIT_SECONDS = 2
_POLL_SECONDS = 0.005
_ANYONE = Grant(name=ANONYMOUS, role="operator")
_FROM_ENVIRONMENT = Grant(name=ENVIRONMENT_TOKEN, role="operator")
_NO_TOKEN = "send a valid token, as 'Authorization: Bearer TOKEN'"


class Authenticator:
    def __init__(self, settings: Settings, open_watcher: Callable[[], Watcher], *, local: bool) -> None:
        self._own = hash_of(settings.token) if settings.token else ""
        self._grace = settings.number("TOKEN_GRACE_SECONDS", DEFAULT_GRACE_SECONDS)
        self._may_be_open = local and not settings.token
        self._cache = TokenCache(settings.home, open_watcher, self._grace)
        self.close = self._cache.close

    @property
    def trouble(self) -> str | None:
        """Why the tokens in the log are being refused, if they are."""
        known = self._cache.snapshot
        matters = known.logged or known.current_at == -math.inf
        return self._cause() if matters and not self._is_current(known) else None

    async def authenticate(self, request: web.Request) -> Grant:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        digest, asked_at = hash_of(secret), time.monotonic()
        if hmac.compare_digest(digest, self._own):
            return _FROM_ENVIRONMENT
        known = self._cache.snapshot
        if self._cache.file.stamp() != known.stamp:  # A command on this home has just changed a token.
            known = await self._once(lambda each: each.read_at >= asked_at, asked_at)
        if known.current_at == -math.inf:
            known = await self._once(lambda each: each.current_at > -math.inf, asked_at)
        if self._may_be_open and not known.is_marked:
            return self._anyone(known)
        if not secret:
            raise Unauthenticated(_NO_TOKEN)
        if digest not in known.logged and digest not in known.filed:  # Another gateway may have just made it.
            known = await self._once(lambda each: each.current_at >= asked_at or self._cache.failure, asked_at)
            if known.current_at < asked_at and self._cache.failure:
                raise Unavailable(self._cause())
        return self._holder(digest, known)

    def _anyone(self, known: Snapshot) -> Grant:
        """Only a gateway that has read the log knows that it holds no token."""
        if known.current_at > -math.inf:
            return _ANYONE
        raise Unavailable(self._cause())

    def _holder(self, digest: str, known: Snapshot) -> Grant:
        grant = known.logged.get(digest, known.filed.get(digest))
        if grant is None and digest in known.logged:
            raise Unauthenticated("the token has been revoked")
        if not self._is_current(known):
            raise Unavailable(self._cause())
        if grant is None:
            raise Unauthenticated(_NO_TOKEN)
        if grant.expires_at and grant.has_expired(door.now()):
            raise Unauthenticated(f"the token expired at {grant.expires_at}")
        return grant

    def _is_current(self, known: Snapshot) -> bool:
        return time.monotonic() - known.current_at <= self._grace

    def _cause(self) -> str:
        return f"the gateway cannot tell which tokens are valid: {self._cache.failure or 'it is still catching up'}"

    async def _once(self, test: Callable[[Snapshot], object], asked_at: float) -> Snapshot:
        """The first snapshot to pass, or the last one if none does in time."""
        self._cache.refresh(asked_at)
        while not test(self._cache.snapshot) and time.monotonic() - asked_at < _WAIT_SECONDS:
            await asyncio.sleep(_POLL_SECONDS)
        return self._cache.snapshot


def has_tokens(settings: Settings) -> bool:
    """Before it listens. A gateway with a new home learns of the fleet's tokens only from the log."""
    if settings.token or TokenFile(settings.home).is_marked():
        return True
    if not (settings.kafka or settings.home.is_dir()):
        return False
    with closing(open_runtime(settings)) as runtime:
        runtime.catch_up()
        return bool(runtime.views.tokens.all())
