"""Which personal data the door replaces, and the key under which equal values get equal marks."""

import logging
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scorekeeper.events.errors import BadConfig
from scorekeeper.services.config.home import prepare, write_atomically

if TYPE_CHECKING:
    from scorekeeper.services.config.settings import Settings

KINDS = ("cards", "emails", "national_ids", "phones")
_BY_DEFAULT = frozenset({"cards"})
_SHORTEST_KEY = 32
_KEY_OF_THIS_PROCESS = os.urandom(32)

log = logging.getLogger("scorekeeper.redaction")


@dataclass(frozen=True)
class Redaction:
    kinds: frozenset[str] = _BY_DEFAULT
    given_key: str | None = field(default=None, repr=False)
    home: Path | None = None
    """Where the key is kept if none is given. With neither, marks can be compared only within this process."""
    on_kafka: bool = False

    @classmethod
    def of(cls, settings: "Settings") -> Self:
        given = settings.get("REDACT") or settings.config.get("redact") or []
        names = set(map(str, given)) if isinstance(given, list) else set(str(given).replace(",", " ").split())
        if unknown := names - {*KINDS, "no_cards"}:
            raise BadConfig(f"redact has {min(unknown)!r}; it may list {', '.join(KINDS)} and no_cards")
        if (key := settings.get("REDACTION_KEY")) and len(key) < _SHORTEST_KEY:
            raise BadConfig(f"SCOREKEEPER_REDACTION_KEY must have at least {_SHORTEST_KEY} characters")
        kinds = names - {"cards", "no_cards"} if "no_cards" in names else names | _BY_DEFAULT
        return cls(frozenset(kinds), key, settings.home, bool(settings.kafka))

    def earlier(self, found: set[str]) -> list[Self]:
        """Release 0.1.0's setting and the default, where they would store an input with these kinds differently."""
        narrower = {frozenset[str](), _BY_DEFAULT & found} - {frozenset(found)}
        return [replace(self, kinds=each) for each in narrower]

    @cached_property
    def key(self) -> bytes:
        if self.given_key:
            return self.given_key.encode()
        if self.home is None:
            return _KEY_OF_THIS_PROCESS
        if self.on_kafka:
            log.warning("SCOREKEEPER_REDACTION_KEY is not set, so this home marks personal data unlike any other")
        path = self.home / "keys" / "redaction.key"
        try:
            if not path.exists():
                self._create(path)
            key = path.read_bytes().strip()
        except OSError as error:  # The gate must answer on a full disk too.
            log.warning("cannot use %s (%s), so marks will differ from other processes'", path, error.strerror)
            return _KEY_OF_THIS_PROCESS
        if len(key) < _SHORTEST_KEY:
            raise BadConfig(f"{path} is damaged: restore it from a backup, or delete it to get a new key")
        return key

    def _create(self, path: Path) -> None:
        prepare(str(self.home))
        path.parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(str(path.with_name(".gitignore")), "*\n", replace=False)
        write_atomically(str(path), os.urandom(32).hex(), mode=0o600, replace=False)


DEFAULT_REDACTION = Redaction()
NO_REDACTION = Redaction(frozenset())
"""Of personal data. Secrets are always taken out."""
