"""What is wired, what is not, and how to fix it."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.json_values import mapping
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.services.adapters import legacy
from scorekeeper.services.adapters.claude_code.configuration import Configuration
from scorekeeper.services.adapters.codex import configuration as codex
from scorekeeper.services.adapters.gemini import configuration as gemini
from scorekeeper.services.adapters.hooks import wiring
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli.options import has_log
from scorekeeper.services.client.transport import open_transport
from scorekeeper.services.config.home import prepare, project_root
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings


class Check(NamedTuple):
    subject: str
    state: Literal["ok", "note", "broken"]
    detail: str
    remedy: str = ""


def examine(settings: Settings, cwd: Path) -> Iterator[Check]:
    root = Path(project_root(str(cwd)))
    parts: dict[str, Callable[[], Iterator[Check]]] = {
        "config": lambda: _config(settings),
        "board": lambda: _board(settings),
        "Claude Code": lambda: _claude_code(settings, root),
        "Codex": lambda: _codex(settings, root),
        "Gemini CLI": lambda: _gemini(settings, root),
        "model": lambda: _model(settings),
    }
    for subject, part in parts.items():
        try:
            yield from part()
        except ScorekeeperError as error:
            yield Check(subject, "broken", str(error), "Fix that, and run this again.")


def _config(settings: Settings) -> Iterator[Check]:
    settings.check()
    blocks = settings.gate_mode == "block"
    yield Check(
        "gate",
        "ok" if blocks else "note",
        f"its mode is {settings.gate_mode}",
        "" if blocks else "Set `gate: block` in config.yaml to enforce commitments.",
    )


def _board(settings: Settings) -> Iterator[Check]:
    if not has_log(settings):
        yield Check("home", "note", f"{settings.home} does not exist yet", "Run `scorekeeper init`.")
        return
    with closing(open_transport(settings, 5)) as transport:
        listed = transport.call("boards")
    where = settings.url or (settings.kafka and f"Kafka at {settings.kafka}") or str(settings.home)
    yield Check("board", "ok", f"{len(listed['boards'])} at {where}, as {listed['role']}")
    yield from (
        Check("board", "broken", f"{each['board']} is halted: {each['halted']}", "Run `scorekeeper verify`.")
        for each in listed["boards"]
        if each["halted"]
    )
    if legacy.is_board(settings.home) and not listed["boards"]:
        yield Check(
            "scorekeeper 0.4",
            "note",
            "its commitments are here, and not on a board",
            f"Run `scorekeeper ingest {settings.home}`.",
        )
    if settings.url:
        prepare(str(settings.home))
        with closing(HookState(settings.home / "hooks.db")) as state:
            if state.spooled():
                yield Check("spool", "note", "turns are waiting to be sent", "The next hook sends them.")
        return
    if not Keyring(settings).trust().keys:
        yield Check("key", "note", "signatures are not being checked", "Set SCOREKEEPER_PUBLIC_KEY.")
    with BoardService(settings) as service:
        for key_id in () if settings.kafka else {None, *(head.key_id for head in service.views.heads().values())}:
            Keyring(settings).private_key(key_id)
        if letters := service.log.count_dead_letters():
            yield Check(
                "dead letters", "note", f"{letters} inputs were not accepted", "Run `scorekeeper dead-letters`."
            )
        yield from (
            Check(
                stage,
                "note",
                f"{records} records wait for it",
                f"If that lasts, start `scorekeeper worker {stage if settings.kafka else 'all'}`.",
            )
            for stage, records in service.runtime.lag().items()
            if records
        )


def _claude_code(settings: Settings, root: Path) -> Iterator[Check]:
    layers = [wiring.read_settings(each) for each in Configuration(root, settings.environment).settings_files()]
    commands = {event: command for layer in layers for event, command in wiring.wired_commands(layer).items()}
    plugins = {name: on for layer in layers for name, on in mapping(layer.get("enabledPlugins")).items()}
    plugin = any(on and name.startswith("scorekeeper") for name, on in plugins.items())
    if any(layer.get("disableAllHooks") for layer in layers):
        yield Check("Claude Code", "broken", "disableAllHooks is set", "Remove it from Claude Code's settings.")
    elif plugin and commands:
        yield Check("Claude Code", "broken", "both the plugin and the settings run our hooks", "Remove one of them.")
    elif plugin:
        yield Check("Claude Code", "ok", "the plugin is enabled")
    else:
        yield _wired(wiring.CLAUDE_CODE, commands)


def _codex(settings: Settings, root: Path) -> Iterator[Check]:
    for path, commands in _our_hooks(wiring.CODEX, root, codex.user_folder(settings.environment)):
        if (wired := _wired(wiring.CODEX, commands)).state != "ok":
            yield wired
        elif codex.has_hooks_off(root, settings.environment):
            yield Check("Codex", "broken", "features.hooks is false", "Remove that from Codex's config.toml.")
        elif skipped := codex.skipped_events(path, settings.environment):
            detail = f"our hooks on {', '.join(skipped)} are not trusted, or are switched off"
            yield Check("Codex", "note", detail, "Nothing is checked until you start Codex here and type /hooks.")
        else:
            yield wired


def _gemini(settings: Settings, root: Path) -> Iterator[Check]:
    for _, commands in _our_hooks(wiring.GEMINI, root, gemini.user_folder(settings.environment)):
        if gemini.switches_off(list(commands.values()), root, settings.environment):
            yield Check("Gemini CLI", "broken", "hooksConfig switches our hooks off", "Remove that from its settings.")
        else:
            yield _wired(wiring.GEMINI, commands)


def _our_hooks(harness: wiring.Wiring, root: Path, user_folder: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """The project's file and the user's, if they name us. A harness that is not in use is not mentioned."""
    for path in dict.fromkeys((root / harness.file, user_folder / Path(harness.file).name)):
        if path.is_file() and b"scorekeeper" in path.read_bytes():
            yield path, wiring.wired_commands(wiring.read_settings(path))


def _wired(harness: wiring.Wiring, commands: dict[str, str]) -> Check:
    remedy = f"Run `scorekeeper init --{harness.name}`."
    if not commands:
        return Check(harness.title, "note", "no hooks are wired", remedy)
    if missing := [event for event in harness.events.values() if not _can_run(commands.get(event))]:
        return Check(harness.title, "broken", f"no working hook is on {', '.join(missing)}", remedy)
    return Check(harness.title, "ok", "every hook is wired")


def _can_run(command: str | None) -> bool:
    return bool(command and shutil.which(shlex.split(command)[0]))


def _model(settings: Settings) -> Iterator[Check]:
    from scorekeeper.services.workers.model.backends import model_config, open_backend

    yield Check(
        "model",
        "ok",
        f"{open_backend(model_config(settings)).name} is configured; it was not called"
        if settings.uses_model
        else "none: the rules alone read turns",
    )
