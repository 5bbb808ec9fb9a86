"""Scope tags, as `pin` takes them and the scoreboard shows them, and the rules that they stand for."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, get_args

from scorekeeper.events.errors import BadInput
from scorekeeper.events.rules import FLOOR, PATH_SUBJECTS, Act, Check, Environment, Rule
from scorekeeper.services.actions.content.code import construct_names
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue

_FORMS = (
    "topic:X, attr:KEY=VALUE, path:GLOB, forbid:WHAT, permit:WHAT, require:CHECK@ACT, floor:RUNTIME=VERSION, "
    "env:NAME or component:NAME"
)
_SUBJECTS = (*sorted(PATH_SUBJECTS), "use", "run", "construct", "change")
_ENVIRONMENTS = {"prod": "production", "dev": "development", "local": "development", "tests": "test"}
_SEPARATOR = re.compile(r"\s*[:=]\s*")


def parse_scope(tags: Sequence[str], catalogue: Catalogue) -> tuple[Rule, ...]:
    """`env:` and `component:` narrow every other tag of the same commitment."""
    narrowing: dict[str, Any] = {}
    rules: list[Rule] = []
    for tag in tags:
        prefix, _, rest = (part.strip() for part in tag.partition(":"))
        try:
            if not rest:
                raise ValueError(f"write one of {_FORMS}")
            if prefix.lower() == "env":
                narrowing["environment"] = _one_of(_ENVIRONMENTS.get(rest.lower(), rest), get_args(Environment)[1:])
            elif prefix.lower() == "component":
                narrowing["component"] = rest.lower().strip("/").rpartition("/")[2]
            else:
                rules += _rules(prefix.lower(), rest, catalogue)
        except ValueError as error:
            raise BadInput(f"field 'scope': {tag[:100]!r}: {error}") from None
    return tuple(dict.fromkeys(rule.model_copy(update=narrowing) for rule in rules))


def spell(rules: Iterable[Rule]) -> tuple[str, ...]:
    tags: list[str] = []
    for rule in rules:
        tags.append(_tag(rule))
        if rule.environment:
            tags.append(f"env:{rule.environment}")
        if rule.component:
            tags.append(f"component:{rule.component}")
    return tuple(dict.fromkeys(tags))


def _tag(rule: Rule) -> str:
    if rule.mode == "choose":
        key = rule.subject.replace(".", ":", 1) if rule.subject.startswith(FLOOR) else f"attr:{rule.subject}"
        return f"{key}={rule.value}"
    if rule.mode == "only":
        return f"path:{rule.value}"
    if rule.mode == "require":
        return f"require:{rule.detail}@{rule.value}"
    if rule.subject == "act":
        return f"{rule.mode}:{rule.value}={rule.detail}" if rule.detail else f"{rule.mode}:{rule.value}"
    return f"{rule.mode}:{rule.subject}={rule.value}"


def _rules(prefix: str, rest: str, catalogue: Catalogue) -> Iterator[Rule]:
    key, _, value = (part.strip() for part in rest.partition("="))
    match prefix:
        case "topic":
            return
        case "path" if rest.startswith("!"):
            yield Rule(mode="forbid", subject="write", value=globs.normalise(rest[1:]))
        case "path":
            yield Rule(mode="only", subject="write", value=globs.normalise(rest))
        case "attr" if key and value:
            technology = catalogue.named(value)
            family = catalogue.family_for(key.lower(), technology) if technology else catalogue.family(key.lower())
            yield Rule(mode="choose", subject=family, value=technology.id if technology else value.lower())
        case "floor" if re.fullmatch(r"\d+(\.\d+)*", value):
            yield Rule(mode="choose", subject=FLOOR + key.lower(), value=value)
        case "require" if "@" in rest:
            needed, _, act = rest.rpartition("@")
            needed = needed.strip().lower() if needed.strip().lower() in tuple(Check) else needed.strip()
            yield Rule(mode="require", subject="act", value=_one_of(act, tuple(Act)), detail=needed)
        case "forbid" | "permit":
            yield _named("forbid" if prefix == "forbid" else "permit", rest, catalogue)
        case _:
            raise ValueError(f"write one of {_FORMS}")


def _named(mode: Any, rest: str, catalogue: Catalogue) -> Rule:
    name, value = [*_SEPARATOR.split(rest, maxsplit=1), ""][:2]
    subject = _one_of(name, (*Act, *_SUBJECTS))
    if subject not in _SUBJECTS:
        return Rule(mode=mode, subject="act", value=subject, detail=value)
    if subject in PATH_SUBJECTS:
        value = globs.normalise(value or ".")
    elif not value:
        raise ValueError(f"say what, as in {mode}:{subject}=NAME")
    elif subject == "use":
        value = catalogue.usage(value)
    elif subject == "construct":
        value = _one_of(value, construct_names())
    return Rule(mode=mode, subject=subject, value=value)


def _one_of(word: str, known: Sequence[str]) -> str:
    name = word.strip().lower().replace("_", "-")
    if name in known:
        return name
    close = difflib.get_close_matches(name[:40], known, n=1)
    raise ValueError(f"did you mean {str(close[0])!r}?" if close else f"{word[:40]!r} is not one of {', '.join(known)}")
