"""The part of a project that a choice is for: "the orders service", or "in desktop/"."""

from collections.abc import Sequence

from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.tokens import Token, at, values

_NOT_A_NAME = ("DET", "GENERIC", "TECH", "IN", "FOR", "VIA", "USE", "IS", "AND")


def component_named(clause: Clause) -> str:
    return component_among([*clause.front, *clause.tokens])


def component_among(tokens: Sequence[Token]) -> str:
    folders = (path.rstrip("/*").rpartition("/")[2] for path in values(tokens, "PATH"))
    if folder := next((each for each in folders if each and "." not in each), ""):
        return folder.lower()
    for index, name in enumerate(tokens):
        is_a_name = at(tokens, index + 1).has("PART") and name.text.replace("-", "").isalpha()
        stands_out = (index == 0 and not name.tags) or at(tokens, index - 1).has("DEFINITE")
        if is_a_name and stands_out and not name.has(*_NOT_A_NAME):
            return name.text
    return ""
