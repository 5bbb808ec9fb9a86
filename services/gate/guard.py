"""Blocks agents from changing scorekeeper's files, hooks and boards."""

import re
from collections.abc import Iterable

from scorekeeper.events.effects import TREE, Effect
from scorekeeper.services.actions import Place
from scorekeeper.services.config.home import HOME_NAME
from scorekeeper.services.config.settings import Settings

_READ_ONLY_COMMANDS = frozenset(
    "board boards digest report check approvals receipts chain why impact diff verify checkpoint prove bundle export "
    "spec doctor audit demo score bench dead-letters".split()
)
"""All that an agent may run of ours. Any other command is denied, so a new one is safe by default."""
_CHANGING_FLAGS = frozenset({"--here", "--retry", "--drop"})
_OUR_PROGRAM = re.compile(r"(?:\S*/)?scorekeeper(?:\.services\.[\w.]+)?(?: |$)")
_HTTP_CLIENTS = frozenset({"curl", "wget", "http", "https", "xh", "httpx"})
_SENDS = re.compile(
    r" (?:-[a-zA-Z]*[dFT]|--(?:data|json|form|upload-file|post-|body-|raw)|"
    r"(?:-X ?|--(?:request|method)[ =])?(?:POST|PUT|PATCH|DELETE)\b|\w+:?=)"
)
_ANY_OF_OUR_ROUTES = re.compile(r"/v1/(?:turns|boards/|approvals|policies)")
_UNMISTAKABLE_ROUTE = re.compile(r"/v1/(?:boards/[^/ ]+/(?:commitments|resolve)|approvals/a-)")
_READ_ONLY_ROUTE = re.compile(r"/v1/boards/[^/ ]+/rehearsals")
_LOCAL_ADDRESS = re.compile(r"localhost|127\.0\.0\.1|\[::1\]|\$…|(?<= ):\d+/")
_PLUGIN_OFF = re.compile(r"claude plugins? (disable|uninstall|remove|marketplace (remove|rm)) .*scorekeeper")
_HOOK_FILES = re.compile(r"(^|/)\.claude(/settings[\w.]*\.json)?$|/\.claude/plugins/.*scorekeeper")


def tampering(effects: Iterable[Effect], place: Place, settings: Settings) -> list[Effect]:
    home = place.locate(str(settings.home))
    return [
        effect
        for effect in effects
        if (_is_forbidden_command(effect.value, settings) if effect.subject == "run" else _tampers(effect, home, place))
    ]


def _is_forbidden_command(command: str, settings: Settings) -> bool:
    if ours := _OUR_PROGRAM.match(command):
        words = command[ours.end() :].split()
        only_reads = not words or words[0] in _READ_ONLY_COMMANDS or words[0].startswith("-")
        return words[1:] not in (["--help"], ["-h"]) and (not only_reads or not _CHANGING_FLAGS.isdisjoint(words))
    if command.partition(" ")[0] in _HTTP_CLIENTS:
        return (
            _is_our_gateway(command, settings) and bool(_SENDS.search(command)) and not _READ_ONLY_ROUTE.search(command)
        )
    return bool(_PLUGIN_OFF.match(command)) or _opens_our_database(command)


def _is_our_gateway(command: str, settings: Settings) -> bool:
    """Other services have such paths too, so most count only at an address where our gateway may be."""
    is_near = _LOCAL_ADDRESS.search(command) or (settings.url and settings.url.partition("://")[2] in command)
    return bool(_UNMISTAKABLE_ROUTE.search(command) or (is_near and _ANY_OF_OUR_ROUTES.search(command)))


def _tampers(effect: Effect, home: str, place: Place) -> bool:
    value = effect.value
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
