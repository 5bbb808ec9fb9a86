"""One request to a receiver, and what its answer means."""

import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException
from typing import NamedTuple

from scorekeeper.events.errors import BadConfig

_MISDIRECTED = frozenset({401, 403, 404, 405, 410, 415})
_LONGEST_ANSWER = 2**20


class TryLater(Exception):
    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Rejected(Exception):
    """The same request would be rejected again."""


class Endpoint(NamedTuple):
    url: str
    setting: str
    """Errors name this and the host. The rest of the address may be a secret."""
    retryable: frozenset[int] = frozenset({408, 429, *range(500, 600)})
    timeout: float = 10
    tls: ssl.SSLContext | None = None

    def checked(self) -> "Endpoint":
        if not self.url.startswith(("http://", "https://")):
            raise BadConfig(f"{self.setting} must start with http:// or https://")
        return self

    def post(self, body: bytes, headers: Mapping[str, str]) -> bytes:
        request = urllib.request.Request(self.url, body)
        for name, value in headers.items():
            request.add_unredirected_header(name, value)
        try:
            with urllib.request.urlopen(request, timeout=self.timeout, context=self.tls) as response:
                if response.url != self.url:  # A redirect turns a POST into a GET, which delivers nothing.
                    raise BadConfig(f"{request.host} redirects the export; give the final address")
                return bytes(response.read(_LONGEST_ANSWER))
        except urllib.error.HTTPError as error:
            after = error.headers.get("Retry-After", "")
            if error.code in self.retryable:
                raise TryLater(f"it answered {error.code}", int(after) if after.isdecimal() else 0) from None
            if error.code in _MISDIRECTED or error.code < 400:
                raise BadConfig(f"{request.host} answered {error.code}; check {self.setting} and its key") from None
            raise Rejected(f"it answered {error.code}") from None
        except (OSError, HTTPException) as error:
            raise TryLater(f"it did not answer: {getattr(error, 'reason', error)}") from None
