"""What an operation is given, and what it answers."""

import glob
import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from scorekeeper.events.credentials import AccessRole
from scorekeeper.events.errors import BadInput
from scorekeeper.events.proof.chain import Head
from scorekeeper.events.stages import Role
from scorekeeper.events.turn import Caller
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.app.steps import Steps
from scorekeeper.services.config.tokens import Grant

Model = TypeVar("Model", bound=Caller)
Word = TypeVar("Word", bound=str)


@dataclass
class Request:
    service: BoardService
    grant: Grant
    parameters: Mapping[str, str]
    """Over HTTP, the query and the named parts of the path."""
    body: Any = None
    arrived_at: float = field(default_factory=time.monotonic)

    @property
    def board(self) -> str:
        return self.parameters["board"]

    @property
    def boards(self) -> tuple[str, ...]:
        """The one that is named, or else those that the token is for."""
        return (self.board,) if "board" in self.parameters else self.granted_boards

    @property
    def granted_boards(self) -> tuple[str, ...]:
        """Empty means every board. So a token whose globs match none gets the empty name, which no board has."""
        return (tuple(self.granted_heads) or ("",)) if self.grant.boards else ()

    @cached_property
    def granted_heads(self) -> dict[str, Head]:
        """For a token that is limited to some boards. Only globs need the list of all boards."""
        patterns, views = self.grant.boards, self.views
        heads = views.heads() if any(map(glob.has_magic, patterns)) else {each: views.head(each) for each in patterns}
        return {name: head for name, head in heads.items() if self.grant.sees(name)}

    @property
    def page(self) -> int:
        return self.number("page", 0, 10**6)

    @cached_property
    def views(self) -> ReadModels:
        """Brought up to the log: for the board that is named, or else for all."""
        self.service.catch_up(self.parameters.get("board"))
        return self.service.views

    @property
    def role(self) -> Role:
        """A caller may ask for less than its token allows, as the MCP server does for an agent's calls."""
        asked = self.parameters.get("role")
        if self.grant.role == "reader" or asked == "agent":
            return "agent"
        return "harness" if asked == "harness" and self.grant.role == "operator" else self.grant.role

    @property
    def credential(self) -> str:
        return self.grant.name

    def parsed(self, model: type[Model]) -> Model:
        """The body, on the board that the path names, from an agent that the token may act as."""
        body = {} if self.body is None else self.body
        given = door.validate(model, {**body, "board": self.board} if isinstance(body, dict) else body)
        if "agent" not in given.model_fields_set:
            return given.model_copy(update={"agent": self.author(given.agent)})
        self.grant.require(agent=given.agent)
        return given

    def author(self, name: str) -> str:
        """The agent that a person's command is recorded under: that name, or the token's own if it may not use it."""
        return name if self.grant.may_act_as(name) else self.grant.name

    def choice(self, name: str, choices: tuple[Word, ...]) -> Word | None:
        if (given := self.parameters.get(name)) not in (None, *choices):
            raise BadInput(f"parameter {name!r} must be one of {', '.join(choices)}")
        return next((each for each in choices if each == given), None)

    def number(self, name: str, default: int, most: int = 2**53) -> int:
        given = self.parameters.get(name, str(default))
        if not (given.isascii() and given.isdecimal() and len(given) < 17):
            raise BadInput(f"parameter {name!r} must be a whole number")
        return min(int(given), most)


class Accepted(NamedTuple):
    """The input is durable, but has no receipt yet."""

    body: dict[str, Any]
    cause: str


class Operation(NamedTuple):
    handler: Callable[[Request], Any]
    """It returns the answer, or `Steps` that end in it."""
    role: AccessRole
    body: type[BaseModel] | None = None
    query: tuple[str, ...] = ()

    def steps(self, request: Request) -> Steps[Any]:
        request.grant.require(self.role, request.parameters.get("board"))
        answer = self.handler(request)
        return (yield from answer) if isinstance(answer, Generator) else answer
