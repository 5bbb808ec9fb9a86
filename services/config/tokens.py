"""Bearer tokens, each with a role and perhaps a list of boards. Only their hashes are stored."""

import fcntl
import hashlib
import hmac
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, get_args

from pydantic import TypeAdapter, ValidationError

from scorekeeper.events.errors import BadConfig, BadInput, NotFound, NotPermitted
from scorekeeper.events.model import Frozen
from scorekeeper.services.config.home import prepare, write_atomically
from scorekeeper.services.config.settings import Settings

AccessRole = Literal["reader", "agent", "approver", "harness", "operator"]
ROLES: tuple[AccessRole, ...] = get_args(AccessRole)
"""Each may do all that those before it may, but that an approver only reads, and answers asks."""


class Unauthenticated(NotPermitted):
    """The request has no token, or an unknown one."""


class Grant(Frozen):
    name: str
    role: AccessRole
    boards: tuple[str, ...] = ()
    """Empty means every board."""
    hash: str = ""

    def sees(self, board: str) -> bool:
        return not self.boards or board in self.boards

    def require(self, role: AccessRole = "reader", board: str | None = None) -> None:
        if ROLES.index(self.role) < ROLES.index(role) or (self.role, role) == ("approver", "agent"):
            raise NotPermitted(f"this needs the role {role!r}, and the token has {self.role!r}")
        if board is not None and not self.sees(board):
            raise NotPermitted(f"the token is not for board {board!r}")


OWNER = Grant(name="operator", role="operator")


class Tokens:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._path = settings, settings.home / "tokens.json"
        self._marker, self._is_marked = settings.home / "tokens.required", False
        self._stored = TypeAdapter(list[Grant])
        self._read: tuple[bytes, list[Grant]] = (b"", [])

    @property
    def required(self) -> bool:
        """Once there has been a token. Neither revoking the last one nor losing their file opens the gateway."""
        if not self._is_marked and (self._marker.exists() or self._path.exists()):
            self._is_marked = True
            with suppress(OSError):  # A read-only home cannot lose its file either.
                self._marker.touch()
        return self._is_marked or bool(self._settings.token)

    def grants(self) -> list[Grant]:
        """Read afresh, so that a revocation holds from the next request."""
        try:
            if (content := self._path.read_bytes()) != self._read[0]:
                self._read = (content, self._stored.validate_json(content))
        except FileNotFoundError:
            return []
        except (OSError, ValidationError):
            raise BadConfig(f"cannot read the tokens in {self._path}") from None
        return self._read[1]

    def authenticate(self, token: str) -> Grant:
        if not self.required:
            return OWNER
        owner = [OWNER.model_copy(update={"hash": _hash(self._settings.token)})] if self._settings.token else []
        for grant in (*owner, *self.grants()):
            if hmac.compare_digest(grant.hash, _hash(token)):
                return grant
        raise Unauthenticated("send a valid token, as 'Authorization: Bearer TOKEN'")

    def create(self, name: str, role: AccessRole, boards: tuple[str, ...] = ()) -> str:
        if not name.isprintable() or not 0 < len(name) <= 100:
            raise BadInput("a token's name must be 1 to 100 printable characters")
        token = "skf_" + secrets.token_urlsafe(32)
        with self._editing() as grants:
            if any(each.name == name for each in grants):
                raise BadInput(f"there is already a token named {name!r}")
            grants.append(Grant(name=name, role=role, boards=boards, hash=_hash(token)))
        return token

    def revoke(self, name: str) -> None:
        if not any(each.name == name for each in self.grants()):
            raise NotFound(f"there is no token named {name!r}")
        with self._editing() as grants:
            grants[:] = [each for each in grants if each.name != name]

    @contextmanager
    def _editing(self) -> Iterator[list[Grant]]:
        """Under a lock, or two commands at once could undo each other's change, a revocation included."""
        prepare(str(self._settings.home))
        with self._marker.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield (grants := list(self.grants()))
            write_atomically(str(self._path), self._stored.dump_json(grants, indent=2).decode(), mode=0o600)


def _hash(token: str) -> str:
    # Tokens are long and random, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
