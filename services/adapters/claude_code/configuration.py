"""What Claude Code's environment and settings say: which instruction files it loads, and who answers its prompts."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.json_values import Json, mapping
from scorekeeper.services.adapters.claude_code.speakers import MODES_THAT_PROMPT
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.hooks.wiring import read_settings
from scorekeeper.services.config.home import project_root

_OWN_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules", "CLAUDE.local.md")
_MANAGED_SETTINGS = (
    Path("/etc/claude-code/managed-settings.json"),
    Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
)
"""In the others the user has asked not to be prompted, and some versions let a hook's "ask" through unseen."""


class Configuration:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        """`folder` is where the session was started."""
        self._folder, self._environment = folder, environment
        self._root = Path(project_root(str(folder)))
        self._user = Path(environment.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")

    def settings_files(self) -> list[Path]:
        """Later ones win."""
        in_project = (each / ".claude" for each in dict.fromkeys((self._root, self._folder)))
        names = ("settings.json", "settings.local.json")
        return [self._user / "settings.json", *(folder / name for folder in in_project for name in names)]

    def lookup(self) -> Lookup:
        lists = (each.get("claudeMdExcludes") for each in _readable(self.settings_files()))
        excluded = tuple(str(glob) for each in lists if isinstance(each, list) for glob in each)
        personal = (self._user / "CLAUDE.md", self._user / "rules")
        return Lookup("claude-code", self._root, personal, _OWN_FILES, excluded)

    @property
    def is_attended(self) -> bool:
        """False under `-p` and the SDKs, where a program sends the prompts and answers the permission requests."""
        if said := self._environment.get("CLAUDE_CODE_SESSION_ATTENDED"):
            return said != "0"
        return not self._environment.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    def prompts_a_person(self, permission_mode: str) -> bool:
        """Whether a hook's "ask" is sure to wait for a person. A PermissionRequest hook can answer in their place."""
        if permission_mode not in MODES_THAT_PROMPT or not self.is_attended:
            return False
        plugins = self._user.glob("plugins/cache/*/*/*/hooks/hooks.json")
        layers = _readable([*self.settings_files(), *_MANAGED_SETTINGS, *plugins])
        return not any(mapping(each.get("hooks")).get("PermissionRequest") for each in layers)


def _readable(paths: Iterable[Path]) -> list[Json]:
    found = []
    for path in paths:
        with suppress(BadConfig, OSError):  # Claude Code skips such a file too.
            found.append(read_settings(path))
    return found
