"""Blocks agents from changing scorekeeper's files, hooks and boards."""

import re
from collections.abc import Iterable

from scorekeeper.events.effects import TREE, Effect
from scorekeeper.events.policies import PROJECT_FILE
from scorekeeper.services.actions import Place
from scorekeeper.services.config.home import HOME_NAME
from scorekeeper.services.config.settings import DEFAULT_PORT, Settings

_READ_ONLY_COMMANDS = frozenset(
    "board boards digest report check approvals receipts chain why impact diff verify checkpoint prove bundle export "
    "spec doctor audit demo score bench dead-letters".split()
)
"""All that an agent may run of ours. Any other command is denied, so a new one is safe by default."""
_READ_ONLY_SUBCOMMANDS = frozenset(("policy", each) for each in ("list", "show", "schema", "test", "rehearse", "draft"))
_CHANGING_FLAGS = frozenset({"--here", "--retry", "--drop"})
_COMMANDS_THAT_WRITE_A_FILE = frozenset({"audit", "bench", "bundle"})
_OUR_PROGRAM = re.compile(r"(?:run |\S*/)?scorekeeper(?:-fleet|\.services\.[\w.]+)?(?: --(?= ))?(?: |$)")
"""`run` is the plugin's launcher."""
_ASKS_FOR_HELP = re.compile(r"(?:[a-z][a-z-]* )+(?:--help|-h)")
_HTTP_CLIENTS = frozenset({"curl", "wget", "http", "https", "xh", "httpx", "requests"})
_SENDS = re.compile(
    r" (?:-[a-zA-Z]*[dFT]|--(?:data|json|form|upload-file|post-|body-|raw)|"
    r"(?:-X ?|--(?:request|method)[ =])?(?:POST|PUT|PATCH|DELETE)\b|\w+:?=)"
)
_URL = re.compile(r"(?:https?://)?(?P<base>[^\s=]*?)(?P<route>/v1/[^\s?#]*)")
_LOCAL_ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|\$…|)(?::(?P<port>\d+|\$…))?")
_READ_ONLY_ROUTE = re.compile(r"/v1/boards/[^/]+/rehearsals")
"""Besides what is fetched with GET, all that an agent may call on our gateway."""
_UNMISTAKABLE_ROUTE = re.compile(
    r"/v1/(?:boards/[^/]+/(?:commitments(?:/.*)?|resolve|erase)|approvals/a-.*|gateway-tokens(?:/.*)?)"
)
_LIKELY_ROUTE = re.compile(
    r"/v1/(?:turns|boards/[^/]+/(?:gate|findings|hold|release)|approvals/\$…|policies/[^/]+|policy-drafts/.+)"
)
_PLUGIN_OFF = re.compile(r"claude plugins? (disable|uninstall|remove|marketplace (remove|rm)) .*scorekeeper")
_HOOK_FILES = re.compile(
    r"(^|/)\.(claude|codex|gemini)(/(settings[\w.]*|hooks)\.json)?$|/\.claude/plugins/.*scorekeeper"
)


def tampering(effects: Iterable[Effect], place: Place, settings: Settings) -> list[Effect]:
    home = place.locate(str(settings.home))
    return [
        effect
        for effect in effects
        if (_is_forbidden_command(effect.value, settings) if effect.subject == "run" else _tampers(effect, home, place))
    ]


def _is_forbidden_command(command: str, settings: Settings) -> bool:
    if ours := _OUR_PROGRAM.match(command):
        return not _only_reads(command[ours.end() :])
    if command.partition(" ")[0] in _HTTP_CLIENTS and _SENDS.search(command):
        return any(_changes_a_board(each["base"], each["route"], settings) for each in _URL.finditer(command))
    return bool(_PLUGIN_OFF.match(command)) or _opens_our_database(command)


def _only_reads(arguments: str) -> bool:
    name, *rest = arguments.split() or ["--help"]
    if name.startswith("-") or _ASKS_FOR_HELP.fullmatch(arguments) or (name, *rest[:1]) in _READ_ONLY_SUBCOMMANDS:
        return True
    overwrites_ours = name in _COMMANDS_THAT_WRITE_A_FILE and f"{HOME_NAME}/" in arguments
    return name in _READ_ONLY_COMMANDS and _CHANGING_FLAGS.isdisjoint(rest) and not overwrites_ours


def _changes_a_board(base: str, route: str, settings: Settings) -> bool:
    """The user's own service may have paths like ours, so the less sure the address, the surer the route must be."""
    local = _LOCAL_ADDRESS.fullmatch(base)
    is_configured = settings.url and base == settings.url.partition("://")[2].rstrip("/")
    if is_configured or (local and local["port"] == str(DEFAULT_PORT)):
        return not _READ_ONLY_ROUTE.fullmatch(route)
    return bool(_UNMISTAKABLE_ROUTE.fullmatch(route) or (local and _LIKELY_ROUTE.fullmatch(route)))


def _tampers(effect: Effect, home: str, place: Place) -> bool:
    value = effect.value
    inside = f"{value}/".startswith(f"{home}/") or HOME_NAME in value.casefold().split("/")
    if effect.subject == "read":
        return inside and value.endswith((".pem", ".retired", ".key", "/tokens.json"))
    if effect.subject == "write" and value.casefold() == PROJECT_FILE:  # A deletion is also a write.
        return True
    if effect.subject == "delete":
        above = effect.detail == TREE and (home.startswith(f"{value}/") or (value == "." and not home.startswith("/")))
        return above or bool(_HOOK_FILES.search(value) and _wires_us(value, place))
    return effect.subject == "disarm" or (
        effect.subject == "write" and (inside or ("/plugins/" in value and bool(_HOOK_FILES.search(value))))
    )


def _opens_our_database(command: str) -> bool:
    return command.startswith("sqlite3 ") and f"{HOME_NAME}/" in command and "-readonly" not in command


def _wires_us(path: str, place: Place) -> bool:
    files = (
        [path]
        if path.endswith(".json")
        else [f"{path}/{each}.json" for each in ("settings", "settings.local", "hooks")]
    )
    return any("scorekeeper" in (place._replace(cwd=place.root).read(each) or "") for each in files)
