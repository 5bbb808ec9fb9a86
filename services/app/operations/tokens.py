"""Making, listing and revoking tokens."""

import logging
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from scorekeeper.events.credentials import RESERVED_PREFIXES, AccessRole, IssueToken, RevokeToken, Token, TokenChange
from scorekeeper.events.errors import BadConfig, BadInput, NotFound, NotPermitted, Unavailable
from scorekeeper.events.model import Frozen
from scorekeeper.events.policies import TOKEN_BOARD, Globs, Identifier
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller, Instant
from scorekeeper.projections.storage.tokens import Issued
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Accepted, Operation, Request
from scorekeeper.services.app.service import OPERATOR
from scorekeeper.services.app.steps import Steps
from scorekeeper.services.app.token_import import import_tokens
from scorekeeper.services.config.tokens import TokenFile, hash_of, new_secret

_CREATION_SECONDS = 10

log = logging.getLogger("scorekeeper.tokens")


def _unreserved(name: str) -> str:
    if name.startswith(RESERVED_PREFIXES):
        raise ValueError(f"must not start with any of {' '.join(RESERVED_PREFIXES)}, which name other ways in")
    return name


class NewToken(Frozen):
    """An unknown field is refused, since a misspelt limit would make a token without it."""

    name: Annotated[Identifier, AfterValidator(_unreserved)]
    role: AccessRole
    boards: Globs = Field(default=(), description="Left out: every board.")
    agents: Globs = Field(default=(), description="The names that it may act as. Left out: any.")
    expires_at: Instant | None = None


class ListedToken(Frozen):
    name: str
    role: AccessRole
    boards: tuple[str, ...]
    agents: tuple[str, ...]
    status: Literal["active", "expired", "revoked"]
    expires_at: str | None
    created_at: str
    created_by: str
    revoked_at: str | None
    revoked_by: str | None


def create_token(request: Request) -> Steps[Any]:
    """Make a token. Its secret is in this answer alone. With `pending`, it works only once it has its receipt."""
    file = _file(request)
    given, secret = door.validate(NewToken, request.body), new_secret()
    if given.expires_at and given.expires_at <= door.now():
        raise BadInput(f"field 'expires_at': {given.expires_at} has already passed")
    yield from _import(request, file)
    if any(_listed(each).status == "active" for each in request.views.tokens.named(given.name)):
        raise BadInput(f"there is already a token named {given.name!r}")
    entry = _send(request, IssueToken(token=Token(**given.model_dump(), hash=hash_of(secret))))
    pending = yield from request.service.wait_for([entry], _CREATION_SECONDS)
    file.announce_change()
    return {"name": given.name, "token": secret, "receipt_id": entry.receipt_id, "pending": pending}


def tokens(request: Request) -> Steps[Any]:
    """Every token that was ever made, the oldest first, without its secret or its hash."""
    yield from _import(request, _file(request))
    return {"tokens": [_listed(each).model_dump() for each in request.views.tokens.all()]}


def revoke_token(request: Request) -> Steps[Any]:
    """End the token with this name, on every gateway."""
    file, name = _file(request), request.parameters["name"]
    yield from _import(request, file)
    if not (named := request.views.tokens.named(name)):
        raise NotFound(f"there is no token named {name!r}")
    if all(each.revoked_at for each in named):
        raise NotFound(f"the token named {name!r} is already revoked")
    entry = _send(request, RevokeToken(name=name))
    if cause := (yield from request.service.wait_for([entry])):
        return Accepted({"receipt_id": entry.receipt_id}, f"{cause} (the token works until then)")
    file.announce_change()
    return request.service.views.history.receipt(entry.receipt_id).model_dump()


def _file(request: Request) -> TokenFile:
    if not request.grant.manages_tokens:
        raise NotPermitted("only an operator's token that is bound to no boards and no agents manages tokens")
    return TokenFile(request.service.settings.home)


def _import(request: Request, file: TokenFile) -> Steps[None]:
    try:
        waiting = import_tokens(file, request.service.runtime)
    except BadConfig as error:  # A damaged file must not keep a token from being revoked.
        log.warning("%s", error)
        return
    if waiting and (cause := (yield from request.service.wait_for(waiting))):
        raise Unavailable(f"the tokens in {file.path.name} have yet to reach the log: {cause}")


def _send(request: Request, change: TokenChange) -> Entry:
    return request.service.send(Caller(board=TOKEN_BOARD, agent=OPERATOR), change, request.role, request.credential)


def _listed(issued: Issued) -> ListedToken:
    token, stamps = issued.token, issued._asdict()
    del stamps["token"]
    status = "revoked" if issued.revoked_at else "expired" if token.has_expired(door.now()) else "active"
    return ListedToken.model_validate(token.model_dump(exclude={"hash"}) | stamps | {"status": status})


OPERATIONS = [
    Operation(create_token, "operator", NewToken),
    Operation(tokens, "operator"),
    Operation(revoke_token, "operator"),
]
