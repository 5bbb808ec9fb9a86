"""Whether a rule speaks of an effect, and under which keys the board files such rules."""

import re
from collections.abc import Iterator

from scorekeeper.events.rules import EVERYWHERE, PATH_SUBJECTS, TREE, Act, Effect, Rule
from scorekeeper.services.actions.shell.arguments import is_instance
from scorekeeper.services.policy import globs

_DEFAULT_BRANCHES = frozenset({"main", "master"})
_NAMES_A_COMMAND = frozenset(
    {Act.DESTROY, Act.RESET_DATABASE, Act.DEPLOY, Act.PUBLISH, Act.MIGRATE, Act.INSTALL_GLOBALLY}
)
_MAX_SEGMENTS = 40


def names(rule: Rule, effect: Effect) -> bool:
    """For a rule that forbids or permits."""
    if rule.environment and rule.environment != (effect.environment or "production"):
        return False
    if rule.component and rule.component not in components_of(effect):
        return False
    if rule.subject in PATH_SUBJECTS:
        return _names_path(rule, effect)
    if rule.subject == "use":
        return effect.subject == "use" and rule.value in _package_names(effect.value)
    if rule.subject != effect.subject:
        return False
    if rule.subject == "run":
        return is_instance(effect.value, rule.value)
    return rule.value == effect.value and (not rule.detail or same_detail(rule, effect.detail))


def same_detail(rule: Rule, detail: str) -> bool:
    if rule.value in _NAMES_A_COMMAND:
        return bool(detail) and is_instance(detail, rule.detail)
    return {rule.detail, detail} <= _DEFAULT_BRANCHES or (bool(detail) and globs.matches(rule.detail, detail))


def _names_path(rule: Rule, effect: Effect) -> bool:
    if rule.mode == "permit":  # Leave to create or delete a file is leave for the write that this is.
        related = effect.subject in PATH_SUBJECTS and (rule.subject != "read" or effect.subject == "read")
        return (
            related
            and (effect.subject != "delete" or rule.subject in ("write", "delete"))
            and globs.matches(rule.value, effect.value)
        )
    if rule.subject != effect.subject:
        return False
    holds_it = effect.detail == TREE and (effect.value == "." or rule.value.startswith(effect.value + "/"))
    return holds_it or globs.matches(rule.value, effect.value)


def lookup_values(subject: str, value: str) -> Iterator[str]:
    """The values under which a rule that names this would be filed: the inverse of the board's `rule_key`."""
    if subject in PATH_SUBJECTS:
        segments = value.casefold().split("/")[:_MAX_SEGMENTS]
        yield ""
        for length, segment in enumerate(segments, 1):
            yield "/".join(segments[:length])
            yield f"{EVERYWHERE}/{segment}"
    elif subject == "use":
        yield from _package_names(value)
    else:
        yield value.partition(" ")[0] if subject == "run" else value


def components_of(effect: Effect) -> set[str]:
    """The names by which people might call the part of the project that an effect lies in."""
    folders = effect.path.lower().split("/")[:_MAX_SEGMENTS]
    words = {*folders, *(word for folder in folders for word in re.split(r"[-_.]", folder)), effect.component} - {""}
    return words | {word + "s" for word in words} | {word.removesuffix("s") for word in words}


def _package_names(module: str) -> list[str]:
    """`lodash/debounce` is also `lodash`."""
    return [module[: found.start()] for found in re.finditer(r"[./]|$", module[:200])]
