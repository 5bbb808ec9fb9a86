"""What an operation is given, what it answers, and the table that lists them all."""

import re
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from pydantic import BaseModel

from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.stages import Role
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService, Steps
from scorekeeper.services.config.tokens import AccessRole, Grant

Model = TypeVar("Model", bound=BaseModel)


@dataclass
class Request:
    service: BoardService
    grant: Grant
    names: Mapping[str, str]
    """The parts of the path."""
    query: Mapping[str, str] = field(default_factory=dict)
    body: Any = None

    @property
    def board(self) -> str:
        return self.names["board"]

    @property
    def role(self) -> Role:
        """A caller may ask for less than its token allows, as the MCP server does for an agent's calls."""
        return "agent" if self.grant.role == "reader" or self.query.get("role") == "agent" else self.grant.role

    def parsed(self, model: type[Model], **defaults: str) -> Model:
        """The body, on the board that the path names."""
        body = {} if self.body is None else self.body
        return door.validate(model, {**defaults, **body, "board": self.board} if isinstance(body, dict) else body)

    def number(self, name: str, default: int, most: int = 2**53) -> int:
        given = self.query.get(name, str(default))
        if not (given.isascii() and given.isdecimal() and len(given) < 17):
            raise BadInput(f"parameter {name!r} must be a whole number")
        return min(int(given), most)


class Accepted(NamedTuple):
    """The input is durable, but its receipt did not come in time."""

    body: Any


class Route(NamedTuple):
    method: str
    path: str
    role: AccessRole
    handler: Callable[[Request], Any]
    """It returns the answer, or `Steps` that end in it."""
    body: type[BaseModel] | None = None
    query: tuple[str, ...] = ()

    def steps(self, request: Request) -> Steps[Any]:
        request.grant.require(self.role, request.names.get("board"))
        answer = self.handler(request)
        return (yield from answer) if isinstance(answer, Generator) else answer


def find_route(routes: list[Route], method: str, path: str) -> tuple[Route, dict[str, str]]:
    for route in routes:
        if route.method == method and (found := re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route.path), path)):
            return route, {name: unquote(value) for name, value in found.groupdict().items()}
    raise NotFound(f"there is no route {method} {path}")
