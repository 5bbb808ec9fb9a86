"""What Gemini CLI's settings say: which instruction files it loads, and whether it will run our hooks."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.json_values import mapping
from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.hooks.wiring import read_settings


def user_folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


def lookup(root: Path, environment: Mapping[str, str]) -> Lookup:
    return Lookup("gemini", root, (user_folder(environment) / "GEMINI.md",), ("GEMINI.md",))


def switches_off(commands: Sequence[str], root: Path, environment: Mapping[str, str]) -> bool:
    is_enabled, disabled = True, []
    for folder in (user_folder(environment), root / ".gemini"):
        with suppress(BadConfig):  # It allows comments, which we do not read.
            given = mapping(read_settings(folder / "settings.json").get("hooksConfig"))
            is_enabled = given.get("enabled", is_enabled)
            disabled += texts(given.get("disabled"))
    return not is_enabled or any(each in disabled for each in commands)
