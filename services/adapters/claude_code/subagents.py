"""Where Claude Code keeps a sub-agent's transcript, and the metadata beside it."""

from pathlib import Path

from scorekeeper.events.json_values import Json, decoded, mapping


def subagent_transcript(session_transcript: str, agent_id: str) -> Path:
    return Path(f"{session_transcript.removesuffix('.jsonl')}/subagents/agent-{agent_id}.jsonl")


def subagent_metadata(transcript: Path) -> Json:
    """It names the call that started the sub-agent. Empty until Claude Code has written it."""
    try:
        return mapping(decoded(transcript.with_suffix(".meta.json").read_text(encoding="utf-8-sig")))
    except (OSError, ValueError):
        return {}
