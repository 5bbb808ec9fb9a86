"""What a turn shows apart from its calls' own facts: results that come as prompts, and the names that it met."""

import re
from typing import Any

from scorekeeper.events import names
from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import Fact
from scorekeeper.events.ids import derive
from scorekeeper.events.inputs import Exchange
from scorekeeper.events.turn import PEOPLE, Prompt
from scorekeeper.services.actions import CUT_MARK, Budget, OverBudget
from scorekeeper.services.evidence.facts.checks import logged_checks
from scorekeeper.services.evidence.reports import checks_and_acts
from scorekeeper.services.evidence.values import CUT, names_in, values_in

_OPENING_CHARACTERS = 60
_LONGEST_QUESTION = 600
_STEPS_FOR_WHAT_IS_TOLD = 200_000
_RESULT = re.compile(r"<result>(.{0,200})", re.DOTALL)
DELEGATING = frozenset({"Agent", "Task"})
_SUMMARY = "This session is being continued"


def result_of_delegate(text: str) -> Fact:
    return Fact(kind="result", outcome="unknown", key=_key(text))


def spoken_facts(exchange: Exchange, budget: Budget) -> list[Fact]:
    """A reply's fact is what a delegator's result is later matched with."""
    facts = _told(exchange.prompt, budget) if exchange.prompt else []
    return [*facts, Fact(kind="reply", key=_key(exchange.reply))] if exchange.reply else facts


def names_met(exchange: Exchange) -> str:
    """A person's question does not show the thing that it names, but an id in it is theirs to give.

    Nor does a delegate's result show anything: what the delegate met counts for its delegators already.
    """
    prompt, texts = exchange.prompt, []
    if prompt and not (prompt.speaker == "automatic" and _RESULT.search(prompt.text)):
        is_question = prompt.speaker in PEOPLE and len(prompt.text) < _LONGEST_QUESTION and "```" not in prompt.text
        ids = [each for each in values_in(prompt.text) if sum(map(str.isdigit, each)) > 1] if is_question else []
        texts.append(" ".join(ids) if is_question else prompt.text)
    for call in (each for each in exchange.tools if each.name not in DELEGATING):
        texts += [call.name, call.output, *map(str, call.input.values())]
    met = names_in(text := " ".join(texts))
    if CUT_MARK in text:
        met.add(CUT)
    return names.pack(names.hashes(met))


def _told(prompt: Prompt, budget: Budget) -> list[Fact]:
    if prompt.speaker == "agent":
        return [result_of_delegate(prompt.text).model_copy(update={"observed": True})]
    if prompt.speaker == "instructions":
        return []
    if prompt.speaker == "automatic" and (result := _RESULT.search(prompt.text)):
        return [result_of_delegate(result[1].partition("</result>")[0])]
    try:
        facts = logged_checks(prompt.text, budget)
    except OverBudget:  # Then it may have shown any check.
        facts = [Fact(kind="check", name=Check.ANY, outcome="unknown", observed=True)]
    if prompt.speaker in PEOPLE or prompt.text.startswith(_SUMMARY):
        # The board cannot check these, so an agent that repeats one is neither supported nor challenged.
        reports = checks_and_acts(prompt.text, Budget(_STEPS_FOR_WHAT_IS_TOLD))
        told: dict[tuple[Any, str], None] = {(each.kind, each.name): None for each in reports}
        facts += [Fact(kind=kind, name=name, outcome="unknown", observed=True) for kind, name in told]
    return facts


def _key(text: str) -> str:
    return derive(text.lstrip()[:_OPENING_CHARACTERS].partition("\n")[0].strip(), length=16)
