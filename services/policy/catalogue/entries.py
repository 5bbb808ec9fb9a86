"""One technology, and how it is read from the built-in data or a user's config."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from scorekeeper.events.errors import BadConfig

LANGUAGES = ("python", "js", "go", "rust", "ruby", "jvm", "php", "dotnet")
SOURCES = (*LANGUAGES, "images", "schemes", "programs", "suffixes")
"""The places in which a name can show that a technology is in use."""

_FIELDS = frozenset({*SOURCES, "label", "aliases", "family", "also", "with", "language", "common_word"})
_PATH_SEPARATOR = re.compile(r":+")


class Technology(NamedTuple):
    id: str
    label: str
    families: tuple[str, ...]
    """The most usual first. Empty for a library that is nobody's rival."""
    common_word: bool
    """Its name is also an everyday word, so a mention alone proves nothing."""
    aliases: tuple[str, ...]
    companions: tuple[str, ...]
    """Members of its family that go with it, as starlette goes with FastAPI."""
    languages: frozenset[str]
    signs: tuple[tuple[str, str], ...]
    """Each (source, name) that shows it in use."""


def package_key(name: str) -> str:
    """One spelling for a package and the module that it installs."""
    return _PATH_SEPARATOR.sub("/", name.lower().replace("_", "-"))


def read_entry(name: str, fields: Mapping[str, Any], known: Technology | None = None) -> Technology:
    """Build a technology, or add to a `known` one."""
    if strays := sorted(map(str, fields.keys() - _FIELDS)):
        raise BadConfig(f"technologies.{name}: unknown field {strays[0]!r}; use {', '.join(sorted(_FIELDS))}")

    def listed(field: str, separator: str | None = None) -> tuple[str, ...]:
        if field not in fields:
            return ()
        items = fields[field].split(separator) if isinstance(fields[field], str) else fields[field]
        if not isinstance(items, list) or not all(isinstance(item, str) and item.strip() for item in items):
            raise BadConfig(f"technologies.{name}.{field} must be a name or a list of names")
        return tuple(item.strip().lower() for item in items)

    common_word = fields.get("common_word", bool(known and known.common_word))
    if not isinstance(common_word, bool):
        raise BadConfig(f"technologies.{name}.common_word must be true or false")
    base = known or Technology(name, name, (), False, (), (), frozenset(), ())
    return Technology(
        id=base.id,
        label=str(fields.get("label", base.label)),
        families=tuple(dict.fromkeys(base.families + listed("family") + listed("also"))),
        common_word=common_word,
        aliases=base.aliases + listed("aliases", ","),
        companions=base.companions + listed("with"),
        languages=base.languages.union(listed("language"), fields.keys() & LANGUAGES),
        signs=base.signs + tuple((key, package_key(s)) for key in SOURCES for s in listed(key)),
    )
