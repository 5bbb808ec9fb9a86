"""Agents' tools as data: the names that they go by, and what a call to one amounts to."""

import re
import shlex
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, ValidationError

from scorekeeper.events.effects import Act
from scorekeeper.events.errors import BadConfig
from scorekeeper.events.model import Frozen
from scorekeeper.events.wire import describe
from scorekeeper.services.policy.catalogue.entries import package_key


def _data(name: str) -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath(f"data/{name}.toml").read_text(encoding="utf-8"))


NAMES = _data("tool_names")
NATIVE = frozenset(NAMES["claude_code"]["native"])
WITHOUT_EFFECTS = frozenset(NAMES["claude_code"]["no_effects"])
BUILT_IN = NATIVE | WITHOUT_EFFECTS | {"Grep", "Monitor"}
"""Claude Code's own tools. A rule must spell one exactly, since `glob` is a package and `grep` a program."""

_SERVER = re.compile(r"mcp__.+?__|mcp_[^_]+_|MCP:|.*(?:__|[./])")
_NAME_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def own_name(tool: str) -> str:
    """Without the server that a harness puts before it: `mcp__github__push_files` is `push_files`."""
    server = _SERVER.match(tool)
    return (server and tool[server.end() :]) or tool


def name_words(tool: str) -> list[str]:
    """`mcp__jira__createIssue` is jira, create, issue."""
    return [each.lower() for each in _NAME_PARTS.findall(tool.removeprefix("mcp__"))]


def names_in_rules(tool: str) -> list[str]:
    """How a `use` rule may name the tool: in full, by its own name, or by its server as in `mcp__github`."""
    if tool in BUILT_IN:
        return [tool]
    own = own_name(tool)
    server = tool.removesuffix(own).rstrip("_") if tool.startswith("mcp_") else ""
    names = (tool, own, server)
    return list(dict.fromkeys(package_key(each) for each in names if each and each.lower() not in NAMES["also_code"]))


def _act(text: str) -> str:
    if text.partition("=")[0] not in tuple(Act):
        raise ValueError(f"{text[:40]!r} is not one of {', '.join(Act)}")
    return text


def _command(template: str) -> str:
    shlex.split(template)
    return template


_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
_Arguments = Annotated[tuple[str, ...], _ONE_OR_MORE]


class Meaning(Frozen):
    """What a call amounts to. An argument is named by its path, as in `files.path`, which leads through lists too."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    only_if: dict[str, str | bool | int] = Field(default_factory=dict, alias="if")
    """Globs that these arguments must match."""
    run: Annotated[str, AfterValidator(_command)] = ""
    """A command with the same effect, in which `{name}` stands for an argument."""
    acts: Annotated[tuple[Annotated[str, AfterValidator(_act)], ...], _ONE_OR_MORE] = ()
    write: str = ""
    content: str = ""
    delete: _Arguments = ()
    read: _Arguments = ()
    sql: _Arguments = ()
    writes: bool | None = None
    """Whether a read-only limit asks about it, whatever its name and annotations say."""


def read_meanings(entries: object) -> dict[str, tuple[Meaning, ...]]:
    """For each tool, its meanings. The first whose `if` holds is the call's."""
    if not isinstance(entries, dict):
        raise BadConfig("tools: must map each tool's name to its fields")
    meanings = {}
    for name, given in entries.items():
        try:
            meanings[name] = tuple(map(Meaning.model_validate, given if isinstance(given, list) else [given]))
        except ValidationError as error:
            raise BadConfig(f"tools.{name}: {describe(error)}") from None
    return meanings


@cache
def well_known() -> Mapping[str, tuple[Meaning, ...]]:
    return read_meanings(_data("tool_meanings"))
