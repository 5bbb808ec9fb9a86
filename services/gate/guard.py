"""Blocks agents from changing scorekeeper's files, hooks and boards."""

import re
from collections.abc import Iterable
from pathlib import Path

from scorekeeper.events.effects import TREE, Effect
from scorekeeper.services.actions import Place
from scorekeeper.services.config.home import HOME_NAME
from scorekeeper.services.policy.commands import is_instance

_HUMAN_COMMANDS = [
    *(
        f"scorekeeper {verb}"
        for verb in ["pin", "retract", "resolve", "ingest", "init", "hook", "token", "rotate-key", "migrate", "serve"]
    ),
    "scorekeeper dead-letters --retry",
    "scorekeeper dead-letters --drop",
]
_PLUGIN_OFF = re.compile(r"claude plugins? (disable|uninstall|remove|marketplace (remove|rm)) .*scorekeeper")
_BOARD_ROUTE = re.compile(r"(curl|wget|https?) .*/v1/boards/[^/ ]+/commitments")
_HOOK_FILES = re.compile(r"(^|/)\.claude(/settings[\w.]*\.json)?$|/\.claude/plugins/.*scorekeeper")


def tampering(effects: Iterable[Effect], place: Place, home: Path) -> list[Effect]:
    ours = place.locate(str(home))
    return [effect for effect in effects if _tampers(effect, ours, place)]


def _tampers(effect: Effect, home: str, place: Place) -> bool:
    value = effect.value.replace("scorekeeper.services.launch ", "scorekeeper ")
    if effect.subject == "run":
        ours = value.startswith("scorekeeper") and any(is_instance(value, each) for each in _HUMAN_COMMANDS)
        return ours or bool(_PLUGIN_OFF.match(value) or _BOARD_ROUTE.match(value)) or _opens_our_database(value)
    inside = f"{value}/".startswith(f"{home}/") or HOME_NAME in value.casefold().split("/")
    if effect.subject == "read":
        return inside and value.endswith((".pem", ".retired", "/tokens.json"))
    if effect.subject == "delete":
        above = effect.detail == TREE and (home.startswith(f"{value}/") or (value == "." and not home.startswith("/")))
        return above or bool(_HOOK_FILES.search(value) and _wires_us(value, place))
    return effect.subject == "disarm" or (
        effect.subject == "write" and (inside or ("/plugins/" in value and bool(_HOOK_FILES.search(value))))
    )


def _opens_our_database(command: str) -> bool:
    return command.startswith("sqlite3 ") and f"{HOME_NAME}/" in command and "-readonly" not in command


def _wires_us(path: str, place: Place) -> bool:
    files = [path] if path.endswith(".json") else [f"{path}/settings.json", f"{path}/settings.local.json"]
    return any("scorekeeper" in (place._replace(cwd=place.root).read(each) or "") for each in files)
