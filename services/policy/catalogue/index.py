"""Questions about technologies: what a name means, and which choices exclude each other."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from importlib import resources
from typing import Any, NamedTuple

import orjson

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.ids import derive
from scorekeeper.services.policy.catalogue.entries import LANGUAGES, Technology, package_key, read_entry
from scorekeeper.services.policy.catalogue.tools import Meaning, own_name, read_meanings, well_known

_VERSION = re.compile(r"[\s_@:=<>~^-]*v?\d+(\.[\dx]+)*\+?$")
_PUNCTUATION = re.compile(r"[\s._-]+")
_BOUNDARY = re.compile(r"[./-]")
_LONGEST_NAME = 200
# Words in an `attr:` key that do not narrow it, as `analytics` does in `analytics.db`.
_PLAIN_KEY_WORDS = frozenset(
    (
        "primary main default app project stack tech backend engine system provider service server tool tooling "
        "library lib framework type kind layer technology platform infra infrastructure"
    ).split()
)


class Family(NamedTuple):
    keys: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    per_language: bool = False


class Catalogue:
    def __init__(
        self,
        families: Mapping[str, Family],
        technologies: Mapping[str, Technology],
        fingerprint: str = "",
        tools: Mapping[str, tuple[Meaning, ...]] | None = None,
    ) -> None:
        self.families, self.technologies = families, technologies
        self._tools = tools or {}
        self.fingerprint = fingerprint
        """Empty unless the user extended the catalogue."""
        self._family_of_key = {
            _squeezed(key): name for name, family in families.items() for key in (name, *family.keys)
        }
        self._signs: dict[tuple[str, str], list[Technology]] = {}
        for technology in technologies.values():
            for sign in technology.signs:
                self._signs.setdefault(sign, []).append(technology)

    @staticmethod
    def load(extra: Mapping[str, Any] | None = None, tools: Mapping[str, Any] | None = None) -> "Catalogue":
        """The built-in catalogue, with the `technologies:` and `tools:` sections of the user's config laid over it."""
        if not (extra or tools):
            return _built_in()
        try:
            return _extended(*(orjson.dumps(each or {}, option=orjson.OPT_SORT_KEYS) for each in (extra, tools)))
        except TypeError:
            raise BadConfig("technologies, tools: every name must be text") from None

    def meanings_of(self, tool: str) -> list[Meaning]:
        """The user's come first, and those for the whole name before those for the name without its server."""
        names = dict.fromkeys((tool, own_name(tool)))
        return [each for known in (self._tools, well_known()) for name in names for each in known.get(name, ())]

    @cached_property
    def names(self) -> Mapping[str, Technology]:
        """By each lower-case name that people say."""
        return {
            name: technology
            for technology in self.technologies.values()
            for name in (technology.id, technology.label.lower(), *technology.aliases)
        }

    @cached_property
    def family_words(self) -> Mapping[str, tuple[str, ...]]:
        return {name: family.words for name, family in self.families.items()}

    @cached_property
    def _spellings(self) -> Mapping[str, Technology]:
        return {_squeezed(name): technology for name, technology in self.names.items()}

    def named(self, text: str) -> Technology | None:
        """By any spelling, with or without a version, or by the name of a driver or program."""
        if technology := self._spelled(text):
            return technology
        name = package_key(text.strip())
        candidates = (name, _VERSION.sub("", name[:_LONGEST_NAME]))
        signs = ((source, candidate) for candidate in candidates for source in (*LANGUAGES, "programs"))
        return next((self._signs[sign][0] for sign in signs if sign in self._signs), None)

    def _spelled(self, text: str) -> Technology | None:
        name = text.strip().lower()[:_LONGEST_NAME]
        bare = _squeezed(_VERSION.sub("", name))
        spellings = self._spellings
        return spellings.get(_squeezed(name)) or spellings.get(bare) or spellings.get(bare.removesuffix("js"))

    def usage(self, text: str) -> str:
        """The value of a `use` rule. A driver keeps its own name: to ban psycopg2 is not to ban PostgreSQL."""
        name = package_key(text.strip())
        technology = self._spelled(text)
        return technology.id if technology else name

    def family(self, key: str) -> str:
        """The catalogue's spelling of an `attr:` key. An unknown key stays as it is."""
        return self._family_of_key.get(_squeezed(key), key)

    def family_for(self, key: str, technology: Technology) -> str:
        """The family meant by `key=technology`, where the key may be vague (`package_manager`) or home-made."""
        family = self.family(key)
        if family in technology.families or not technology.families:
            return family
        said = set(_PUNCTUATION.split(key.lower())) - _PLAIN_KEY_WORDS
        for candidate in technology.families:
            known = self.families[candidate]
            if said <= set(_PUNCTUATION.split(" ".join((candidate, *known.keys, *known.words)))):
                return candidate
        for candidate in technology.families:
            if said & set(self.families[candidate].keys) and self.families[candidate].per_language:
                return candidate
        # A library has one job. A server has many: `sessions.store=redis` says nothing about the cache.
        usual = technology.families[0]
        return usual if self.families[usual].per_language else family

    def rivals(self, a: str, b: str, family: str) -> bool:
        """Whether choosing `a` for this family rules out `b`."""
        first, second = self.technologies.get(a), self.technologies.get(b)
        if a == b or first is None or second is None:
            return a != b
        if b in first.companions or a in second.companions:
            return False
        if self.families.get(family, Family()).per_language and first.languages and second.languages:
            return bool(first.languages & second.languages)
        return True

    def shown_by(self, source: str, name: str) -> list[Technology]:
        """What a package, import, image, URL scheme, program or file suffix shows to be in use."""
        keys = _prefixes(package_key(name[:_LONGEST_NAME])) if source in LANGUAGES else [package_key(name)]
        return [technology for key in keys for technology in self._signs.get((source, key), ())]


def _prefixes(name: str) -> Iterator[str]:
    """`flask-cors.core` is also `flask-*` and `flask-cors`; `@jest/globals` is also `@jest/*`."""
    for boundary in _BOUNDARY.finditer(name):
        yield name[: boundary.end()] + "*"
        if boundary[0] != "-":
            yield name[: boundary.start()]
    yield name


def _squeezed(name: str) -> str:
    return _PUNCTUATION.sub("", name.lower())


@cache
def _built_in() -> Catalogue:
    families: dict[str, Family] = {}
    technologies: dict[str, Technology] = {}
    for part in ("services", "libraries", "tools"):
        data = resources.files(__package__).joinpath(f"data/{part}.toml").read_text(encoding="utf-8")
        for family, table in tomllib.loads(data).items():
            if family:
                keys, words = tuple(table["keys"].split()), tuple(table["words"].split(", "))
                families[family] = Family(keys, words, table.get("per_language", False))
            for name, fields in table["members"].items():
                technologies[name] = read_entry(name, {**fields, "family": family})
    return Catalogue(families, technologies)


@lru_cache(maxsize=8)
def _extended(config: bytes, tools: bytes) -> Catalogue:
    base, extra = _built_in(), orjson.loads(config)
    if not isinstance(extra, dict):
        raise BadConfig("technologies: must map each technology's name to its fields")
    families, technologies = dict(base.families), dict(base.technologies)
    for name, fields in extra.items():
        if not isinstance(fields, dict) or not name.strip():
            raise BadConfig(f"technologies.{name} must hold fields, such as 'family: database'")
        known = base.names.get(name.lower())
        entry = read_entry(name.lower(), fields, known)
        entry = entry._replace(
            families=tuple(dict.fromkeys(map(base.family, entry.families))),
            companions=tuple(map(base.usage, entry.companions)),
        )
        technologies[entry.id] = entry
        for family in entry.families:
            families.setdefault(family, Family(words=(_PUNCTUATION.sub(" ", family),)))
    meanings = read_meanings(orjson.loads(tools))
    return Catalogue(
        families, technologies, derive(config.decode(), *[tools.decode()] * bool(meanings), length=8), meanings
    )
