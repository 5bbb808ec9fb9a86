"""A call to any other tool, such as a refund or an MCP server's: whether it worked, and what it returned."""

import re
from collections.abc import Iterator
from typing import Any

from scorekeeper.events.effects import Act, Check
from scorekeeper.events.evidence import Fact, Outcome
from scorekeeper.events.json_values import decoded, dumped, mapping
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.facts.answers import amounts_in, outcome_of
from scorekeeper.services.evidence.facts.checks import logged_checks
from scorekeeper.services.evidence.facts.formats import QUOTE_CHARACTERS
from scorekeeper.services.evidence.facts.side_effects import only_reads, side_effect_key
from scorekeeper.services.evidence.values import MAX_VALUES, values_in
from scorekeeper.services.policy.catalogue.tools import name_words

READ, WRITE = "read", "write"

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


def tool_facts(call: ToolCall, budget: Budget) -> Iterator[Fact]:
    budget.scan(call.output)
    words, result = name_words(call.name), decoded(call.output)
    outcome = "failed" if call.failed else outcome_of(result, words)
    outcome = "running" if outcome == "passed" and "draft" in words and "send" not in words else outcome
    reads = only_reads(name_words(call.name.rpartition("__")[2]))
    quote = " ".join(call.output[: 2 * QUOTE_CHARACTERS].split())[:QUOTE_CHARACTERS] if outcome != "passed" else ""
    values = values_in(call.output) if outcome != "failed" and not reads else ()
    amounts = [*amounts_in(result)] or [*amounts_in(call.input)]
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
        shown = [each.model_copy(update={"observed": reads}) for each in logged_checks(call.output, budget)]
        yield from shown or [_test_run(result, words, outcome)]


def _test_run(result: Any, words: list[str], outcome: Outcome) -> Fact:
    """From a tool that runs tests, and answers in JSON."""
    counts = {name: each for name in ("passed", "failed") if isinstance(each := mapping(result).get(name), int)}
    if {"test", "tests"}.isdisjoint(words) or not (counts or outcome == "failed"):
        return Fact(kind="check", name=Check.ANY, outcome="unknown")
    has_failed = outcome == "failed" or counts.get("failed") or counts.get("passed") is False
    quote = dumped(result)[:QUOTE_CHARACTERS]
    return Fact(kind="check", name=Check.TEST, outcome="failed" if has_failed else "passed", quote=quote)
