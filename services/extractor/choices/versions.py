"""The oldest version of a runtime that must go on working: "we support Python 3.9"."""

from typing import NamedTuple

from scorekeeper.events.effects import FLOOR
from scorekeeper.events.rules import Rule, make_rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.tokens import Token, at, holds


class Floor(NamedTuple):
    rule: Rule
    given_up: bool


def floor_named(clause: Clause) -> Floor | None:
    if not clause.has("VERSION"):
        return None
    tokens, head, whole = clause.tokens, clause.head, clause.sentence.tokens
    versions = [
        index
        for index, token in enumerate(tokens)
        if token.has("VERSION") and at(tokens, index - 1).has("RUNTIME", "IS", "VIA", "RAISE", "SUPPORT")
    ]
    runtimes = [
        token.tags["RUNTIME"]
        for index, token in enumerate(whole)
        if token.has("RUNTIME") and holds(whole[index + 1 : index + 4], "VERSION")
    ]
    if not versions or not runtimes:
        return None
    index, negated = versions[-1 if head.has("RAISE", "SWITCH") else 0], clause.opens("NOT")
    if not _is_a_floor(tokens[index], clause):
        return None
    given_up = (head.has("SUPPORT") if negated else clause.has("DROP")) or clause.has("NO_LONGER")
    runtime = at(tokens, index - 1).tags.get("RUNTIME", runtimes[0])
    return Floor(make_rule("choose", FLOOR + runtime, tokens[index].tags["VERSION"]), given_up)


def _is_a_floor(version: Token, clause: Clause) -> bool:
    raises, whole = clause.head.has("RAISE"), clause.sentence.tokens
    if (raises and clause.opens("NOT")) or (clause.has("TESTS") and not clause.has("MINIMUM")):
        return False
    # "…so stay compatible with that", "…and that has to keep working".
    refers_back = holds(whole[-4:], "IT") and holds(whole[-4:], "SUPPORT", "MINIMUM")
    # "It is slow on Python 3.11+" sets nothing.
    is_open_ended = version.text.endswith("+") and not at(clause.tokens, clause.tokens.index(version) - 2).has("IN")
    return raises or refers_back or is_open_ended or clause.has("MINIMUM", "SUPPORT", "DROP")
