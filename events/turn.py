"""A turn as callers write it: a line of JSONL, an HTTP body, or an importer's output."""

import difflib
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from scorekeeper.events import ids
from scorekeeper.events.json_values import dumped
from scorekeeper.events.model import Frozen
from scorekeeper.events.times import parse_instant

MAX_NAME_CHARACTERS = 256
MAX_PATH_CHARACTERS = 4096
MAX_GLOBS = 64
_MAX_CHECKED_FOR_TYPOS = 100

PromptSource = Literal["human", "instructions", "customer", "agent", "automatic"]
PEOPLE = ("human", "customer")
"""Those who take part in a conversation with an agent. A customer uses a deployed agent, and does not run it."""
Link = Literal["delegation", "continuation", "correction"]


def _printable(name: str) -> str:
    if not name.isprintable():
        odd = next(each for each in name if not each.isprintable())
        raise ValueError(f"must not hold control characters or invisible ones, and has U+{ord(odd):04X}")
    return name


def _as_text(output: object) -> object:
    """Tools answer in any shape; we only ever quote from the answer. Redaction reads the JSON in this text."""
    if output is None:
        return ""
    return output if isinstance(output, str) else dumped(output, sort=False)


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARACTERS), AfterValidator(_printable)]
Instant = Annotated[str, BeforeValidator(parse_instant)]


class Lenient(Frozen):
    """Callers' logs carry fields of their own, which we pass over. A near miss of ours is a typo."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls_and_catch_typos(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = cls.__pydantic_fields__
        if data.keys() - known.keys() <= {"from"} and None not in data.values():
            return data
        unknown = [key for key in data if isinstance(key, str) and key not in known and key != "from"]
        for key in unknown[:_MAX_CHECKED_FOR_TYPOS]:
            unset = [name for name in known if name not in data]
            if meant := difflib.get_close_matches(key[:40].lower(), unset, n=1, cutoff=0.88):
                raise ValueError(f"unknown field {key!r}; did you mean {meant[0]!r}?")
        return {key: value for key, value in data.items() if value is not None}


class Prompt(Lenient):
    speaker: PromptSource = Field(alias="from")
    text: str
    source: str = Field(default="", max_length=MAX_PATH_CHARACTERS)
    """The file that instructions came from. A later version of it replaces the earlier one."""
    paths: tuple[Name, ...] = Field(default=(), max_length=MAX_GLOBS, exclude_if=lambda paths: not paths)
    """The globs that the file is limited to. Default: those in its front matter."""


class ToolCall(Lenient):
    name: Name
    input: dict[str, Any] = Field(default_factory=dict)
    output: Annotated[str, BeforeValidator(_as_text)] = ""
    failed: bool = False
    """It was denied, or it ended in an error."""
    annotations: dict[str, Any] = Field(default_factory=dict, exclude=True)
    """What its MCP server says of the tool, such as `readOnlyHint`. The gate reads them; they are not stored."""


class Caller(Lenient):
    """Who is acting, where, and on whose behalf."""

    board: Name = ids.DEFAULT_BOARD
    agent: Name
    session: Annotated[str, Field(max_length=MAX_NAME_CHARACTERS), AfterValidator(_printable)] = ""
    cwd: str = Field(default="", max_length=MAX_PATH_CHARACTERS)
    root: str = Field(default="", max_length=MAX_PATH_CHARACTERS)
    """The project folder. The door works it out from `cwd` unless the caller knows better."""
    parent_turn_id: Name | None = None
    parent_receipt_id: Name | None = None
    link: Link | None = None
    traceparent: str = Field(default="", max_length=MAX_NAME_CHARACTERS)

    @property
    def parent(self) -> str | None:
        """The receipt id of the parent, by whichever field it is named."""
        return self.parent_receipt_id or (self.parent_turn_id and ids.receipt_id(self.board, self.parent_turn_id))


class Turn(Caller):
    turn_id: Name | None = None
    time: Instant | None = None
    prompt: Prompt | None = None
    reply: str = ""
    tools: tuple[ToolCall, ...] = ()

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set & {"prompt", "reply", "tools"}:
            raise ValueError("a turn needs one of 'prompt', 'reply' or 'tools'")
        return self


class GateRequest(Caller):
    """A tool call that is about to run."""

    tool: ToolCall
    min_sequence: int = Field(default=0, ge=0, lt=2**53)
    """Answer from a board that has reached this receipt."""
