"""Which commitments an action's effects would break. Every lookup is by index."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from scorekeeper.events.commitment import Actor, Commitment
from scorekeeper.events.rules import (
    EVERYWHERE,
    EXISTING,
    FLOOR,
    FOLDER,
    INCIDENTAL,
    PATH_SUBJECTS,
    TREE,
    Check,
    Effect,
    Rule,
)
from scorekeeper.services.actions.shell.arguments import is_instance
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.matching import components_of, lookup_values, names

_MAX_CHECKS_REMEMBERED = 24
_MAX_IN_A_FOLDER = 20
_MAX_PARTS = 4
_UNRULED = frozenset({"unknown", "check", "disarm"})
_ORDINARY_COMMANDS = frozenset("cd ls cat echo git grep rg find head tail wc sed pwd sort mkdir true tee".split())
_COMMON_FOLDERS = frozenset(
    "src app lib internal cmd pkg db api server backend config models store storage core tests deploy".split()
)
_CODE = (".py", ".js", ".jsx", ".ts", ".tsx", ".go", ".rs", ".rb", ".java")
_PROSE = (".md", ".rst", ".txt")


class Breach(NamedTuple):
    commitment: Commitment
    rule: Rule
    effect: Effect


Held = tuple[Commitment, Rule]


class Index(Protocol):
    """A board, or one with a turn's changes laid over it."""

    def find(
        self,
        keys: Iterable[str],
        lineage: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]: ...

    def find_under(self, prefix: str, lineage: Iterable[Actor], limit: int = -1) -> list[Commitment]: ...

    def filed_keys(self, keys: Iterable[str], lineage: Iterable[Actor]) -> set[str]: ...


class Judge:
    """For one actor, on one board as it stands."""

    def __init__(self, board: Index, lineage: Sequence[Actor], catalogue: Catalogue) -> None:
        self._board, self._lineage, self._catalogue = board, lineage, catalogue

    def breaches(self, effects: Sequence[Effect], checks: Sequence[str] | None = None) -> list[Breach]:
        """`checks` are those that have run since the last edit. With None, no rule about them is applied."""
        ruled = [effect for effect in dict.fromkeys(effects) if effect.subject not in _UNRULED]
        keys = {key for effect in ruled for key in _keys("forbid", effect)}
        filed = self._board.filed_keys(keys, self._lineage)  # One query settles most effects.
        found: list[Breach] = []
        for effect in ruled:
            found += self._forbidden(effect, filed)
            if effect.subject == "write":
                found += self._outside_grants(effect)
            elif effect.subject not in (*PATH_SUBJECTS, "use", "run", "act", "construct", "change"):
                found += self.against_choices(effect)
        if checks is not None:
            found += self._unchecked(effects, tuple(checks))
        return [breach for breach in found if not self._excepted(breach, effects)]

    def _held(
        self, keys: Iterable[str], mode: str, components: Iterable[str] | None = None, limit: int = -1
    ) -> list[Held]:
        return _rules(self._board.find(keys, self._lineage, components, limit), mode)

    def _forbidden(self, effect: Effect, filed: set[str]) -> Iterator[Breach]:
        keys = filed.intersection(_keys("forbid", effect)) if filed else ()
        held = self._held(keys, "forbid", ["", *components_of(effect)]) if keys else []
        if effect.detail == TREE:
            prefix = f"forbid:{effect.subject}=" + ("" if effect.value == "." else effect.value.casefold() + "/")
            held += _rules(self._board.find_under(prefix, self._lineage, _MAX_IN_A_FOLDER), "forbid")
        return (Breach(commitment, rule, effect) for commitment, rule in held if names(rule, effect))

    @cached_property
    def _grants(self) -> tuple[bool, list[Commitment]]:
        """Whether the human granted paths to the whole board, and the other grants in force."""
        pooled = bool(self._board.find(["only:pooled"], limit=1))
        return pooled, self._board.find(["only:write"], self._lineage)

    def _outside_grants(self, effect: Effect) -> Iterator[Breach]:
        """Each grant must hold the path, so that authority only narrows. The human's board-wide ones add up."""
        if effect.detail == INCIDENTAL or effect.value.startswith("/"):
            return
        pooled, grants = self._grants
        near = self._held(_keys("only", effect), "only") if pooled else []
        if pooled and effect.detail == FOLDER:
            near += _rules(self._board.find_under(f"only:write={effect.value.casefold()}/", self._lineage, 1), "only")
        if pooled and not _grant_holds(near, effect):
            grants = [*grants, *self._board.find(["only:pooled"], limit=3)]
        for commitment in grants:
            held = _rules([commitment], "only")
            if not _grant_holds(held, effect):
                yield Breach(*held[0], effect)

    def against_choices(self, effect: Effect) -> list[Breach]:
        """The narrowest choices that reach the effect decide, and any one of them may accept it."""
        key, components = f"choose:{effect.subject}", components_of(effect)
        held = [
            (commitment, rule)
            for commitment, rule in self._held([key], "choose", ["", *components])
            if rule.subject == effect.subject and (not rule.component or rule.component in components)
        ]
        held = [each for each in held if each[1].component] or held or self._of_any_part(key, effect)
        placed = effect.environment
        if not placed and effect.path.endswith(_CODE):  # A manifest serves the tests too, but this code does not.
            held = [each for each in held if each[1].environment != "test"]
        if placed:
            there = [each for each in held if each[1].environment == placed]
            held = there or [each for each in held if not each[1].environment]
        if any(not self._excludes(rule, effect) for _, rule in held):
            return []
        if not effect.path and not effect.component and self._chosen_somewhere(effect):
            return []  # An install at the root may well be for the component that chose it.
        return [Breach(*each, effect) for each in held if placed or each[1].environment in ("", "production")]

    def _of_any_part(self, key: str, effect: Effect) -> list[Held]:
        """People call a whole repository "the ledger service". So its common folders are held to the parts' choices."""
        top, slash, _ = effect.path.partition("/")
        if effect.component or (slash and top.lower() not in _COMMON_FOLDERS):
            return []
        held = [each for each in self._held([key], "choose", limit=_MAX_PARTS) if each[1].subject == effect.subject]
        return held if len(held) < _MAX_PARTS else []

    def _chosen_somewhere(self, effect: Effect) -> bool:
        held = self._held([f"chosen:{effect.value}"], "choose", limit=_MAX_IN_A_FOLDER)
        return any(rule.component and (rule.subject, rule.value) == (effect.subject, effect.value) for _, rule in held)

    def _excludes(self, rule: Rule, effect: Effect) -> bool:
        if rule.subject.startswith(FLOOR):
            floor = _version(rule.value)
            return (
                _version(effect.value)[: len(floor)] >= floor
                if effect.value.startswith(">")
                else _version(effect.value)[: len(floor)] > floor
            )
        return self._catalogue.rivals(rule.value, effect.value, rule.subject)

    def _unchecked(self, effects: Sequence[Effect], checks: tuple[str, ...]) -> Iterator[Breach]:
        for effect in effects:
            if effect.subject == "act":
                for commitment, rule in self._held([f"require:act={effect.value}"], "require"):
                    if rule.value == effect.value and not has_run(rule.detail, checks):
                        yield Breach(commitment, rule, effect)
            checks = checks_after(checks, [effect])

    def _excepted(self, breach: Breach, effects: Sequence[Effect]) -> bool:
        commitment, rule, effect = breach
        if rule.detail == EXISTING and any((each.subject, each.value) == ("create", effect.value) for each in effects):
            return True
        # Leave to use a technology is leave to depart from the choice that it rivals.
        asked = effect.model_copy(update={"subject": "use"}) if rule.mode == "choose" else effect
        keys = [
            key
            for subject in (PATH_SUBJECTS if asked.subject in PATH_SUBJECTS else [asked.subject])
            for key in _keys("permit", asked, subject)
        ]
        return any(
            names(permit, asked) and (holder is commitment or commitment.id in holder.excepts or _is_blanket(holder))
            for holder, permit in [*_rules([commitment], "permit"), *self._held(keys, "permit")]
        )


def checks_after(checks: tuple[str, ...], effects: Iterable[Effect]) -> tuple[str, ...]:
    """An edit to the project's code makes earlier checks stale."""
    for effect in effects:
        if effect.subject == "write" and effect.detail not in (INCIDENTAL, FOLDER):
            checks = checks if effect.value.startswith("/") or effect.value.endswith(_PROSE) else ()
        elif effect.subject == "check" or (
            effect.subject == "run" and effect.value.partition(" ")[0] not in _ORDINARY_COMMANDS
        ):
            entry = effect.value[:100] if effect.subject == "run" else f"check:{effect.value}"
            checks = checks if entry in checks else (*checks, entry)[-_MAX_CHECKS_REMEMBERED:]
    return checks


def has_run(needed: str, checks: Sequence[str]) -> bool:
    if needed == Check.ANY:
        return any(each.startswith("check:") for each in checks)
    if needed in tuple(Check):
        return f"check:{needed}" in checks or f"check:{Check.ANY}" in checks
    return any(is_instance(each, needed) for each in checks)


def _is_blanket(permission: Commitment) -> bool:
    """A pinned permission names no rule, and so is an exception to all."""
    return not permission.excepts and all(rule.mode == "permit" for rule in permission.rules)


def _keys(mode: str, effect: Effect, subject: str | None = None) -> list[str]:
    return [f"{mode}:{subject or effect.subject}={value}" for value in lookup_values(effect.subject, effect.value)]


def _rules(commitments: Iterable[Commitment], mode: str) -> list[Held]:
    return [(commitment, rule) for commitment in commitments for rule in commitment.rules if rule.mode == mode]


def _grant_holds(held: Iterable[Held], effect: Effect) -> bool:
    leads_to = (effect.value + "/", EVERYWHERE) if effect.detail == FOLDER else ()
    return any(globs.matches(rule.value, effect.value) or rule.value.startswith(leads_to) for _, rule in held)


def _version(text: str) -> tuple[int, ...]:
    return tuple(int(part[:9]) for part in text.lstrip(">").split(".") if part.isdecimal())
