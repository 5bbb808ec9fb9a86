"""What a receipt can name as the credential behind it: a token, or one of the ways in that need none."""

from typing import Literal, get_args

from scorekeeper.events.model import Frozen

AccessRole = Literal["reader", "agent", "approver", "harness", "operator"]
ROLES: tuple[AccessRole, ...] = get_args(AccessRole)
"""Each may do all that those before it may, but that an approver only reads, and answers asks."""

LOCAL, INBOX, INTERNAL = "local:", "kafka:", "system:"
"""Followed by the OS user of a process that has the home, by an inbox topic, and by the part of ours that sent it."""
ENVIRONMENT_TOKEN = "env:SCOREKEEPER_TOKEN"
ANONYMOUS = "http:anonymous"
"""A request to a gateway that has no tokens."""
RESERVED_PREFIXES = (LOCAL, INBOX, INTERNAL, "env:", "http:")


def is_token_name(credential: str) -> bool:
    return bool(credential) and not credential.startswith(RESERVED_PREFIXES)


class Token(Frozen):
    name: str
    role: AccessRole
    boards: tuple[str, ...] = ()
    """Globs. Empty means every board."""
    agents: tuple[str, ...] = ()
    """Globs for the names that it may act as. Empty means any."""
    expires_at: str | None = None
    hash: str = ""
    """SHA-256 of the secret, in hex. The secret itself is never stored."""

    def has_expired(self, now: str) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class IssueToken(Frozen):
    """A hash counts once, so a revoked token cannot be issued again."""

    type: Literal["token"] = "token"
    token: Token

    @property
    def name(self) -> str:
        return self.token.name


class RevokeToken(Frozen):
    """Ends every token of that name that was issued before it."""

    type: Literal["revoke"] = "revoke"
    name: str


TokenChange = IssueToken | RevokeToken
