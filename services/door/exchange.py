"""A turn's content in two forms: the one that is stored, and the one that `input_hash` covers."""

from collections.abc import Callable
from typing import Any

from scorekeeper.events.errors import TooLarge
from scorekeeper.events.model import canonical
from scorekeeper.events.turn import MAX_NAME_CHARACTERS, MAX_PATH_CHARACTERS, Turn
from scorekeeper.services.config.redaction import NO_REDACTION, Redaction
from scorekeeper.services.door.cleaning import Excerpt, Redactor, cut, redact_field, stored
from scorekeeper.services.door.limits import MAX_ENTRY_BYTES, MAX_INPUT_BYTES, Caps

_MAX_TIGHTENINGS = 8
# A turn that is sent again must hash as it did in any earlier release, so the hashed form never changes: it has
# these caps and this size, and holds floats as text.
_HASHED_CAPS = Caps(speech=200_000, tool_input=100_000, tool_output=16_000)
_HASHED_BYTES = 900_000


def exchange_of(turn: Turn, redaction: Redaction) -> tuple[dict[str, Any], list[bytes]]:
    """The content to store, and the bytes to hash: first today's, and then those from when less was redacted."""
    redacted = _redacted(turn, redactor := Redactor(redaction))
    exchange, content = _fitted(redacted, stored, Caps(), MAX_ENTRY_BYTES)
    if len(content) > MAX_ENTRY_BYTES:
        raise TooLarge(f"field 'tools': even with its texts cut, the turn is over {MAX_ENTRY_BYTES} bytes")
    forms = [redacted, *(_redacted(turn, Redactor(each)) for each in redaction.earlier(redactor.marker.replaced))]
    return exchange, [_fitted(each, _hashed, _HASHED_CAPS, _HASHED_BYTES)[1] for each in forms]


def without_secrets(turn: Turn) -> dict[str, Any]:
    """The content for another door, which has the key to mark its personal data. A cut might halve some of that."""
    content: dict[str, Any] = stored(_redacted(turn, Redactor(NO_REDACTION)), MAX_INPUT_BYTES)
    return {name: value for name, value in content.items() if name != "type"}


def _redacted(turn: Turn, redactor: Redactor) -> dict[str, Any]:
    prompt = turn.prompt and {
        "from": turn.prompt.speaker,
        "text": redactor.text(turn.prompt.text),
        "source": redact_field(turn.prompt.source, MAX_PATH_CHARACTERS),
        **(
            {"paths": [redact_field(each, MAX_NAME_CHARACTERS) for each in paths]}
            if (paths := turn.prompt.paths)
            else {}
        ),
    }
    tools = [
        {
            "name": call.name,
            "input": redactor.value(call.input),
            "output": redactor.text(call.output),
            "failed": call.failed,
        }
        for call in turn.tools
    ]
    return {"type": "turn", "prompt": prompt, "reply": redactor.text(turn.reply), "tools": tools}


def _fitted(
    redacted: dict[str, Any], form: Callable[[Any, int], Any], caps: Caps, size: int
) -> tuple[dict[str, Any], bytes]:
    """The content and its bytes, under the loosest caps that fit the size, or else under the tightest."""
    prompt = redacted["prompt"]
    for _ in range(1 + _MAX_TIGHTENINGS):
        exchange = redacted | {
            "prompt": prompt and prompt | {"text": form(prompt["text"], caps.speech)},
            "reply": form(redacted["reply"], caps.speech),
            "tools": [
                call | {"input": form(call["input"], caps.tool_input), "output": form(call["output"], caps.tool_output)}
                for call in redacted["tools"]
            ],
        }
        if len(content := canonical(exchange)) <= size:
            break
        caps = caps.tighter()
    return exchange, content


def _hashed(value: Any, cap: int) -> Any:
    if isinstance(value, str | Excerpt):
        return cut(value, cap)
    if isinstance(value, dict):
        return {key: _hashed(item, cap) for key, item in value.items()}
    if isinstance(value, list):
        return [_hashed(item, cap) for item in value]
    return str(value) if isinstance(value, float) else value
