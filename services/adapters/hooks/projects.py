"""From a hook's raw input to its raw answer. Whatever goes wrong, the agent carries on and the user is told."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import orjson

from scorekeeper.events.errors import BadConfig, BadInput, ScorekeeperError, Unavailable, cause_of
from scorekeeper.events.json_values import Json, word
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import one_line
from scorekeeper.services import door
from scorekeeper.services.adapters.claude_code.hook import ClaudeCodeHook
from scorekeeper.services.adapters.codex.hook import CodexHook
from scorekeeper.services.adapters.common.connection import BoardConnection
from scorekeeper.services.adapters.gemini.hook import GeminiHook
from scorekeeper.services.adapters.hooks.handlers import HANDLERS
from scorekeeper.services.adapters.hooks.session import Hook
from scorekeeper.services.adapters.hooks.thin import DEFAULT_HARNESS
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.workers.model import background

_MAX_OPEN = 8
_HARNESSES: dict[str, type[Hook]] = {"claude-code": ClaudeCodeHook, "codex": CodexHook, "gemini": GeminiHook}


class _Project:
    def __init__(self, settings: Settings, resident: bool) -> None:
        self.lock, self.warning, self._is_in_memory = threading.Lock(), "", False
        try:
            settings.check()
        except BadConfig as error:
            self.warning = f"{error}. The gate is blocking, with default settings, until that is fixed."
            kept = {name: value for name, value in settings.environment.items() if "GATE" not in name}
            settings = Settings(settings.home, kept, Path("/dev/null"))
        with ExitStack() as stack:
            self.state = stack.enter_context(closing(self._open_state(settings.home)))
            self.connection = stack.enter_context(closing(BoardConnection(settings, self.state)))
            try:
                if resident and not settings.url:
                    stack.enter_context(background.reading(settings))
            except BadConfig as error:
                self.warning = f"{error}. Only the rules are reading."
            self.close = stack.pop_all().close
        self.settings, self.stamp = settings, _stamp(settings.home)

    def _open_state(self, home: Path) -> HookState:
        """The gate works without it, so a full disk is only reported."""
        try:
            prepare(str(home))
            return HookState(home / "hooks.db")
        except (Unavailable, OSError) as error:
            self.warning = f"{error}. Nothing is remembered between hooks until that is fixed."
            self._is_in_memory = True
            return HookState(":memory:")

    def notices(self) -> list[str]:
        moved = self.state.take_set_aside()
        damage = f"hooks.db was damaged, and is now {moved}. Turns spooled in it were not sent." if moved else ""
        return [*self.connection.notices(), damage, self.warning]

    def is_outdated(self) -> bool:
        if self._is_in_memory and not self.state.spooled():
            with suppress(Unavailable):  # There may be room on the disk again.
                HookState(self.settings.home / "hooks.db").close()
                return True
        return self.stamp != _stamp(self.settings.home)


class Projects:
    def __init__(self, environment: Mapping[str, str], *, resident: bool = False) -> None:
        self._environment, self._resident = environment, resident
        self._open: dict[Path, _Project] = {}
        self._lock = threading.Lock()

    def answer(self, event: str, cwd: str, payload: bytes, harness: str = DEFAULT_HARNESS) -> bytes:
        try:
            output = self._handle(event, cwd, door.parse_json(payload), harness)
        except Exception as error:
            outcome = "this call was NOT checked" if event == "pre-tool-use" else "this was not recorded"
            output = {"systemMessage": f"scorekeeper: {outcome}: {one_line(cause_of(error), 300)}"}
        return orjson.dumps(output) + b"\n" if output else b""

    def _handle(self, event: str, cwd: str, payload: object, harness: str) -> Json:
        if (kind := _HARNESSES.get(harness)) is None:
            raise BadInput(f"--harness is one of {', '.join(_HARNESSES)}")
        if event not in HANDLERS or not isinstance(payload, dict):
            raise BadInput(f"a hook takes a JSON object, and is one of {', '.join(kind.wiring.events)}")
        payload = {**payload, "cwd": word(payload, "cwd") or cwd}
        anchor = kind.anchor_of(payload, cwd, self._environment)
        project = self._project(Settings.load(Path(anchor), self._environment))
        with project.lock:
            hook = kind(payload, anchor, project.connection, project.state)
            output = HANDLERS[event](hook)
            said = [each for each in (*hook.notices, *project.notices()) if each]
        return output | ({"systemMessage": "\n".join(f"scorekeeper: {each}" for each in said)} if said else {})

    def _project(self, settings: Settings) -> _Project:
        with self._lock:
            project = self._open.pop(settings.home, None)
            if project and project.is_outdated():
                _close(project)
                project = None
            self._open[settings.home] = project = project or _Project(settings, self._resident)
            if len(self._open) > _MAX_OPEN:
                _close(self._open.pop(next(iter(self._open))))
            return project

    def in_use(self) -> bool:
        return any(home.is_dir() for home in list(self._open))

    def close(self) -> None:
        while self._open:
            _close(self._open.popitem()[1])


def _close(project: _Project) -> None:
    with project.lock, suppress(ScorekeeperError, OSError):
        project.close()


def _stamp(home: Path) -> list[object]:
    """Changes when the config is edited, or a file that we hold open is replaced."""
    found = {name: path.stat() for name in ("config.yaml", "log.db", "hooks.db") if (path := home / name).exists()}
    return [(name, each.st_ino, each.st_mtime_ns if name == "config.yaml" else 0) for name, each in found.items()]
