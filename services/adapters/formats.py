"""The formats that can be read, and how each is recognised."""

from collections.abc import Callable
from typing import Any, NamedTuple

from scorekeeper.events.json_values import Json, decoded, mapping, mappings, word
from scorekeeper.services.adapters import chat, native, openhands
from scorekeeper.services.adapters.claude_code import transcript
from scorekeeper.services.adapters.codex import rollout
from scorekeeper.services.adapters.common.sink import Reader, Sink
from scorekeeper.services.adapters.gemini import chats
from scorekeeper.services.adapters.otlp.traces import TraceReader, holds_trace

EXPECTED = (
    "expected turns as JSONL, a Claude Code transcript, a Codex rollout, a Gemini CLI chat, a list of OpenAI or "
    "Anthropic messages, OpenHands events, a log of several speakers, OTLP JSON, or the folder of a "
    "scorekeeper 0.4 board"
)
_WRAPPERS = (
    "messages",
    "history",
    "traj",
    "loglines",
    "conversation",
    "conversations",
    "chat_history",
    "turns",
    "events",
    "trajectory",
    "input",
    "contents",
)
_ENVELOPES = ("request", "body", "data", "result", "kwargs")
_RECORDS_TO_TRY = 20


class Format(NamedTuple):
    recognises: Callable[[Json], bool]
    reader: Callable[[Sink], Reader]
    interleaved: bool = False
    """Whether agents run concurrently, each with its own file, so that files are merged by time."""

    def unwrap(self, value: Any) -> list[Any] | None:
        """The records inside, if this value holds a whole history."""
        return None if isinstance(value, dict) and self.recognises(value) else _contents(value, self.recognises)


TURNS = Format(native.is_turn, native.TurnReader)
_FORMATS = (
    TURNS,
    Format(transcript.is_row, transcript.TranscriptReader, interleaved=True),
    Format(rollout.is_line, rollout.RolloutReader, interleaved=True),
    Format(chats.is_header, chats.ChatReader, interleaved=True),
    Format(holds_trace, TraceReader),
    Format(openhands.is_event, openhands.EventReader),
    Format(chat.is_message, chat.MessageReader),
)


def detect(record: Json) -> Format | None:
    return next((each for each in _FORMATS if each.recognises(record)), None)


def detect_within(value: Any) -> Format | None:
    return detect(mapping(value)) or next((each for each in _FORMATS if each.unwrap(value)), None)


def _contents(value: Any, recognises: Callable[[Json], bool], depth: int = 0) -> list[Any] | None:
    if isinstance(value, list):
        return value if any(map(recognises, mappings(value[:_RECORDS_TO_TRY]))) else None
    holder = mapping(value)
    for key in (*_WRAPPERS, *_ENVELOPES) if depth < 2 else ():
        if key in holder and (found := _contents(decoded(holder[key]), recognises, depth + 1)):
            return [*_preamble(holder, found), *found, *_response(holder)] if recognises is chat.is_message else found
    return None


def _preamble(holder: Json, messages: list[Any]) -> list[Json]:
    """What some wrappers keep beside the messages: the system prompt, and the task."""
    system = holder.get("system") or holder.get("instructions")
    task = word(holder, "question", "task")
    stated = any(chat.is_from_human(each) for each in mappings(messages[:3]))
    given = {"system": system, "human": "" if stated else task}
    return [{"role": role, "content": content} for role, content in given.items() if content]


def _response(holder: Json) -> list[Json]:
    response = mapping(holder.get("response"))
    answers = [mapping(choice.get("message")) for choice in mappings(response.get("choices"))[:1]] or [response]
    return [each for each in answers if each.get("role")]
