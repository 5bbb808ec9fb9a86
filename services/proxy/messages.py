"""The few MCP messages that the proxy reads or writes.

It works on plain JSON and not on the SDK's models, so that what it does not know still passes. Up to revision
2025-11-25 a server asks the user with a request of its own. From 2026-07-28 it returns `input_required`, and the host
repeats the call with the answer.
"""

from typing import NamedTuple

from scorekeeper.events.json_values import Json, dumped, mapping, word
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.common.content import texts

PARSE_ERROR, INVALID_REQUEST, INTERNAL_ERROR = -32700, -32600, -32603
OURS = "scorekeeper:"
"""Begins the ids and request states that the proxy makes, which the server never sees."""

_VERSION = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_QUESTION = "scorekeeper"


class Call(NamedTuple):
    """A `tools/call` request."""

    message: Json

    @property
    def params(self) -> Json:
        return mapping(self.message.get("params"))

    @property
    def tool(self) -> Json:
        return {"name": self.params.get("name"), "input": self.params.get("arguments") or {}}

    @property
    def state(self) -> str:
        return word(self.params, "requestState")

    @property
    def is_stateless(self) -> bool:
        """Whether it is of revision 2026-07-28 or later."""
        return _VERSION in mapping(self.params.get("_meta"))

    @property
    def capabilities(self) -> Json:
        return mapping(mapping(self.params.get("_meta")).get(_CAPABILITIES))

    @property
    def users_reply(self) -> Json:
        return mapping(mapping(self.params.get("inputResponses")).get(_QUESTION))

    def without_reply(self) -> "Call":
        kept = {key: value for key, value in self.params.items() if key not in ("requestState", "inputResponses")}
        return Call(self.message | {"params": kept})

    def stopped(self, reason: str) -> Json:
        result = {"content": [{"type": "text", "text": reason}], "isError": True}
        return self._response(result | ({"resultType": "complete"} if self.is_stateless else {}))

    def needs_answer(self, approval: Json) -> Json:
        questions = {_QUESTION: elicitation(approval)}
        return self._response(
            {"resultType": "input_required", "inputRequests": questions, "requestState": OURS + approval["id"]}
        )

    def _response(self, result: Json) -> Json:
        return {"jsonrpc": "2.0", "id": self.message.get("id"), "result": result}


def is_call(message: object) -> bool:
    return mapping(message).get("method") == "tools/call"


def id_key(request_id: object) -> str:
    """An id may be any JSON value, and 1 is not "1"."""
    return dumped(request_id)


def error(code: int, text: str) -> Json:
    return {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": f"scorekeeper proxy: {text}"}}


def shows_forms(capabilities: Json) -> bool:
    modes = capabilities.get("elicitation")
    return isinstance(modes, dict) and ("form" in modes or "url" not in modes)


def elicitation(approval: Json) -> Json:
    fields: Json = {"approve": {"type": "boolean", "title": "Let this call run, once"}}
    if any(each["asks"] for each in approval["rules"]):
        fields["rule"] = {
            "type": "string",
            "enum": ["keep", "drop"],
            "title": "The rule",
            "description": "Keep it to refuse such calls without asking, or drop it. Leave it to be asked again.",
        }
    question = f"The agent wants to run: {one_line(approval['summary'], 500)}\n{approval['reason']}"
    schema = {"type": "object", "properties": fields, "required": ["approve"]}
    return {"method": "elicitation/create", "params": {"message": question, "requestedSchema": schema}}


def answer_in(reply: Json) -> Json | None:
    """The user's answer to an ask, from an elicitation's result. None if they dismissed the form."""
    form = mapping(reply.get("content"))
    if reply.get("action") == "decline":
        return {"approve": False}
    if reply.get("action") != "accept" or not isinstance(form.get("approve"), bool):
        return None
    return {"approve": form["approve"], "rule": form["rule"] if form.get("rule") in ("keep", "drop") else None}


def outcome(response: Json) -> Json:
    """A call's `output` and `failed`. The output is the text that the model sees, where there is any."""
    if "error" in response:
        return {"output": word(mapping(response["error"]), "message"), "failed": True}
    result = mapping(response.get("result"))
    text = "\n".join(texts(result.get("content")))
    return {
        "output": text or result.get("structuredContent", result.get("task")),
        "failed": bool(result.get("isError")),
    }
