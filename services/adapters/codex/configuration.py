"""What Codex's settings say: which instruction files it loads, and whether it will run our hooks."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.json_values import Json, mapping, mappings, word
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.hooks import wiring


def user_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CODEX_HOME") or Path.home() / ".codex")


def lookup(root: Path, environment: Mapping[str, str]) -> Lookup:
    return Lookup("codex", root, (user_folder(environment) / "AGENTS.md",), ("AGENTS.md", "AGENTS.override.md"))


def has_hooks_off(root: Path, environment: Mapping[str, str]) -> bool:
    user, project = (mapping(_config(each).get("features")) for each in (user_folder(environment), root / ".codex"))
    return (user | project).get("hooks") is False


def skipped_events(path: Path, environment: Mapping[str, str]) -> list[str]:
    """Those whose hook of ours, in this file, the user has never trusted or has switched off."""
    states = mapping(mapping(_config(user_folder(environment)).get("hooks")).get("state"))
    hooks = mapping(wiring.read_settings(path).get("hooks"))
    ours = {
        theirs: mapping(states.get(f"{path}:{event.replace('-', '_')}:{group_number}:{number}"))
        for event, theirs in wiring.CODEX.events.items()
        for group_number, group in enumerate(mappings(hooks.get(theirs)))
        for number, hook in enumerate(mappings(group.get("hooks")))
        if "scorekeeper" in word(hook, "command")
    }
    return [event for event, state in ours.items() if not state.get("trusted_hash") or state.get("enabled") is False]


def _config(folder: Path) -> Json:
    try:
        return tomllib.loads((path := folder / "config.toml").read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise BadConfig(f"{path} is not valid TOML: {error}") from None
