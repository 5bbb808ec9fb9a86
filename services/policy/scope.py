"""Scope tags, as `pin` takes them and the scoreboard shows them, and the rules that they stand for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

from scorekeeper.events.effects import BUILT_IN_SUBJECTS, FLOOR, Act, Check, Environment
from scorekeeper.events.errors import BadInput
from scorekeeper.events.rules import ActRule, Floor, Grant, PathRule, Rule, make_rule
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.kinds import TARGET_KINDS, kind_of
from scorekeeper.services.policy.kinds.base import TargetMode, one_of

_FORMS = (
    "topic:X, attr:KEY=VALUE, path:GLOB, forbid:WHAT, permit:WHAT, require:CHECK@ACT, floor:RUNTIME=VERSION, "
    "env:NAME, component:NAME or files:GLOB"
)
IN_A_FILE = ("use", "construct", "code", "change")
"""The subjects of the rules that `files` can narrow."""
_TARGETS = {subject: kind for kind in TARGET_KINDS for subject in kind.subjects if subject != "act"}
_ENVIRONMENTS = {"prod": "production", "dev": "development", "local": "development", "tests": "test"}
_SEPARATOR = re.compile(r"\s*[:=]\s*")


def parse_scope(tags: Sequence[str], catalogue: Catalogue) -> tuple[Rule, ...]:
    """`env:`, `component:` and `files:` narrow every other tag of the same commitment."""
    narrowing: dict[str, Any] = {}
    rules: list[Rule] = []
    for tag in tags:
        prefix, _, rest = (part.strip() for part in tag.partition(":"))
        try:
            if not rest:
                raise ValueError(f"write one of {_FORMS}")
            if prefix.lower() == "env":
                narrowing["environment"] = one_of(_ENVIRONMENTS.get(rest.lower(), rest), get_args(Environment)[1:])
            elif prefix.lower() == "component":
                narrowing["component"] = rest.lower().strip("/").rpartition("/")[2]
            elif prefix.lower() == "files":
                narrowing["files"] = globs.normalise(rest)
            else:
                rules += _rules(prefix.lower(), rest, catalogue)
        except ValueError as error:
            raise BadInput(f"field 'scope': {tag[:100]!r}: {error}") from None
    if "files" in narrowing and not all(
        rule.subject in IN_A_FILE or rule.value == Act.ADD_DEPENDENCY for rule in rules
    ):
        raise BadInput(f"field 'scope': files:GLOB narrows only a ban on {', '.join(IN_A_FILE)} or add-dependency")
    return tuple(dict.fromkeys(rule.but(**narrowing) for rule in rules))


def spell(rules: Iterable[Rule]) -> tuple[str, ...]:
    tags: list[str] = []
    for rule in rules:
        tags.append(kind_of(rule).tag(rule))
        if rule.environment:
            tags.append(f"env:{rule.environment}")
        if rule.component:
            tags.append(f"component:{rule.component}")
        if rule.files:
            tags.append(f"files:{rule.files}")
    return tuple(dict.fromkeys(tags))


def _rules(prefix: str, rest: str, catalogue: Catalogue) -> Iterator[Rule]:
    key, _, value = (part.strip() for part in rest.partition("="))
    match prefix:
        case "topic":
            return
        case "path" if rest.startswith("!"):
            yield PathRule(subject="write", value=globs.normalise(rest[1:]))
        case "path":
            yield Grant(value=globs.normalise(rest))
        case "attr" if key and value:
            technology = catalogue.named(value)
            family = catalogue.family_for(key.lower(), technology) if technology else catalogue.family(key.lower())
            family = f"attr.{family}" if family in BUILT_IN_SUBJECTS else family
            yield make_rule("choose", family, technology.id if technology else value.lower())
        case "floor" if re.fullmatch(r"\d+(\.\d+)*", value):
            yield Floor(subject=FLOOR + key.lower(), value=value)
        case "require" if "@" in rest:
            needed, _, act = rest.rpartition("@")
            needed = needed.strip().lower() if needed.strip().lower() in tuple(Check) else needed.strip()
            yield make_rule("require", "act", one_of(act, tuple(Act)), needed)
        case "forbid" | "permit":
            yield _target("forbid" if prefix == "forbid" else "permit", rest, catalogue)
        case _:
            raise ValueError(f"write one of {_FORMS}")


def _target(mode: TargetMode, rest: str, catalogue: Catalogue) -> Rule:
    name, value = [*_SEPARATOR.split(rest, maxsplit=1), ""][:2]
    subject = one_of(name, (*(act for act in Act if act != Act.FINISH), *_TARGETS))
    if subject in _TARGETS:
        return _TARGETS[subject].parse(mode, subject, value, catalogue)
    return ActRule(mode=mode, value=Act(subject), on=value)
