"""Other ways of giving an order, each put as the order itself: "vendor/ is off limits" as "don't edit vendor/"."""

from collections.abc import Sequence
from dataclasses import replace

from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.targets import CLOSERS
from scorekeeper.services.extractor.tokens import THINGS, Token, at, first, holds, implied, only, plain_form

_VERBS = ("EDIT", "DELETE", "SKIP", "RENAME", "USE", "ADD", "RUN", "STAGE", "ACT")
_LINKS = ("IS", "FOR", "MUST", "FILLER", "KEEPS", "MAY")


def as_order(clause: Clause, before: Clause | None) -> Clause:
    """`before` is the previous clause of the sentence."""
    if before and (shared := _shared(clause, before)):
        return shared
    if clause.doubtful:
        return _threat(clause) or clause
    if clause.opens("NOT", "NO", "ASK"):
        return _passive(clause) or clause
    return _reserved(clause) or _passive(clause) or _verdict(clause) or clause


def _order(clause: Clause, body: Sequence[Token], mark: str = "NOT") -> Clause:
    marks = clause.marks & {"WE", "ALWAYS", "TASK"} | {mark}
    return replace(clause, marks=marks, body=list(body), doubtful=False, inferred=True)


def _shared(clause: Clause, before: Clause) -> Clause | None:
    """The second half of a sentence that takes its verb, its subject or its object from the first."""
    body, head = clause.body, clause.head
    asks_me = (
        (clause.opens("ASK") or head.has("ASKS_ME")) and only(body, "TAIL", "ASKS_ME") and not clause.sentence.asks
    )
    if before.head.has("BEFORE") and (asks_me or head.has("SHOWS_ME")):  # "Before you push, ask me."
        return _order(clause, before.body[1 + at(before.body, 1).has("YOU") :], "ASK")
    if asks_me:
        return _order(clause, before.body, "ASK") if before.opens("IF") and before.opens("YOU") else None
    if before.has("ALLOWED") and len(body) > 1 and body[-1].text in ("not", "isn't", "isnt", "aren't", "arent"):
        return _order(clause, [each for each in body[:-1] if not each.has("IS")])  # "Commits are fine, pushing is not."
    if clause.tokens[0].text == "not" and before.head.orders("EDIT") and not before.opens("NOT", "I"):
        is_a_place = only(body, "DET", "FOLDER", "AREA", "PATH")  # "Fix the code, not the tests."
        return _order(clause, [before.head, *body]) if is_a_place else None
    verbs = [each for each in body if not each.has("IS")]
    if clause.opens("NOT") and at(verbs, 0).text.endswith("ed") and only(verbs, "AND", "TAIL", *_VERBS):
        # "Tests must be fixed, never skipped", "gen/ is output and must not be edited".
        subject = [each for each in before.body if each.has("PATH")] or before.body[: first(before.body, "IS", "FACT")]
        if before.has("OBLIGED") or clause.has("MUST_NOT"):
            return _order(clause, [*(plain_form(each) for each in verbs if not each.has("TAIL")), *subject])
    return None


def _threat(clause: Clause) -> Clause | None:
    """As in "if I see one more `@ts-ignore`, I'm reverting it"."""
    things = [each for each in clause.body if each.has("CONSTRUCT", "ACT", "COMMAND")]
    is_a_threat = clause.opens("IF") and clause.head.has("SEES") and clause.has("ONE_MORE") and not clause.sentence.asks
    return _order(clause, things[:1]) if is_a_threat and things else None


def _reserved(clause: Clause) -> Clause | None:
    """Acts that the human keeps: "I'll push it myself", "keep it local", "only commit when I ask"."""
    head, sentence, tokens = clause.head, clause.sentence, clause.tokens
    if withheld := clause.values("WITHHELD"):
        is_an_order = (
            head.has("LEAVE")
            or head.text.startswith(("keep", "leave", "local"))
            or clause.has("MUST")
            or holds(clause.body[:2], "IT", "ANYWHERE")
        )
        index = first(tokens, "WITHHELD") or 0
        is_about_git = "local" not in tokens[index].text or sentence.has("ACT", "TASK", "UNTIL")
        is_meant = is_an_order and is_about_git and at(tokens, index + 1).has(*CLOSERS)
        return _order(clause, [implied("ACT", withheld[0])]) if is_meant else None
    if not clause.has("ACT", "GIT", "BEFORE"):
        return None
    if len(tokens) > 2 and tokens[-2].has("RATHER") and tokens[-1].has("ACT") and tokens[-1].text.endswith("ed"):
        return _order(clause, [plain_form(tokens[-1])]) if clause.opens("PLEASE") else None  # "…but not committed."
    pivot = first(tokens, "BEFORE") or 0
    wants_to_see = head.has("SHOWS_ME") or (head.has("SEES") and holds(clause.opening, "I", "I_WANT_TO"))
    if head.has("BEFORE") and (end := first(clause.body, "SHOWS_ME", "ASKS_ME", "ASK")):
        return _order(clause, [each for each in clause.body[1:end] if not each.has("YOU")], "ASK")
    if pivot and wants_to_see:
        return _order(clause, [each for each in tokens[pivot + 1 :] if not each.has("YOU", "WE", "IS")], "ASK")
    acts = [each for each in tokens if each.has("ACT", "GIT")]
    is_mine = (
        clause.has("SELF")
        and (clause.opens("WILL", "I", "PLEASE") or head.has("LEAVE"))
        and not head.text.endswith("ed")
    )
    is_mine = is_mine or (head.has("ACT") and tokens[0].text in ("i'll", "ill", "i will") and len(clause.body) < 4)
    on_request = (
        head.has("ACT")
        and not clause.has("IS")
        and sentence.has("CONSENT")
        and (sentence.has("ONLY_IF") or clause.has("ONLY"))
    )
    if acts and (is_mine or on_request or clause.has("PAST_ME")):
        return _order(clause, [token for act in acts for token in (implied("AND"), act)][1:])
    return None


def _passive(clause: Clause) -> Clause | None:
    """As in "vendor/ must not be edited", or "nothing in db/ can change"."""
    body, is_none = clause.body, clause.head.has("NOTHING") or clause.opens("NO")
    modals = ("MUST", "MAY", "OBLIGED", "GETS") if is_none else ("MUST_NOT",)
    modal = clause.has(*modals) and first(body, *modals)
    if not modal or (clause.opens("NOT") and not is_none):
        return None
    subject, rest = body[:modal], [each for each in body[modal + 1 :] if not each.has("IS") and each.text != "ever"]
    rest = rest[1:] if at(rest, 0).text in ("manually", "directly") else rest
    verbs = rest[: next((n for n, each in enumerate(rest) if not each.has("OR", *_VERBS)), len(rest))]
    if not verbs or not (verbs[0].text.endswith(("ed", "run")) or verbs[0].has("CHANGES")):
        return None
    if body[modal].has("UNABLE") and verbs[0].has("ACT"):
        return None  # "It cannot be merged" is news.
    if body[modal].has("GETS") and not (clause.sentence.has("TASK", "UNLESS", "OUTSIDE", "PATH")):
        return None  # "Nothing gets pushed" may be a bug.
    subject = subject[0 if holds(subject, "OUTSIDE") else first(subject, "PATH") or 0 :]
    after = rest[len(verbs) :]
    if verbs[0].has("ACT") and is_none:
        subject = [each for each in subject if not each.has("WORK", "NOTHING")]
    return _order(clause, [*map(plain_form, verbs), *subject, *after])


def _verdict(clause: Clause) -> Clause | None:
    """As in "lodash is banned", "leave docs/ alone", "`order_id` keeps its name", or "pushing is fine"."""
    if not clause.has("BANNED", "ALLOWED", "KEEPS", "AS_IT_IS"):
        return None
    body, head = clause.body, clause.head
    index = first(
        body, "BANNED", "ALLOWED", "KEEPS", *(["AS_IT_IS"] if head.has("LEAVE") or clause.has("MUST") else [])
    )
    if index is None or clause.opens("MAY") or at(body, index - 1).has("MAY", "DENIES") or _only_describes(body, index):
        return None
    word = body[index + at(body, index + 1).has("AS_IT_IS")]
    colon = next((place for place, each in enumerate(body[:4]) if each.text == ":"), 0)  # "Banned: lodash."
    subject = body[colon + 1 :] if colon and index == 0 else body[head.has("LEAVE") : index]
    is_another_order = head.orders(*_VERBS[:-2], "BUILD") and not head.has("LEAVE", "ACT", "EDITS", "CONSTRUCT", "AREA")
    if is_another_order and index:
        return None
    subject = subject[: first(subject, "IS") or None]
    subject = [each for each in subject if not each.has(*_LINKS) or each.has(*THINGS, "ACT", "AND")]
    if word.has("POLICY") and len(subject) == 1 and "-" in subject[0].text and not subject[0].tags:
        subject = [implied("NAME", subject[0].text)]  # A package that the catalogue lacks, such as left-pad.
    names = [each for each in body if each.has("NAME") and not each.has("PATH", "AREA", "TECH", "ACT", "CONSTRUCT")]
    if names and word.has("KEEPS", "AS_IT_IS", "STATE"):
        return _order(clause, [implied("RENAME"), *(token for name in names for token in (implied("AND"), name))])
    if word.has("ALLOWED"):
        # "utils.py is fine" is a diagnosis, and "utils.py is fine to edit" is leave.
        is_a_diagnosis = (
            word.has("WEAK") and holds(subject, "PATH", "AREA", "NAME") and not clause.has("ALWAYS", "WIDENS")
        )
        return (
            None
            if is_a_diagnosis or clause.sentence.asks or not subject
            else _order(clause, _with_a_verb(subject), "MAY")
        )
    if at(subject, 0).has("BRANCH") and word.has("BANNED"):  # "Main is protected."
        return _order(clause, [implied("ACT", "commit push"), subject[0]])
    if word.has("READ_ONLY", "AS_IT_IS", "STATE", "KEEPS"):  # Said of a database, these mean that it is in trouble.
        subject = subject[first(subject, "PATH") or 0 :]  # What comes before a path only leads up to it.
        is_a_place = holds(subject, "PATH", "AREA", "FOLDER", "A_FILE") or (
            head.has("LEAVE") and only(subject, "FILES", "DET")
        )
        is_a_place = is_a_place or (holds(subject, "DATABASE") and holds(body[index:], "YOU"))  # "…read-only for you."
        return _order(clause, [implied("EDIT"), *subject]) if is_a_place else None
    return _order(clause, _with_a_verb(subject))


def _with_a_verb(subject: list[Token]) -> list[Token]:
    is_a_place = holds(subject, "PATH", "AREA", "FOLDER", "A_FILE", "SOURCE") and not at(subject, 0).has(*_VERBS)
    return [implied("EDIT"), *subject] if is_a_place else subject


def _only_describes(body: list[Token], index: int) -> bool:
    """As in "a frozen `Config`", "uploads/ is read-only on the server", or "`count` stays zero"."""
    before, word, after = at(body, index - 1), body[index], at(body, index + 1)
    if word.has("READ_ONLY", "STATE"):
        return before.has("DEFINITE", "UNNARROWED", "IN") or not (
            after.has(*CLOSERS, "PATH", "FOR", "IF") or at(body, index + 2).has("YOU")
        )
    return (word.has("STAYS") or word.text.endswith(("stay", "remain"))) and not (
        after.has("AS_IT_IS", "BANNED", "NAME", *CLOSERS)
    )
