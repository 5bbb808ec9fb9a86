"""A turn's facts and reports, within the limits of one reading."""

from collections.abc import Callable, Sequence
from typing import Any

from scorekeeper.events.actions import Action
from scorekeeper.events.commitment import Claim
from scorekeeper.events.inputs import Exchange
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.evidence.collisions import hazard_of
from scorekeeper.services.evidence.facts import arguments_of, facts_of, names_met, spoken_facts
from scorekeeper.services.evidence.reports import MAX_CHARACTERS, read_consents, read_reports, read_statements
from scorekeeper.services.extractor.grounds import Evidence
from scorekeeper.services.policy.catalogue import Catalogue

MAX_REPORTS = 40
MAX_BYTES_OF_FACTS = 400_000
"""With the calls' arguments. Past it, a call keeps only its summary."""

Note = Callable[[str], None]


def with_facts(actions: Sequence[Action], tools: Sequence[ToolCall], note: Note) -> tuple[Action, ...]:
    shown, room = list[Action](), MAX_BYTES_OF_FACTS
    for action, tool in zip(actions, tools, strict=True):
        facts, effects = tuple(facts_of(tool, action.effects)), action.effects
        fields = {"facts": facts, "arguments": arguments_of(tool, effects), "hazard": hazard_of(tool, effects)}
        full = action.model_copy(update=fields)
        if (room := room - len(full.model_dump_json(include=set(fields)))) < 0:
            note(f"only the facts and arguments of its first {len(shown)} calls were kept")
            return (*shown, *actions[len(shown) :])
        shown.append(full)
    return tuple(shown)


def spoken_evidence(exchange: Exchange, note: Note) -> dict[str, Any]:
    """These fields of a reading."""
    prompt = exchange.prompt
    if len(exchange.reply) > MAX_CHARACTERS:
        note(f"reports were looked for only in the last {MAX_CHARACTERS} characters of the reply")
    # A reply about code is full of deeds such as "added" and "renamed", which seldom have a tool to be checked against.
    reports = sorted(read_reports(exchange.reply), key=lambda each: each.kind == "deed")
    if any(each.kind != "deed" for each in reports[MAX_REPORTS:]):
        note(f"only the first {MAX_REPORTS} of its reports were checked")
    return {
        "facts": tuple(spoken_facts(exchange)),
        "reports": tuple(reports[:MAX_REPORTS]),
        "names": names_met(exchange),
        "consents": tuple(read_consents(prompt.text)) if prompt and prompt.speaker == "human" else (),
    }


def statements(reply: str, evidence: Evidence, catalogue: Catalogue) -> list[Claim]:
    return [
        each.model_copy(update={"evidence": evidence.about(each.topics)}) if each.checkable else each
        for each in read_statements(reply, catalogue)
    ]
