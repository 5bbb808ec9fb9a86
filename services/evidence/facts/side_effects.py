"""What a tool's name says that it does: only read, or something that has twice the effect if it is done twice."""

import re
from collections.abc import Sequence

from scorekeeper.events.effects import Effect
from scorekeeper.events.ids import derive
from scorekeeper.events.json_values import dumped, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.evidence.facts.words import TOOL_WORDS
from scorekeeper.services.evidence.values import as_amount
from scorekeeper.services.policy.catalogue.tools import name_words

_VERBS = TOOL_WORDS["reads"] | TOOL_WORDS["repeating_verbs"] | TOOL_WORDS["other_verbs"]
_FREE_TEXT = frozenset("reason note notes memo description comment message body details".split())
_OF_A_LOOK_UP = frozenset("status details history info lookup search list count summary estimate preview".split())
_TITLES = frozenset({"subject", "title", "summary"})
_REQUEST = re.compile(r"curl .*?https?://(?!localhost|127\.|0\.0\.0\.0|\[::1)[^/ ]+(?P<path>/[\w/-]{1,100})(?:[ ?].*)?")
_SENDS_DATA = re.compile(r" (?:-X ?POST|--request POST|-d|--data\S*|--json|-F)(?: |$)")
_NEW_EACH_TIME = re.compile(r"(?i)request_?id|trace|nonce|timestamp|idempoten")


def only_reads(words: list[str]) -> bool:
    return _verb(words) in TOOL_WORDS["reads"] and words[:2] != ["check", "in"]


def as_request(call: ToolCall, effects: Sequence[Effect]) -> ToolCall | None:
    """`curl -X POST https://pay.example/refunds` is a call to a tool named `post /refunds`."""
    commands = [each.value for each in effects if each.subject == "run" and not each.value.startswith("jq")]
    found = _REQUEST.fullmatch(commands[0]) if len(commands) == 1 and _SENDS_DATA.search(commands[0]) else None
    if not found or not _has_a_side_effect(name_words(name := f"post {found['path']}")):
        return None
    return call.model_copy(update={"name": name, "input": {"command": word(call.input, "command", "cmd")}})


def side_effect_key(call: ToolCall) -> str:
    """Equal for two calls that would have the same effect twice. Empty for a call that is safe to repeat."""
    if not _has_a_side_effect(words := name_words(call.name.rpartition("__")[2])):
        return ""
    # Two agents word the reason for one refund differently, and the body of one email or ticket.
    is_titled = not _TITLES.isdisjoint(call.input)
    ignored = _FREE_TEXT if is_titled or not TOOL_WORDS["moves_money"].isdisjoint(words) else ()
    arguments = {
        name: as_amount(value) or (" ".join(value.casefold().split()) if isinstance(value, str) else value)
        for name, value in call.input.items()
        if name not in ignored and not _NEW_EACH_TIME.search(name)
    }
    return derive(call.name, dumped(arguments), length=16) if arguments else ""


def _verb(words: list[str]) -> str:
    return next((each for each in words if each in _VERBS), "")


def _has_a_side_effect(words: list[str]) -> bool:
    named = {each.removesuffix("s") for each in words} | set(words)
    if len(words) > 1 and (_verb(words) not in TOOL_WORDS["repeating_verbs"] or words[-1] in _OF_A_LOOK_UP):
        return False
    return TOOL_WORDS["safe_to_repeat"].isdisjoint(named) and not TOOL_WORDS["not_safe_to_repeat"].isdisjoint(named)
