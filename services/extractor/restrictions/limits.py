"""What the work must stay within: "only touch app/", "your folder is ios/", "this is read-only"."""

from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.restrictions.wording import NO_DEPENDENCIES, READ_ONLY, Rules, Wording, on_writing
from scorekeeper.services.extractor.tokens import at, first, holds, only

_LIMITING = ("ONLY", "STAY", "YOURS", "CONFINED", "NOTHING", "NOTHING_ELSE", "READ_ONLY")
_BEFORE_YOURS = ("YOU", "IS", "DET", "EDITS", "ROLE", "FILLER", "MUST")


def limits(wording: Wording) -> list[Rules]:
    clause = wording.clause
    is_leave = clause.opens("MAY") or clause.has("ALLOWED")
    if is_leave and clause.has("ANYWHERE") and (apart := wording.targets(verb="EDIT").outside):
        return [on_writing(apart)]  # "You can change anything except api/."
    if _keeps_to_the_standard_library(clause, wording.lexicon):
        return [(NO_DEPENDENCIES,)]
    if clause.has("DOCS_ONLY") and (clause.head.has("ROLE", "LEAVE") or len(clause.body) == 1):
        return [on_writing(wording.lexicon.area("docs"), "only")]
    if not (wording.lead or clause.sentence.has(*_LIMITING) or clause.tokens[0].text == "just"):
        return []
    if paths := _granted(wording):
        return [on_writing(paths, "only")]
    return [(READ_ONLY,)] if _is_read_only(clause) else []


def _keeps_to_the_standard_library(clause: Clause, lexicon: Lexicon) -> bool:
    if clause.head.orders("LEAVE") and clause.has("WITHOUT_DEPENDENCIES"):
        return True
    if (index := first(clause.tokens, "STANDARD_LIBRARY")) is None:
        return False
    before, after = clause.tokens[:index], clause.tokens[index:]
    is_an_order = only(before, "DET", "USE", "RUNTIME", *lexicon.openers) and not holds(after, "IS", "FACT")
    return is_an_order and clause.has("ONLY", "STICKS")


def _granted(wording: Wording) -> list[str]:
    clause = wording.clause
    head, tokens = clause.head, clause.tokens
    named = wording.paths(tokens[: first(tokens, "REVIEW", "READ") or None])
    is_just_that = tokens[0].text == "just" and head.has("TOUCH")
    restricted = clause.has("ONLY") or clause.sentence.has("NOTHING_ELSE") or is_just_that
    if head.orders("STAY") or (restricted and head.has("TOUCH") and not head.is_past):  # "Only edit app/."
        found = wording.targets().paths or wording.targets(clause.body[1:] or None, verb="EDIT").paths
        return [*found, *named] if found or head.has("CONFINES") else []
    start = first(tokens[:6], "YOURS")
    if start is not None and not clause.has("EXTENDS") and only(tokens[:start], *_BEFORE_YOURS):
        rest = [each for each in tokens[start + 1 :] if not each.has("IS")]  # "Your scope is the docs."
        return named or [path for path in wording.targets(rest, verb="EDIT").paths if path not in wording.earlier]
    if (apart := first(tokens, "OUTSIDE")) and holds(tokens[:apart], "NOTHING") and clause.has("EDIT"):
        return wording.paths(tokens[apart:])  # "Change nothing outside app/."
    if _states_a_grant(wording, restricted):
        return named
    return list(wording.earlier) if clause.has("NOTHING_ELSE") and len(tokens) <= 4 else []


def _states_a_grant(wording: Wording, restricted: bool) -> bool:
    """As in "changes are confined to app/", "edits in app/ only", or an item under "Files you may edit"."""
    clause, head = wording.clause, wording.clause.head
    if (index := first(clause.tokens, "CONFINED")) is not None and (
        clause.opens("YOU", "PLEASE") or holds(clause.tokens[:index], "EDITS", "ROLE", "WORK")
    ):
        return True
    is_a_statement = (head.has("EDITS") or not head.has(*wording.lexicon.verbs)) and not clause.has("PAST")
    # "Only admins may edit settings/" is about the product's users.
    is_a_statement = is_a_statement and not (head.text.isalpha() and not head.tags and clause.opens("ONLY"))
    about_the_work = holds([each for each in clause.tokens if not each.has("HAS")], "EDITS", "ALLOWED", "ROLE", "TOUCH")
    is_listed = holds(wording.lead, "YOURS") and head.has("PATH")
    return is_listed or (restricted and is_a_statement and about_the_work)


def _is_read_only(clause: Clause) -> bool:
    tokens, body, is_about_the_role = clause.tokens, clause.body, clause.opens("YOU") or clause.has("ROLE")
    if clause.sentence.has("PATH") and not is_about_the_role:
        return False
    if (index := first(tokens, "READ_ONLY")) is not None:
        # "You are a read-only explorer", but not "the page is read-only".
        about_the_work = only(tokens[:index], "FILLER", "TASK", "ROLE", "DET", "IS", "IN", "YOU", "LEAVE", "MUST")
        said_of_it = is_about_the_role or only(tokens[index + 1 :], "TAIL", "TASK")
        return about_the_work and said_of_it and not clause.has("PATH", "RULE")
    work = [token for token in body if not token.has("ROLE", "IS", "DET") or token.has("REVIEW", "ONLY")]
    looks_only = len(work) == 2 and work[0].has("LOOKS") and work[1].has("ONLY")
    changes_nothing = clause.head.orders("EDIT") and at(body, 1).has("NOTHING")
    return looks_only or (changes_nothing and at(body, 2).has("END", "TAIL", "TASK", "UNTIL"))
