"""What a token allows, and the files in a home that bear on tokens. The tokens themselves are in the log."""

import glob
import hashlib
import os
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from scorekeeper.events.credentials import ROLES, AccessRole, Token
from scorekeeper.events.errors import BadConfig, NotPermitted
from scorekeeper.events.policies import RESERVED_BOARD_PREFIX, TOKEN_BOARD
from scorekeeper.services.config.home import write_atomically

Stamp = tuple[int, int] | None


class Unauthenticated(NotPermitted):
    """The request has no token, or one that is unknown, revoked or expired."""


class Grant(Token):
    """Its name is the credential that receipts show."""

    @classmethod
    def of(cls, token: Token) -> "Grant":
        return cls(**vars(token))

    @property
    def manages_tokens(self) -> bool:
        """A limited operator could otherwise make itself a token without the limit."""
        return self.role == "operator" and not (self.boards or self.agents)

    def sees(self, board: str) -> bool:
        """No wildcard reaches a reserved board: whoever may write policies binds every board."""
        if board.startswith(RESERVED_BOARD_PREFIX):
            return self.manages_tokens if board == TOKEN_BOARD else not self.boards or board in self.boards
        return matches(board, self.boards)

    def may_act_as(self, agent: str) -> bool:
        return matches(agent, self.agents)

    def require(self, role: AccessRole = "reader", board: str | None = None, agent: str | None = None) -> None:
        if ROLES.index(self.role) < ROLES.index(role) or (self.role, role) == ("approver", "agent"):
            raise NotPermitted(f"this needs the role {role!r}, and the token has {self.role!r}")
        if board is not None and not self.sees(board):
            raise NotPermitted(f"the token is not for board {board!r}")
        if agent is not None and not self.may_act_as(agent):
            raise NotPermitted(f"token {self.name!r} is not for agent {agent!r}, only for {', '.join(self.agents)}")


OWNER = Grant(name="", role="operator")
"""A process that has the home. The door names it after its OS user."""


def matches(name: str, patterns: Sequence[str]) -> bool:
    return not patterns or any(fnmatchcase(name, each) for each in patterns)


def new_secret() -> str:
    return "skf_" + secrets.token_urlsafe(32)


def hash_of(secret: str) -> str:
    # Secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class TokenFile:
    """`tokens.json`, where release 0.1 kept tokens. They move to the log, and the file stays, with an empty list.

    It and `tokens.required` each say that this home has had a token, so no one loss opens the gateway.
    """

    def __init__(self, home: Path) -> None:
        self.path, self._marker = home / "tokens.json", home / "tokens.required"

    def is_marked(self) -> bool:
        return self._marker.exists() or self.path.exists()

    def mark(self) -> None:
        with suppress(OSError):  # A read-only home cannot lose its log either.
            if not self._marker.exists():
                self._marker.touch()
            if not self.path.exists():
                write_atomically(str(self.path), "[]\n", mode=0o600, replace=False)

    def announce_change(self) -> None:
        """A gateway on this home then reads the tokens again before its next answer."""
        self.mark()
        with suppress(OSError):
            os.utime(self.path, ns=(time.time_ns(),) * 2)

    def stamp(self) -> Stamp:
        try:
            found = self.path.stat()
        except OSError:
            return None
        return found.st_ino, found.st_mtime_ns

    def tokens(self) -> list[Token]:
        """Release 0.1 had no patterns, so its board names are escaped."""
        try:
            stored = TypeAdapter(list[Token]).validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return []
        except (OSError, ValidationError):
            raise BadConfig(f"cannot read the tokens in {self.path}") from None
        return [each.model_copy(update={"boards": tuple(map(glob.escape, each.boards))}) for each in stored]

    def clear(self) -> None:
        """Or a new log would bring back those that have been revoked."""
        with suppress(OSError):
            write_atomically(str(self.path), "[]\n", mode=0o600)
