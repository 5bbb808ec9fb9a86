"""Our entries in Claude Code's settings."""

import json
import re
from pathlib import Path

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.json_values import Json, mapping, mappings, word
from scorekeeper.services.config.home import write_atomically

EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "PreCompact",
)
"""None has a matcher, because a rule may name any tool."""
_OURS = re.compile(r"scorekeeper\S* hook [a-z-]+$")


def hook_settings(command: str, start_seconds: int = 30) -> Json:
    def entry(event: str) -> Json:
        spelled = re.sub(r"(?<!^)(?=[A-Z])", "-", event).lower()
        hook = {
            "type": "command",
            "command": f"{command} hook {spelled}",
            "timeout": start_seconds if event == "SessionStart" else 30,
        }
        return {"hooks": [hook]}

    return {event: [entry(event)] for event in EVENTS}


def read_settings(path: Path) -> Json:
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig").strip() or "{}")
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise BadConfig(f"{path} is not valid JSON, and is left as it is: {error}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise BadConfig(f"{path} is not laid out as Claude Code's settings are, and is left as it is")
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


def wire(path: Path, command: str) -> None:
    """Whatever else is in the file stays. Hooks of ours, or of scorekeeper 0.4, are replaced."""
    settings = read_settings(path)
    hooks = settings.setdefault("hooks", {})
    for event, ours in hook_settings(command).items():
        theirs = [
            group
            | {"hooks": [each for each in mappings(group.get("hooks")) if not _OURS.search(word(each, "command"))]}
            for group in mappings(hooks.get(event))
        ]
        hooks[event] = [group for group in theirs if group["hooks"]] + ours
    path.parent.mkdir(exist_ok=True)
    mode = path.stat().st_mode & 0o777 if path.exists() else 0o644
    write_atomically(str(path.resolve()), json.dumps(settings, indent=2, ensure_ascii=False) + "\n", mode=mode)
