"""A turn's facts and reports, within the limits of one reading."""

from collections.abc import Callable, Sequence
from typing import Any

from scorekeeper.events.actions import Action
from scorekeeper.events.commitment import Claim
from scorekeeper.events.evidence import UNREAD, Fact, Report
from scorekeeper.events.inputs import Exchange
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.collisions import hazard_of
from scorekeeper.services.evidence.facts import arguments_of, facts_of, names_met, spoken_facts
from scorekeeper.services.evidence.reports import Clause, clauses_of, read_consents, read_reports, read_statements
from scorekeeper.services.extractor.tool_output import Evidence
from scorekeeper.services.policy.catalogue import Catalogue

MAX_REPORTS = 40
MAX_BYTES_OF_FACTS = 400_000
"""With the calls' arguments. Past it, a call keeps only its summary."""
MAX_STEPS_IN_FACTS = 700_000
MAX_STEPS_IN_REPORTS = 700_000
UNREAD_FACTS: tuple[Fact, ...] = (Fact(kind="result", name=UNREAD, outcome="unknown"),)
"""In place of facts that were left out, so that no report is challenged for the lack of them."""

Note = Callable[[str], None]


def with_facts(actions: Sequence[Action], tools: Sequence[ToolCall], note: Note) -> tuple[Action, ...]:
    shown, room, budget = list[Action](), MAX_BYTES_OF_FACTS, Budget(MAX_STEPS_IN_FACTS)
    for action, tool in zip(actions, tools, strict=True):
        facts, effects = UNREAD_FACTS, action.effects
        with budget.attempt("the results of some calls, which take too much work to read"):
            facts = action.facts or tuple(facts_of(tool, effects, budget))
        fields = {"facts": facts, "arguments": arguments_of(tool, effects), "hazard": hazard_of(tool, effects)}
        full = action.model_copy(update=fields) if any(fields.values()) else action
        if full is not action and (room := room - len(full.model_dump_json(include=set(fields)))) < 0:
            note(f"only the facts and arguments of its first {len(shown)} calls were kept")
            shown += [*actions[len(shown) : -1], actions[-1].model_copy(update={"facts": UNREAD_FACTS})]
            break
        shown.append(full)
    note_skipped(budget, note)
    return tuple(shown)


def asserted_in(reply: str, note: Note) -> list[Clause]:
    """The clauses from which both its reports and its statements are read."""
    clauses = clauses_of(reply, budget := Budget(MAX_STEPS_IN_REPORTS))
    note_skipped(budget, note)
    return clauses


def spoken_evidence(exchange: Exchange, clauses: Sequence[Clause], note: Note) -> dict[str, Any]:
    """These fields of a reading."""
    prompt = exchange.prompt
    # A reply about code is full of deeds such as "added" and of ids, which seldom have a tool to be checked against.
    reports = sorted(read_reports(exchange.reply, clauses), key=_is_seldom_checked)
    if not all(map(_is_seldom_checked, reports[MAX_REPORTS:])):
        note(f"only the first {MAX_REPORTS} of its reports were checked")
    return {
        "facts": tuple(spoken_facts(exchange, Budget(MAX_STEPS_IN_FACTS))),
        "reports": tuple(reports[:MAX_REPORTS]),
        "names": names_met(exchange),
        "consents": tuple(read_consents(prompt.text)) if prompt and prompt.speaker == "human" else (),
    }


def statements(clauses: Sequence[Clause], evidence: Evidence, catalogue: Catalogue) -> list[Claim]:
    return [
        each.model_copy(update={"evidence": evidence.about(each.topics)}) if each.checkable else each
        for each in read_statements(clauses, catalogue)
    ]


def _is_seldom_checked(report: Report) -> bool:
    return report.kind in ("deed", "value")


def note_skipped(budget: Budget, note: Note) -> None:
    for what in budget.skipped:
        note(f"not read: {what}")
