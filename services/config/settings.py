"""Settings: the environment first, then `config.yaml` in the home.

The client's small distribution ships this file, so what only the server needs is imported where it is used.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.ids import DEFAULT_BOARD
from scorekeeper.services.config.home import find_home

if TYPE_CHECKING:
    from pydantic import BaseModel

    from scorekeeper.services.config.redaction import Redaction
    from scorekeeper.services.policy.catalogue import Catalogue

DEFAULT_PORT = 8750

GateMode = Literal["block", "warn", "off"]
Section = TypeVar("Section", bound="BaseModel")

# `bump` is scorekeeper 0.4's block that lifts on a second try; a block that an agent can outwait stops nothing.
_GATE_MODES: dict[str, GateMode] = {"block": "block", "bump": "block", "warn": "warn", "off": "off"}


@dataclass(frozen=True)
class Settings:
    home: Path
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    config_file: Path | None = None
    """In place of the home's."""

    @classmethod
    def load(cls, cwd: Path | None = None, environment: Mapping[str, str] = os.environ) -> Self:
        return cls(Path(find_home(str(cwd or Path.cwd()), environment)), dict(environment))

    def get(self, name: str) -> str | None:
        """The variable SCOREKEEPER_<name>. An empty one is unset."""
        return self.environment.get(f"SCOREKEEPER_{name}", "").strip() or None

    def number(self, name: str, default: int) -> int:
        given = self.get(name) or str(default)
        if not (given.isascii() and given.isdecimal() and int(given) > 0):
            raise BadConfig(f"SCOREKEEPER_{name} is {given!r}; it must be a whole number above 0")
        return int(given)

    def check(self) -> None:
        """Raise now for what would otherwise fail at the first request."""
        _ = self.catalogue, self.gate_mode, self.gate_seconds, self.denies_when_behind, self.sends_back, self.redaction

    @cached_property
    def catalogue(self) -> "Catalogue":
        from scorekeeper.services.policy.catalogue import Catalogue

        return Catalogue.load(*self.additions_to_catalogue)

    @cached_property
    def redaction(self) -> "Redaction":
        from scorekeeper.services.config.redaction import Redaction

        return Redaction.of(self)

    @property
    def additions_to_catalogue(self) -> tuple[Any, Any]:
        return self.config.get("technologies"), self.config.get("tools")

    @property
    def kafka(self) -> str | None:
        return self.get("KAFKA")

    @property
    def postgres(self) -> str | None:
        """The URL of the database that holds the read models. It may hold a password."""
        return self.get("POSTGRES")

    @property
    def url(self) -> str | None:
        return self.get("URL")

    @property
    def token(self) -> str | None:
        return self.get("TOKEN")

    @property
    def board(self) -> str:
        """The board that commands, hooks and clients use when none is named."""
        return self.get("BOARD") or str(self.config.get("board") or DEFAULT_BOARD)

    @property
    def gate_mode(self) -> GateMode:
        configured = self.config.get("gate", self.config.get("tier0_gate", "block"))
        given = self.get("GATE") or self.get("TIER0_GATE") or configured
        mode = "off" if given is False else _GATE_MODES.get(str(given).lower())  # YAML reads `off` as false.
        if mode is None:
            raise BadConfig(f"the gate's mode is {given!r}; it must be block, warn or off")
        return mode

    @property
    def gate_seconds(self) -> float:
        """The gate answers within this. With a model, a denial may first wait for its reading of the last prompt."""
        given = self.get("GATE_SECONDS") or self.config.get("gate_seconds", 5 if self.uses_model else 3)
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", str(given)):
            raise BadConfig(f"gate_seconds is {given!r}; it must be a number of seconds")
        return float(given)

    @property
    def denies_when_behind(self) -> bool:
        given = self.get("GATE_BEHIND") or self.config.get("gate_behind", "warn")
        if given not in ("warn", "deny"):
            raise BadConfig(f"gate_behind is {given!r}; it must be warn or deny")
        return given == "deny"

    @property
    def sends_back(self) -> bool:
        """Whether a false report or an unmet checklist keeps an agent from stopping, or only makes a notice."""
        given = self.get("STOP") or self.config.get("stop", "block")
        if given not in ("block", "notice"):
            raise BadConfig(f"stop is {given!r}; it must be block or notice")
        return given == "block" and self.gate_mode == "block"

    @property
    def enforces_grants(self) -> bool:
        return (self.get("SCOPE_GATE") or self.config.get("scope_gate", "block")) not in ("off", False)

    @property
    def uses_model(self) -> bool:
        """A key or a program that merely lies about is no consent to send turns to it."""
        return bool(self.get("MODEL_URL") or self.get("MODEL_BACKEND") or self.config.get("backend"))

    @property
    def config_path(self) -> Path:
        return self.config_file or self.home / "config.yaml"

    @cached_property
    def config(self) -> Mapping[str, Any]:
        try:
            content = self.config_path.read_bytes()
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise BadConfig(f"cannot read {self.config_path}: {error.strerror}") from None
        import yaml

        try:
            config = yaml.safe_load(content) or {}
        except (yaml.YAMLError, RecursionError) as error:
            raise BadConfig(f"{self.config_path} is not valid YAML: {error}") from None
        if not isinstance(config, dict):
            raise BadConfig(f"{self.config_path} must hold `name: value` lines")
        return config

    def section(self, name: str, model: type[Section], overrides: Mapping[str, str | None] | None = None) -> Section:
        """One part of the config, checked by the feature that it belongs to."""
        from pydantic import ValidationError

        from scorekeeper.events.wire import describe

        given = self.config.get(name) or {}
        set_outside = {key: value for key, value in (overrides or {}).items() if value}
        try:
            return model.model_validate(given | set_outside if isinstance(given, dict) else given)
        except ValidationError as error:
            raise BadConfig(f"{self.config_path}, under {name!r}: {describe(error)}") from None
