"""A policy as people write it, in YAML or JSON. Every mistake that can be found before it runs is found here."""

import difflib
import json
import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from scorekeeper.events.errors import BadInput, TooLarge
from scorekeeper.events.ids import DEFAULT_BOARD
from scorekeeper.events.json_values import mapping
from scorekeeper.events.model import Frozen
from scorekeeper.events.policies import Budget, Policy, PolicyRule
from scorekeeper.events.turn import Instant, Name
from scorekeeper.services.operator_policy.conditions import fault_in
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope

MAX_FILE_CHARACTERS = 800_000
_MAX_DEPTH = 50
_MAX_VALUES = 200_000
_MAX_FAULTS_SHOWN = 5
_NUMBERS = ("INT", "UINT", "DOUBLE")

Path = tuple[str | int, ...]
Redact = Callable[[str], str]


class ExampleCall(Frozen):
    tool: Name
    args: dict[str, Any] = Field(default_factory=dict)
    agent: Name = "agent"


class EarlierCall(ExampleCall):
    result: Any = ""
    failed: bool = False


class Example(ExampleCall):
    name: str = ""
    board: Name = DEFAULT_BOARD
    now: Instant | None = None
    calls: tuple[EarlierCall, ...] = Field(default=(), description="Those that ran before it, oldest first.")
    confirmed: bool = Field(default=False, description="The person has just said yes.")
    expect: Literal["allow", "deny", "ask", "confirm", "warn"]
    rule: str | None = Field(default=None, description="The id of a rule that must be among those that it meets.")


class PolicyFile(Policy):
    """An operator's standing commitments, for many boards and any tool."""

    editor_schema: Annotated[str, Field(alias="$schema")] = ""
    examples: tuple[Example, ...] = Field(default=(), description="For `scorekeeper policy test`.")

    @property
    def policy(self) -> Policy:
        return Policy(name=self.name, boards=self.boards, mode=self.mode, rules=self.rules)


class Fault(NamedTuple):
    path: Path
    message: str


class Source(NamedTuple):
    """A file's name, and the line of each value in it."""

    name: str
    lines: dict[Path, int]

    def place_of(self, path: Path) -> str:
        known = next(path[:length] for length in range(len(path), -1, -1) if path[:length] in self.lines)
        return f"{self.name}:{self.lines[known]}"


def read_policy(text: str, name: str, catalogue: Catalogue, redact: Redact) -> tuple[PolicyFile, Source]:
    """`name` is the file's, for errors."""
    if len(text) > MAX_FILE_CHARACTERS:
        raise TooLarge(f"{name} is over the limit of {MAX_FILE_CHARACTERS:,} characters")
    data, source = _load(text.removeprefix("\ufeff"), name)
    return checked(data, catalogue, redact, source), source


def checked(data: object, catalogue: Catalogue, redact: Redact, source: Source | None = None) -> PolicyFile:
    """`redact` is the door's. It would change a condition that seems to hold a secret, so such a one is refused."""
    try:
        policy = PolicyFile.model_validate(data)
        if not (faults := list(_faults(policy, catalogue, redact))):
            return policy
    except ValidationError as error:
        faults = list(map(_fault_of, error.errors()))
    said = [_described(each, data, source) for each in faults[:_MAX_FAULTS_SHOWN]]
    raise BadInput("; ".join(said + [f"and {len(faults) - len(said)} more"] * (len(faults) > len(said))))


def _faults(policy: PolicyFile, catalogue: Catalogue, redact: Redact) -> Iterator[Fault]:
    yield from _glob_faults("boards", policy.boards)
    seen: set[str] = set()
    for index, rule in enumerate(policy.rules):
        if rule.id in seen:
            yield Fault(("rules", index, "id"), "an earlier rule has that id")
        seen.add(rule.id)
        for path, message in _rule_faults(rule, catalogue, redact):
            yield Fault(("rules", index, *path), message)
    for index, example in enumerate(policy.examples):
        if example.rule not in (None, *seen):
            yield Fault(("examples", index, "rule"), "no rule has that id")


def _rule_faults(rule: PolicyRule, catalogue: Catalogue, redact: Redact) -> Iterator[Fault]:
    yield from _glob_faults("tool", rule.tool)
    expressions: list[tuple[Path, str | None, tuple[str, ...] | None]] = [(("when",), rule.when, ("BOOL",))]
    if rule.budget:
        expressions += [(("budget", "amount"), rule.budget.amount, _NUMBERS), (("budget", "by"), rule.budget.by, None)]
    for path, text, types in expressions:
        if text and (fault := fault_in(text, types)):
            yield Fault(path, fault)
        elif text and redact(text) != text:
            yield Fault(path, "it seems to hold a secret. The log keeps none, and a condition sees none in a call")
    try:
        if rule.scope and all(each.mode == "permit" for each in parse_scope(rule.scope, catalogue)):
            yield Fault(("scope",), "no call could break these tags")
    except BadInput as error:
        yield Fault(("scope",), str(error).removeprefix("field 'scope': "))
    if rule.then != "ask" and rule.approver == "user":
        yield Fault(("approver",), "only a rule with `then: ask` has an approver")


def _glob_faults(field: str, globs: tuple[str, ...]) -> Iterator[Fault]:
    """Slips that leave a valid glob which matches nothing."""
    for glob in globs:
        if glob != glob.strip():
            yield Fault((field,), f"{glob!r} has a space at an end")
        elif "," in glob.replace("[,]", ""):
            yield Fault((field,), f"{glob!r} would be one name. Write a list as [a, b], or a comma in a name as [,]")


def literal_glob(name: str) -> str:
    """The glob that matches that name alone."""
    return re.sub(r"[*?[,]|^ | $", r"[\g<0>]", name)


def _fault_of(problem: ErrorDetails) -> Fault:
    path, message = problem["loc"], problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        models: dict[object, type[BaseModel]] = {"rules": PolicyRule, "budget": Budget, "examples": Example}
        holder = next((each for each in reversed(path[:-1]) if isinstance(each, str)), None)
        known = [
            each.alias or name
            for name, each in (models | {"calls": EarlierCall}).get(holder, PolicyFile).model_fields.items()
        ]
        meant = difflib.get_close_matches(str(path[-1])[:40].lower(), known, n=1)
        message = f"unknown field; did you mean {meant[0]!r}?" if meant else f"unknown field; use {', '.join(known)}"
    elif problem["type"] == "string_pattern_mismatch":
        message = "must have no slash, and no space at an end" if path == ("name",) else "must not be empty"
    elif problem["type"] in ("tuple_type", "model_type"):
        message = "must be a list" if problem["type"] == "tuple_type" else "must be a mapping of fields to values"
    return Fault(path, message)


def _described(fault: Fault, data: object, source: Source | None) -> str:
    parts, path = [source.place_of(fault.path)] if source else [], fault.path
    if len(path) > 1 and path[0] in ("rules", "examples") and isinstance(index := path[1], int):
        listed = mapping(data)[str(path[0])]
        named = mapping(listed[index]).get("id") if isinstance(listed, list) else None
        parts.append(f"{str(path[0])[:-1]} {repr(named[:100]) if isinstance(named, str) else index + 1}")
        path = path[2:]
    if path:
        parts.append(f"field {'.'.join(map(str, path))[:100]!r}")
    return ": ".join([*parts, fault.message])


def _load(text: str, name: str) -> tuple[object, Source]:
    try:
        data = json.loads(text) if name.lower().endswith(".json") else None
        # JSON is YAML too, but for its tabs, and that gives us its lines.
        loader = yaml.SafeLoader(text if data is None else text.replace("\t", " "))
        if (root := loader.get_single_node()) is None:
            raise BadInput(f"{name} is empty")
        lines = dict(_lines(root, name))
        return loader.construct_document(root) if data is None else data, Source(name, lines)
    except json.JSONDecodeError as error:
        raise BadInput(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{name}:{line}: not valid YAML: {error.problem}. {_likely_cause(text, line)}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise BadInput(f"{name}: not valid YAML: {error}") from None
    except RecursionError:
        raise TooLarge(f"{name} is nested deeper than the limit of {_MAX_DEPTH}") from None


def _likely_cause(text: str, line: int) -> str:
    """YAML may notice a mistake one line after it."""
    near = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    causes = {"\t": "Use spaces, not tabs", "\xa0": "Replace the no-break spaces", "```": "Remove the Markdown fence"}
    usual = "A condition or a glob that starts with ! or * or holds ': ' needs quotes"
    return next((cause for mark, cause in causes.items() if mark in near), usual)


def _lines(root: yaml.Node, name: str) -> Iterator[tuple[Path, int]]:
    """It follows aliases, which can expand without end, and so it is what bounds the file."""
    pending: list[tuple[Path, yaml.Node, int]] = [((), root, root.start_mark.line + 1)]
    for path, node, line in pending:
        if len(path) > _MAX_DEPTH or len(pending) > _MAX_VALUES:
            raise TooLarge(f"{name} is past the limit of {_MAX_DEPTH} levels or {_MAX_VALUES:,} values")
        if node.tag.startswith("!") or _lost_its_negation(node):
            raise BadInput(f"{name}:{line}: YAML takes a leading ! for a tag, so put this value in quotes")
        yield path, line
        if isinstance(node, yaml.SequenceNode):
            pending += [((*path, index), each, each.start_mark.line + 1) for index, each in enumerate(node.value)]
        elif isinstance(node, yaml.MappingNode):
            keys: set[str] = set()
            for key, each in node.value:
                if (word := str(key.value)) in keys:  # YAML would keep the last, and drop the other in silence.
                    raise BadInput(f"{name}:{key.start_mark.line + 1}: {word[:100]!r} is given twice")
                keys.add(word)
                pending.append(((*path, word), each, key.start_mark.line + 1))


def _lost_its_negation(node: yaml.Node) -> bool:
    """YAML reads `! has(x)` as `has(x)`."""
    mark = node.start_mark
    return mark.buffer is not None and mark.buffer[mark.pointer] == "!"
