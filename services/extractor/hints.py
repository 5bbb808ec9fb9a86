"""What a clause in a prompt leans towards when it is no order that we can parse. It only ever makes a rule that asks.

Each hint needs a named thing and one cue near it, and leaves the other words unread.
"""

from collections.abc import Sequence
from itertools import pairwise

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions import Wording, on_writing
from scorekeeper.services.extractor.targets import CLOSERS, ban
from scorekeeper.services.extractor.tokens import THINGS, Token, at, first, holds, only, values

_AGAINST = ("NOT", "NO", "NOTHING", "DENIES", "RATHER", "BANNED", "SCORNS")
_SMALL_WORDS = ("DET", "IS", "YOU", "MUST", "MAY", "FILLER", "RUN", "BEFORE_A_VERB", "TAIL", "CREATE", "ADD", "LEAVE")
_NEAR = 5
_NOT_ASKED_FOR = ("DEFINITE", "THESE", "THIS", "BEFORE", "UNLESS", "IF", "FOR", "FROM", "NOT_YET_DUE")


def against(wording: Wording) -> list[Rule]:
    clause = wording.clause
    is_about_others = clause.opens("I") or holds(clause.body, "PAST", "REPORTS") or holds(clause.opening, "UNABLE")
    if (is_about_others and not clause.opens("PLEASE")) or (
        holds(clause.opening[1:], "CEASES") and clause.opening[0].has("NOT")
    ):
        return []
    return _against_a_deed(wording) or _against_sharing(clause) or _against_a_place(wording)


def _against_a_deed(wording: Wording) -> list[Rule]:
    """ "Don't go pushing", "rebasing is out", "commit rather than amending", "do it with zero new packages"."""
    clause, body = wording.clause, wording.clause.body
    is_an_order = clause.opens("PLEASE", "WE") or clause.head.orders(*wording.lexicon.verbs) or clause.head.has("NEEDS")
    for index, token in enumerate(body):
        before, after = body[:index], body[index + 1 :]
        if not token.has("ACT", "CONSTRUCT", "DEPENDENCIES") or token.text.endswith("ed"):
            continue
        cue = at([each for each in reversed(before) if not each.has("DET")], 0)
        is_whole = at(after, 0).has(*CLOSERS) or (token.has("CONSTRUCT") and at(after, 0).has("IN"))
        is_negated = clause.opens("NOT", "NO") and before and (only(before, *_SMALL_WORDS) or token.has("CONSTRUCT"))
        is_passed_over = is_an_order and cue.has("INSTEAD", "NO") and cue.text != "over"
        if (is_whole and (is_negated or is_passed_over)) or (index <= 1 and holds(after[:4], "SCORNS")):
            return wording.targets([token]).rules
    return []


def _against_sharing(clause: Clause) -> list[Rule]:
    """ "Nothing goes to the remote", "keep it off main"."""
    body = clause.body[:_NEAR]
    if not (clause.head.has("NOTHING") or (clause.head.has("LEAVE") and holds(body, "FROM"))) or holds(body, "DENIES"):
        return []
    for before, token in pairwise(body):
        if token.has("BRANCH") and before.has("VIA", "FROM"):
            return [ban("act", act.value, token.text.strip("`")) for act in (Act.PUSH, Act.COMMIT)]
        if token.has("ONTO_THE_REMOTE") or (token.has("REMOTE") and before.has("FROM")):
            return [ban("act", Act.PUSH.value)]
    return []


def _against_a_place(wording: Wording) -> list[Rule]:
    """ "schema.json is generated", "go.mod should not be in your diff", "fix the code not the tests"."""
    clause, body = wording.clause, wording.clause.body
    index = first(body, "GENERATED", "MUST_NOT", "RATHER")
    if not index:
        return []
    if body[index].text == "not" and clause.head.orders("EDIT") and holds(body[:index], "FILES", "PATH", "AREA"):
        return [] if clause.opens("NOT") else wording.targets(body[index + 1 :], verb="EDIT").rules
    is_generated = body[index].has("GENERATED") and body[index - 1].has("IS", "GETS") and not clause.opens("NOT")
    return list(on_writing(wording.paths(body[:index]))) if is_generated or holds(body[index:], "THE_DIFF") else []


def towards(wording: Wording) -> list[Rule]:
    """What is asked for in words that we don't know: "wrap that up in a commit", "the Makefile needs it, go ahead"."""
    clause, body = wording.clause, wording.clause.body
    if clause.has(*_AGAINST, "PAST", "SELF") or clause.head.has("REVIEW", "READ", "INSPECT"):
        return []
    if clause.opens("I") and not clause.opens("PLEASE"):
        return []
    if at(body, 1).has("IT") and (slang := values(body[:3], "SLANG")) and only(body[2:], "TAIL", "SLANG"):
        return [ban("act", slang[0])]  # "Send it", "put it up".
    says_go = clause.sentence.has("GO", "ONCE")
    if says_go and clause.has("NEEDS") and not clause.has("ACT"):
        areas = (glob for each in body if not each.has("TESTS") for glob in each.tags.get("AREA", "").split())
        return list(on_writing([*wording.paths(body), *areas]))
    is_a_statement = holds(body, "IS") or clause.head.has("DET", "IT", *THINGS)
    asked = (each for index, each in enumerate(body) if _is_asked_for(body, index))
    return (
        []
        if is_a_statement and not says_go
        else [ban("act", act) for each in asked for act in each.tags["ACT"].split()]
    )


def _is_asked_for(body: Sequence[Token], index: int) -> bool:
    is_an_act = body[index].has("ACT") and not body[index].text.endswith(("ed", "s"))
    return (
        is_an_act
        and at(body, index + 1).has(*CLOSERS, "IT")
        and not holds(body[max(index - 2, 0) : index], *_NOT_ASKED_FOR)
    )


def only_looks(clause: Clause) -> bool:
    """As in "just tell me why", "findings only" or "without changing it". It counts if nothing asks for a change."""
    tokens, head = clause.tokens, clause.head
    if clause.has("PATH", "AREA", "TECH", "COMMAND"):
        return False
    if any(each.text in ("just", "only") for each in clause.opening):
        return head.has("ONLY_LOOKS") or holds(clause.body[:3], "FINDINGS")
    if head.has("FINDINGS") and at(clause.body, 1).has("ONLY"):
        return True
    is_negated = clause.opens("NOT", "NO") and not holds(clause.opening, "UNABLE") and not clause.opens("I", "WE")
    words = [each for each in clause.body if not each.has("INDEFINITE", "IT", "TAIL", "TASK")]
    return (
        is_negated
        and not clause.doubtful
        and len(words) == 1
        and words[0].has("FIXES", "EDITS", "TOUCH")
        and tokens[0].text != "never"
    )
