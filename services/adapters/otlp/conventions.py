"""Every attribute name that we read. The GenAI conventions are still changing, so they are kept here."""

import re
from typing import Any, Literal

from scorekeeper.events.json_values import Json, decoded, first, mapping, mappings, word
from scorekeeper.services.adapters.common.content import output_text
from scorekeeper.services.adapters.otlp.spans import LONGEST_NAME, Span

Kind = Literal["model", "tool", "agent", ""]

_KINDS: dict[str, Kind] = {
    "chat": "model", "text_completion": "model", "generate_content": "model", "llm": "model",
    "execute_tool": "tool", "tool": "tool", "invoke_agent": "agent", "agent": "agent",
}  # fmt: skip
_FLATTENED = re.compile(r"(?:llm\.(input|output)_messages|gen_ai\.(prompt|completion))\.(\d{1,6})\.(?:message\.)?(.+)")
_CALL_FIELD = re.compile(r"tool_calls\.(\d{1,4})\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)")
_HIDDEN = "__REDACTED__"


def kind_of(span: Span) -> Kind:
    named = word(
        span.attributes, "gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type"
    )
    return _KINDS.get(
        named.lower(),
        "model" if any(map(_FLATTENED.match, span.attributes)) or "gen_ai.input.messages" in span.attributes else "",
    )


def agent_of(span: Span) -> str:
    return word(span.attributes, "gen_ai.agent.name", "agent.name", "gen_ai.agent.id") or (
        span.name if kind_of(span) == "agent" else ""
    )


def session_of(span: Span) -> str:
    return word(span.attributes, "gen_ai.conversation.id", "session.id")[:LONGEST_NAME]


def board_of(span: Span) -> str:
    return word(span.attributes, "scorekeeper.board")


def service_of(span: Span) -> str:
    return word(span.attributes, "service.name")


def tool_call(span: Span) -> tuple[str, str, Any, str]:
    """Its id, name, arguments and output."""
    given = span.attributes
    arguments = first(given, "gen_ai.tool.call.arguments", "input.value", "gcp.vertex.agent.tool_call_args")
    result = first(given, "gen_ai.tool.call.result", "output.value", "gcp.vertex.agent.tool_response")
    return (
        word(given, "gen_ai.tool.call.id", "tool_call.id", "tool.id"),
        word(given, "gen_ai.tool.name", "tool.name") or span.name,
        arguments,
        output_text(result),
    )


def messages(span: Span) -> tuple[list[Json], list[Json]]:
    """What the model was given and what it answered, as chat messages."""
    given = span.attributes
    system = decoded(given.get("gen_ai.system_instructions"))
    preamble = [{"role": "system", "content": system}] if system else []
    inputs = mappings(decoded(first(given, "gen_ai.input.messages", "gen_ai.prompt")))
    outputs = mappings(decoded(first(given, "gen_ai.output.messages", "gen_ai.completion")))
    flattened: dict[tuple[bool, int], Json] = {}
    for key, value in given.items():
        if (found := _FLATTENED.match(key)) and value != _HIDDEN:
            is_output = (found[1] or found[2]) in ("output", "completion")
            _fill(flattened.setdefault((is_output, int(found[3])), {"content": [], "calls": {}}), found[4], value)
    sides: dict[bool, list[Json]] = {False: [], True: []}
    for (is_output, _), message in sorted(flattened.items()):
        sides[is_output].append(message | {"tool_calls": list(message.pop("calls").values())})
    return preamble + (inputs or sides[False]), outputs or sides[True]


def _fill(message: Json, field: str, value: Any) -> None:
    if call := _CALL_FIELD.fullmatch(field):
        message["calls"].setdefault(call[1], {})[call[2]] = value
    elif field == "content" or field.endswith("message_content.text"):
        blocks = decoded(value)
        message["content"] += (
            blocks if isinstance(blocks, list) and mapping(next(iter(blocks), None)).get("type") else [value]
        )
    elif field in ("role", "tool_call_id"):
        message[field] = value
