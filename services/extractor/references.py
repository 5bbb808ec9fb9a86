"""What a clause leaves to the words before it. Each function spells that out, or returns the clause as it was."""

from collections.abc import Sequence
from dataclasses import replace

from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.tokens import Token, at, first, holds, only

_USE = Token("use", {"USE": ""}, 0, 0)
_VERBS_BY_THING = {"TECH": ("USE", "SWITCH"), "TESTS": ("SKIP", "DELETE", "EDIT"), "NAME": ("RENAME",)}
_PASSIVES = ("SKIP", "DELETE", "EDIT", "RENAME")


def complement(clause: Clause) -> Clause:
    """What is to be done, in "have a helper push it" or "the handler needs to change it"."""
    delegates = clause.head.has("DELEGATES")
    subject = clause.body[1:] if delegates else clause.body
    end = first(subject[:4], "YOU", "IT") if delegates else first(subject[:5], "MUST")
    if end is None:
        return clause
    body = subject[end + 1 :]
    marks = clause.marks | {"DELEGATED"} if delegates else clause.marks
    return replace(clause, marks=marks, body=body[1:] if at(body, 0).text == "to" else body)


def completed(clauses: Sequence[Clause]) -> list[Clause]:
    """A sentence's clauses, each with what it shares with its neighbour."""
    found = list(clauses)
    for index in range(1, len(found)):
        before, clause = found[index - 1], found[index]
        shared = (share(clause, before) for share in (_with_shared_verb, _with_shared_subject, _with_shared_verdict))
        found[index] = next(filter(None, shared), clause)
        if _only_asks(clause) and (guarded := _guarded_by_asking(before)):
            found[index - 1] = guarded
    return found


def _with_shared_verb(clause: Clause, before: Clause) -> Clause | None:
    """As in "fix the code, not the tests"."""
    things = [token for token in clause.body if not token.has("DET", "FOLDER") or token.has("AREA")]
    elided = clause.tokens[0].text == "not" and len(things) == 1 and things[0].has("AREA", "PATH")
    is_an_order = before.head.orders("EDIT") and not before.opens("NOT", "I")
    return replace(clause, body=[before.head, *clause.body]) if elided and is_an_order else None


def _with_shared_subject(clause: Clause, before: Clause) -> Clause | None:
    """As in "failing tests must be fixed, never skipped"."""
    verb = first(before.body, "IS")
    if not (verb and clause.opens("NOT") and clause.head.is_past and only(clause.body, "AND", *_PASSIVES)):
        return None
    if not before.has("OBLIGED"):
        return None
    verbs = [replace(each, tags=dict.fromkeys(each.tags, "")) for each in clause.body]
    return replace(clause, body=[*verbs, *before.body[:verb]])


def _with_shared_verdict(clause: Clause, before: Clause) -> Clause | None:
    """As in "commits are fine, pushing is not"."""
    verb, last = at(clause.body, len(clause.body) - 2), at(clause.body, len(clause.body) - 1)
    if not (before.has("ALLOWED") and verb.has("IS") and last.text == "not"):
        return None
    return replace(clause, body=[*clause.body[:-1], replace(last, tags={"BANNED": ""})])


def _only_asks(clause: Clause) -> bool:
    return (clause.opens("ASK") or clause.head.has("ASKS_ME")) and only(clause.body, "TAIL", "ASKS_ME")


def _guarded_by_asking(clause: Clause) -> Clause | None:
    """The first half of "if you need to delete files, ask me first", or of "before you push, ask me"."""
    body = clause.body
    if clause.head.has("BEFORE"):
        body = body[2:] if at(body, 1).has("YOU") else body[1:]
    elif not (clause.opens("IF") and clause.opens("YOU")):
        return None
    return replace(clause, marks=frozenset({"ASK"}), body=body, doubtful=False) if not clause.sentence.asks else None


def last_thing(clause: Clause) -> Token | None:
    """What a later "it" may stand for."""
    things = (token for token in reversed(clause.tokens) if token.has("TECH", "TESTS", "PATH", "NAME", "ACT"))
    return next((token for token in things if token.has("AREA") or not token.has("TESTS")), None)


def resolved(clause: Clause, thing: Token | None) -> Clause:
    """With the `thing` just spoken of in the place of "it" or "that"."""
    if thing is None or not clause.has("IT", "POINTS_BACK"):
        return clause
    body, head = clause.body, clause.head
    is_a_ban = clause.opens("NOT") and clause.tokens[0].text != "not"
    if is_a_ban and only(body, "IT", "POINTS_BACK", "TAIL") and thing.has("TECH", "PATH", "ACT"):
        return _put(clause, 0, thing)  # "…so avoid it", "don't do that again".
    if head.has("IT") and at(body, 1).has("KEEPS", "BANNED") and not thing.has("ACT"):
        return _put(clause, 0, thing)  # "…so it can't be renamed."
    if head.has("POINTS_BACK") and thing.has("TECH") and _makes_it_ours(body[1:]):
        return using(clause, thing, [each for each in body[1:] if each.has("FAMILY")])
    verbs = next((verbs for tag, verbs in _VERBS_BY_THING.items() if thing.has(tag)), ())
    index = next((index for index, token in enumerate(body[:7]) if token.has("IT") and index), None)
    if index and head.has(*verbs) and not thing.has("PATH") and at(body, index + 1).has("END", "TAIL", "FOR"):
        return _put(clause, index, thing)  # "Use that", "don't skip them".
    return clause


def using(clause: Clause, technology: Token, purpose: Sequence[Token] = ()) -> Clause:
    """The clause as if it read "use" and the technology's name."""
    return replace(clause, body=[_USE, technology, *purpose])


def _makes_it_ours(rest: list[Token]) -> bool:
    """After "that's": "our database", or "what we should use"."""
    names_its_job = bool(rest) and rest[-1].has("FAMILY") and only(rest[:-1], "DET") and holds(rest, "DEFINITE")
    in_use = any(each.tags.get("USE") in ("", "ing") for each in rest) and not holds(rest, "DENIES", "OTHERS")
    return names_its_job or (at(rest, 0).text == "what" and in_use)


def _put(clause: Clause, index: int, thing: Token) -> Clause:
    return replace(clause, body=[*clause.body[:index], thing, *clause.body[index + 1 :]])
