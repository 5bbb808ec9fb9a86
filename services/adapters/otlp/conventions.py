"""Every attribute name that we read. The GenAI conventions are still changing, so they are kept here."""

import re
from typing import Any, Literal

from scorekeeper.events.json_values import Json, decoded, first, mapping, mappings, word
from scorekeeper.services.adapters.common.content import output_text
from scorekeeper.services.adapters.otlp.spans import LONGEST_NAME, Span

Kind = Literal["model", "tool", "agent", "workflow", ""]

_KINDS: dict[str, Kind] = {
    "chat": "model", "text_completion": "model", "generate_content": "model", "llm": "model",
    "execute_tool": "tool", "tool": "tool", "invoke_agent": "agent", "agent": "agent",
    "invoke_workflow": "workflow", "chain": "workflow",
}  # fmt: skip
_FLATTENED = re.compile(r"(?:llm\.(input|output)_messages|gen_ai\.(prompt|completion))\.(\d{1,6})\.(?:message\.)?(.+)")
_CALL_FIELD = re.compile(r"tool_calls\.(\d{1,4})\.(?:tool_call\.)?(?:function\.)?(id|name|arguments)")
_HIDDEN = "__REDACTED__"
_INNER_NODES = frozenset({"", "model", "agent", "tools"})
"""The nodes inside each of LangGraph's ready-made agents."""


def kind_of(span: Span) -> Kind:
    named = word(
        span.attributes, "gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type"
    )
    kind = _KINDS.get(named.lower(), "")
    if _metadata(span) and kind in ("workflow", "agent"):  # OpenInference goes by whether the name has "agent" in it.
        return "agent" if span.name == word(_metadata(span), "lc_agent_name") else "workflow"
    if (
        kind == "tool"
        and span.name.startswith("handoff")
        and not word(span.attributes, "tool.name", "gen_ai.tool.name")
    ):
        return ""  # The model's span has the call that this repeats.
    has_messages = "gen_ai.input.messages" in span.attributes or any(map(_FLATTENED.match, span.attributes))
    return kind or ("model" if has_messages else "")


def agent_of(span: Span) -> str:
    return (
        word(span.attributes, "gen_ai.agent.name", "agent.name", "gen_ai.agent.id")
        or word(_metadata(span), "lc_agent_name")
        or (span.name if kind_of(span) == "agent" else "")
    )


def node_of(span: Span) -> str:
    """The node of a LangGraph graph that made this call."""
    path = word(_metadata(span), "langgraph_checkpoint_ns", "langgraph_node").split("|")
    return next((name for each in reversed(path) if (name := each.partition(":")[0]) not in _INNER_NODES), "")


def speaker_of(span: Span) -> str:
    """Who the application says is behind the messages that have the user's role."""
    return word(span.attributes, "scorekeeper.speaker")


def graph_input(span: Span) -> Any:
    """What a graph or an agent of LangChain's, or a workflow, was started with. It may have any shape."""
    if word(span.attributes, "gen_ai.operation.name") == "invoke_workflow":
        return decoded(span.attributes.get("gen_ai.input.messages"))
    is_graph = word(_metadata(span), "ls_integration") in ("langgraph", "langchain_create_agent")
    return decoded(span.attributes.get("input.value")) if is_graph else None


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
    message = mapping(mapping(decoded(result)).get("data")) if _metadata(span) else {}  # LangChain's ToolMessage.
    return (
        word(given, "gen_ai.tool.call.id", "tool_call.id", "tool.id") or word(message, "tool_call_id"),
        word(given, "gen_ai.tool.name", "tool.name") or span.name,
        arguments,
        output_text(message.get("content", result)),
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


def lacks_content(span: Span) -> bool:
    return kind_of(span) == "model" and not any(messages(span))


def _metadata(span: Span) -> Json:
    """LangChain's, as OpenInference records it."""
    given = mapping(decoded(span.attributes.get("metadata")))
    return given if "ls_integration" in given or "langgraph_node" in given else {}


def _fill(message: Json, field: str, value: Any) -> None:
    if call := _CALL_FIELD.fullmatch(field):
        message["calls"].setdefault(call[1], {})[call[2]] = value
    elif field == "content" or field.endswith("message_content.text"):
        blocks = decoded(value)
        message["content"] += (
            blocks if isinstance(blocks, list) and mapping(next(iter(blocks), None)).get("type") else [value]
        )
    elif field in ("role", "name", "tool_call_id"):
        message[field] = value
