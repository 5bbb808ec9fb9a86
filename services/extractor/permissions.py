"""What a clause allows or takes back. "You may" is a permission, and so is an order to do the thing."""

from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.effects import PATH_SUBJECTS
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lifetimes import permission
from scorekeeper.services.extractor.restrictions import NO_DEPENDENCIES, Wording, on_writing
from scorekeeper.services.extractor.targets import CLOSERS, READ_ONLY, ban
from scorekeeper.services.extractor.tokens import at, holds, only

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_SUBJECT_OF_TAG = {"TECH": "use", "ACT": "act", "CONSTRUCT": "construct"}


def permissions_given(wording: Wording, speaker: Speaker) -> list[Claim]:
    clause, head = wording.clause, wording.clause.head
    if clause.opens("MAY") and (rules := _allowed(wording, speaker)):
        return [permission(clause, speaker, rules)]
    if speaker == "instructions":
        return []
    if speaker == "brief" and head.has("GO") and not head.has("ASSENT") and only(clause.body[1:], "TAIL"):
        return [permission(clause, speaker, [READ_ONLY], ordered=True)]  # "Plan approved."
    if is_an_order(clause, wording.lexicon) and (rules := _ordered(wording)):
        return [permission(clause, speaker, rules, ordered=True)]
    # "We do need a target in the Makefile after all", "your scope now includes api/".
    if (clause.has("RELENTS") or (clause.has("EXTENDS") and clause.has("YOURS"))) and not clause.has("DENIES"):
        return [permission(clause, speaker, rules)] if (rules := _named(wording)) else []
    return []


def withdrawn(wording: Wording) -> list[Rule]:
    """As in "forget the rule about pushing", or "the SQLite ban is out of date"."""
    clause = wording.clause
    lifts = clause.has("RULE") and (clause.head.tags.get("LIFT") in ("", "ing") or clause.has("LAPSED"))
    if not lifts or clause.opens("NOT"):
        return []
    rules = _named(wording)
    return [*rules, READ_ONLY] if clause.has("READ_ONLY", "EDITS") and not clause.has("PATH") else rules


def is_an_order(clause: Clause, lexicon: Lexicon) -> bool:
    head = clause.head
    if head.orders(*lexicon.verbs) or head.has("DELEGATES") or (head.has("ACT") and clause.has("DELEGATES")):
        return True
    return head.has("ACT", "COMMAND") and not (
        head.text.endswith(("ed", "s", "ing")) or holds(clause.body[1:3], "IS", "PAST")  # These are nouns.
    )


def _named(wording: Wording) -> list[Rule]:
    """A ban on each thing that the clause names, wherever in it that stands."""
    clause = wording.clause
    files = [path for path in wording.paths(clause.tokens) if not path.endswith(_INSTRUCTION_FILES)]
    files += [glob for each in clause.tokens if not each.has("TESTS") for glob in each.tags.get("AREA", "").split()]
    named = [
        ban(subject, each)
        for tag, subject in _SUBJECT_OF_TAG.items()
        for value in clause.values(tag)
        for each in value.split()
    ]
    return [*named, *on_writing(files), *([NO_DEPENDENCIES] if clause.has("DEPENDENCIES") else [])]


def _allowed(wording: Wording, speaker: Speaker) -> list[Rule]:
    body = wording.clause.body
    if speaker == "instructions":  # A file's "you can run…" is advice, so only a whole object makes an exception.
        return [rule for rule in wording.targets().rules if rule != READ_ONLY and rule.subject != "run"]
    is_any_edit = holds(body, "EDIT") and only(body, "EDIT", "BEFORE_A_VERB", "TAIL")  # "You can start editing."
    return wording.targets(loose=True).rules or ([READ_ONLY] if is_any_edit else _elsewhere(wording))


def _ordered(wording: Wording) -> list[Rule]:
    clause, rules = wording.clause, wording.targets(loose=True).rules
    if clause.head.has("USE", "BUILD"):  # That is a choice, with bounds of its own.
        rules = [rule for rule in rules if rule.subject != "use" or rule.value not in clause.values("TECH")]
    rules += _elsewhere(wording)
    if clause.head.has("WORKS") and not any(rule.subject in PATH_SUBJECTS for rule in rules):
        rules.append(READ_ONLY)
    if clause.opens("MAY") or clause.sentence.has("RULE"):  # It was said with the rule in mind.
        return rules
    return [rule.but(extent="implied") if rule.subject in PATH_SUBJECTS else rule for rule in rules]


def _elsewhere(wording: Wording) -> list[Rule]:
    """Where an order says to put or do something, whatever its verb: "get it onto origin", "…in the backend too"."""
    body, rules = wording.clause.body, list[Rule]()
    for index, token in enumerate(body if not wording.clause.head.has("REVIEW", "READ", "INSPECT") else ()):
        if token.has("ONTO_THE_REMOTE") or (token.has("ACT") and token.text.endswith("ed") and body[0].text == "get"):
            rules += [ban("act", act) for act in token.tags.get("ACT", "commit push").split()]
        elif (
            token.has("WIDENS")
            and at(body, index + 1).has(*CLOSERS)
            and holds(body[index - 3 : index - 1], "PLACES", "DEFINITE")
        ):
            name = body[index - 1]
            rules += on_writing(wording.paths([name]) or [f"**/{name.text}/**"] * name.text.isalpha())
    return rules
