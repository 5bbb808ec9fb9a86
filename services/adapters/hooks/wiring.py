"""Our entries in each harness's settings. All three lay their hooks out alike."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.json_values import Json, mapping, mappings, word
from scorekeeper.services.config.home import write_atomically

_HOOK_SECONDS = 30
_OURS = re.compile(r"scorekeeper\S* hook [a-z-]+(?: --harness [a-z-]+)?$")


class Wiring(NamedTuple):
    name: str
    """As `init` and `hook --harness` spell it."""
    title: str
    file: str
    """From the project's root."""
    events: dict[str, str]
    """The harness's name for each of our events. None has a matcher, because a rule may name any tool."""
    timeout_units_in_a_second: int = 1


def _capitalised(events: str) -> dict[str, str]:
    return {each: each.title().replace("-", "") for each in events.split()}


# The command names this machine's install, so for Claude Code it goes in the file that is not shared.
CLAUDE_CODE = Wiring(
    "claude-code",
    "Claude Code",
    ".claude/settings.local.json",
    _capitalised(
        "session-start user-prompt-submit pre-tool-use post-tool-use post-tool-use-failure subagent-start "
        "subagent-stop stop pre-compact"
    ),
)
CODEX = Wiring(
    "codex",
    "Codex",
    ".codex/hooks.json",
    _capitalised("session-start user-prompt-submit pre-tool-use post-tool-use subagent-start subagent-stop stop"),
)
GEMINI = Wiring(
    "gemini",
    "Gemini CLI",
    ".gemini/settings.json",
    {
        "session-start": "SessionStart",
        "user-prompt-submit": "BeforeAgent",
        "pre-tool-use": "BeforeTool",
        "post-tool-use": "AfterTool",
        "stop": "AfterAgent",
    },
    timeout_units_in_a_second=1000,
)


def hook_settings(wiring: Wiring, command: str, start_seconds: int = _HOOK_SECONDS) -> Json:
    def entry(event: str) -> Json:
        seconds = start_seconds if event == "session-start" else _HOOK_SECONDS
        hook = {
            "type": "command",
            "command": f"{command} hook {event}" + ("" if wiring is CLAUDE_CODE else f" --harness {wiring.name}"),
            "timeout": seconds * wiring.timeout_units_in_a_second,
        }
        return {"hooks": [hook]}

    return {theirs: [entry(ours)] for ours, theirs in wiring.events.items()}


def read_settings(path: Path) -> Json:
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig").strip() or "{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise BadConfig(f"{path} is not valid JSON, and is left as it is: {error}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise BadConfig(f"{path} is not laid out as a file of settings and hooks is, and is left as it is")
    return settings


def wired_commands(settings: Json) -> dict[str, str]:
    """For each event that one of our hooks is on, its command."""
    hooks = (
        (event, each)
        for event, groups in mapping(settings.get("hooks")).items()
        for group in mappings(groups)
        for each in mappings(group.get("hooks"))
    )
    return {event: word(each, "command") for event, each in hooks if _OURS.search(word(each, "command"))}


def wire(wiring: Wiring, root: Path, command: str) -> Path:
    """Whatever else is in the file stays. Hooks of ours, or of scorekeeper 0.4, are replaced."""
    settings = read_settings(path := root / wiring.file)
    hooks = settings.setdefault("hooks", {})
    for event, ours in hook_settings(wiring, command).items():
        theirs = [
            group
            | {"hooks": [each for each in mappings(group.get("hooks")) if not _OURS.search(word(each, "command"))]}
            for group in mappings(hooks.get(event))
        ]
        hooks[event] = [group for group in theirs if group["hooks"]] + ours
    path.parent.mkdir(exist_ok=True)
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o644
    write_atomically(str(path.resolve()), json.dumps(settings, indent=2, ensure_ascii=False) + "\n", mode=mode)
    return path
