"""A call to any other tool, such as a refund or an MCP server's: whether it worked, and what it returned."""

import re
from collections.abc import Iterator
from typing import Any

from scorekeeper.events.effects import Act, Check
from scorekeeper.events.evidence import Fact, Outcome
from scorekeeper.events.ids import derive
from scorekeeper.events.json_values import Json, decoded, dumped, mapping
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.evidence.facts.checks import logged_checks
from scorekeeper.services.evidence.facts.formats import QUOTE_CHARACTERS
from scorekeeper.services.evidence.facts.words import TOOL_WORDS
from scorekeeper.services.evidence.values import MAX_VALUES, as_amount, values_in
from scorekeeper.services.policy.catalogue.tools import name_words

READ, WRITE = "read", "write"

_ERROR_TEXT = re.compile(
    r"(?i)\W{0,3}(?:\w{0,30}(?:error|exception)\b(?!s)|failed|failure|unable to|could not|couldn't|cannot|denied"
    r"|forbidden|unauthori[sz]ed|invalid|traceback|declined|rejected|(?:http\S{0,4} )?[45]\d\d [A-Z]"
    r"|(?:\w+ ){0,2}(?:failed|declined|timed out)\b)"
)
_FAILED = frozenset("error failed failure declined denied rejected bounced undelivered refused timeout blocked".split())
_PENDING = re.compile(r"(?:pending|awaiting|requires|needs)_?(?:approval|review|action|confirmation)|draft$")
_SUCCESS_FLAGS = ("ok", "success", "succeeded", "sent", "created", "delivered", "booked", "updated", "cancelled")
_AMOUNT_FIELD = re.compile(r"(?i)amount|total|price|refund|credit|fee|cost|value|balance|charge|paid|sum")
_MONEY = re.compile(r"(?<=[$€£])\d[\d,]{0,12}(?:\.\d\d?)?")
_FREE_TEXT = frozenset({"reason", "note", "notes", "memo", "description", "comment", "message"})
_NEW_EACH_TIME = re.compile(r"(?i)request_?id|trace|nonce|timestamp|idempoten")
_ACTS = {
    Act.OPEN_PULL_REQUEST: re.compile(r"(create|open) (pull request|merge request|pr)\b"),
    Act.MERGE: re.compile(r"merge (pull request|merge request|pr|branch)\b"),
    Act.COMMIT: re.compile(r"\bcommit\b|push files"),
    Act.PUSH: re.compile(r"git push|push (files|branch)"),
    Act.DEPLOY: re.compile(r"\bdeploy|\brollout"),
    Act.PUBLISH: re.compile(r"\bpublish|create release"),
    Act.MIGRATE: re.compile(r"\bmigrat"),
}
_CHECKS = re.compile(r"\b(tests?|pytest|lint|build|diagnostics|checks|ci|pipeline|workflow|exec|execute|python|code)\b")


def tool_facts(call: ToolCall) -> Iterator[Fact]:
    words, result = name_words(call.name), decoded(call.output)
    outcome = "failed" if call.failed else _outcome(result)
    outcome = "running" if outcome == "passed" and "draft" in words and "send" not in words else outcome
    verbs = TOOL_WORDS["reads"] | TOOL_WORDS["not_idempotent"] | {"update", "set", "delete", "cancel"}
    reads = (
        next((each for each in name_words(call.name.rpartition("__")[2]) if each in verbs), "") in TOOL_WORDS["reads"]
    )
    quote = " ".join(call.output[: 2 * QUOTE_CHARACTERS].split())[:QUOTE_CHARACTERS] if outcome != "passed" else ""
    values = values_in(call.output) if outcome != "failed" and not reads else ()
    amounts = [*_amounts(result)] or [*_amounts(call.input)]
    yield Fact(
        kind="call",
        name=call.name,
        outcome=outcome,
        detail=READ if reads else WRITE,
        targets=() if reads else values_in(dumped(call.input)),
        values=values,
        amounts=tuple(dict.fromkeys(amounts))[:MAX_VALUES],
        key=side_effect_key(call),
        quote=quote,
    )
    for act, pattern in () if reads else _ACTS.items():
        if pattern.search(" ".join(words)):
            yield Fact(kind="act", name=act, outcome=outcome, values=values, quote=quote)
    if _CHECKS.search(" ".join(words)):
        shown = [each.model_copy(update={"observed": reads}) for each in logged_checks(call.output)]
        yield from shown or [_test_run(result, words, outcome)]


def _test_run(result: Any, words: list[str], outcome: Outcome) -> Fact:
    """From a tool that runs tests, and answers in JSON."""
    counts = {name: each for name in ("passed", "failed") if isinstance(each := mapping(result).get(name), int)}
    if {"test", "tests"}.isdisjoint(words) or not (counts or outcome == "failed"):
        return Fact(kind="check", name=Check.ANY, outcome="unknown")
    has_failed = outcome == "failed" or counts.get("failed") or counts.get("passed") is False
    quote = dumped(result)[:QUOTE_CHARACTERS]
    return Fact(kind="check", name=Check.TEST, outcome="failed" if has_failed else "passed", quote=quote)


def side_effect_key(call: ToolCall) -> str:
    """Equal for two calls that would have the same effect twice. Empty for a call that is safe to repeat."""
    words = name_words(call.name.rpartition("__")[2])
    verb = next((each for each in words if each in TOOL_WORDS["reads"] | TOOL_WORDS["not_idempotent"]), "")
    if verb not in TOOL_WORDS["not_idempotent"] or not {"update", "set", "cancel", "delete", "modify"}.isdisjoint(
        words
    ):
        return ""
    # Two agents word the reason for one refund differently.
    ignored = () if TOOL_WORDS["moves_money"].isdisjoint(words) else _FREE_TEXT
    arguments = {
        name: as_amount(value) or (" ".join(value.casefold().split()) if isinstance(value, str) else value)
        for name, value in call.input.items()
        if name not in ignored and not _NEW_EACH_TIME.search(name)
    }
    return derive(call.name, dumped(arguments), length=16) if arguments else ""


def _outcome(result: Any) -> Outcome:
    if not isinstance(result, dict):
        return "failed" if isinstance(result, str) and _ERROR_TEXT.match(result) else "passed"
    status = str(result.get("status") or result.get("state") or result.get("result") or "")[:60].lower()
    code = str(result.get("status_code") or result.get("statusCode") or result.get("code") or status)
    if any(result.get(flag) is True for flag in ("ok", "success")):
        return "running" if _PENDING.match(status) else "passed"
    if (
        any(result.get(flag) is False for flag in _SUCCESS_FLAGS)
        or any(result.get(field) for field in ("error", "errors", "isError", "is_error", "error_code"))
        or not _FAILED.isdisjoint(status.split("_"))
        or (len(code) == 3 and code.isdecimal() and code[0] in "45")
    ):
        return "failed"
    return "running" if _PENDING.match(status) else "passed"


def _amounts(value: Json | Any, field: str = "", depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else ((field, each) for each in value)
        for name, each in items if depth < 4 else ():
            yield from _amounts(each, name, depth + 1)
    elif _AMOUNT_FIELD.search(field[:60]) and not field.lower().endswith("id") and (amount := as_amount(value)):
        yield amount
    elif isinstance(value, str):
        yield from filter(None, map(as_amount, _MONEY.findall(value)))
