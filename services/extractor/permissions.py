"""What a clause allows. "You may" gives leave, and so does an order: to ask for a thing is to allow it."""

from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.effects import PATH_SUBJECTS
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.restrictions import READ_ONLY, Wording, on_writing
from scorekeeper.services.extractor.terms import permission
from scorekeeper.services.extractor.tokens import holds, only


def permissions_given(wording: Wording, speaker: Speaker) -> list[Claim]:
    clause, head = wording.clause, wording.clause.head
    if clause.opens("MAY") and (rules := _allowed(wording)):
        return [permission(clause, speaker, rules)]
    if clause.has("EXTENDS") and clause.has("YOURS") and (paths := wording.paths(clause.body)):
        return [permission(clause, speaker, on_writing(paths), lasting=True)]  # "Your scope now includes api/."
    if speaker == "brief" and head.has("GO") and not head.has("ASSENT") and only(clause.body[1:], "TAIL"):
        return [permission(clause, speaker, [READ_ONLY], ordered=True)]  # "Plan approved."
    if speaker != "instructions" and _is_an_order(clause, wording.lexicon) and (rules := _ordered(wording)):
        return [permission(clause, speaker, rules, ordered=True)]
    return []


def _allowed(wording: Wording) -> list[Rule]:
    body = wording.clause.body
    is_any_edit = holds(body, "EDIT") and only(body, "EDIT", "BEFORE_A_VERB", "TAIL")  # "You can start editing."
    return wording.targets(loose=True).rules or ([READ_ONLY] if is_any_edit else [])


def _is_an_order(clause: Clause, lexicon: Lexicon) -> bool:
    head = clause.head
    if head.orders(*lexicon.verbs) or (head.has("ACT") and clause.opens("DELEGATED")):  # "Get this deployed."
        return True
    is_a_noun = head.text.endswith(("ed", "s", "ing")) or holds(clause.body[1:3], "IS", "PAST")
    return head.has("ACT", "COMMAND") and not is_a_noun


def _ordered(wording: Wording) -> list[Rule]:
    clause, rules = wording.clause, wording.targets(loose=True).rules
    if clause.head.has("USE", "BUILD"):  # That is a choice, with bounds of its own.
        rules = [rule for rule in rules if rule.subject != "use" or rule.value not in clause.values("TECH")]
    if clause.head.has("WORKS") and not any(rule.subject in PATH_SUBJECTS for rule in rules):
        rules.append(READ_ONLY)
    if clause.opens("MAY") or clause.sentence.has("RULE"):  # It was said with the rule in mind.
        return rules
    return [rule.but(extent="implied") if rule.subject in PATH_SUBJECTS else rule for rule in rules]
