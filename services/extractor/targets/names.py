"""Names as objects: a package or construct that is used, or an identifier that is changed."""

from collections.abc import Iterator, Sequence, Set

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.targets.objects import Object, ban, closed
from scorekeeper.services.extractor.tokens import Token, at, first, holds
from scorekeeper.services.policy.catalogue import Catalogue

_CHANGING = ("RENAME", "EDIT", "DELETE")
_USING = ("USE", "ADD", "RUN", "CREATE", "LEAVE")


def name_at(
    tokens: Sequence[Token], index: int, verbs: Set[str], catalogue: Catalogue, *, loose: bool
) -> Object | None:
    token = tokens[index]
    is_a_name = token.has("NAME") or ("RENAME" in verbs and not token.tags and not holds(tokens[:index], "INDEFINITE"))
    if not verbs.isdisjoint(_CHANGING) and is_a_name and not token.has("TECH", "CONSTRUCT", "AREA"):
        return Object(index + 1, [ban("change", token.tags.get("NAME", token.text))])
    if verbs and verbs.isdisjoint(_USING):
        return None
    end = index + 1
    for optional in ("VERSION", "PACKAGE"):
        if at(tokens, end).has(optional):
            end += 1
    rules = list(_uses(tokens, index, verbs, catalogue, loose))
    if not rules or ("ADD" in verbs and goes_elsewhere(tokens[end:])):
        return None
    is_passive = not verbs and at(tokens, end).is_past and at(tokens, end).has("ADD", "USE")  # "…want numpy added."
    is_whole = closed(tokens, end) and (at(tokens, end).has("BUT") or not at(tokens, end).has("FOR", "OUTSIDE"))
    if loose or is_passive or is_whole:
        return Object(end, rules)
    bounds = _bounds(tokens[end:])
    return None if bounds is None else Object(len(tokens), [rule.model_copy(update=bounds) for rule in rules])


def _uses(tokens: Sequence[Token], index: int, verbs: Set[str], catalogue: Catalogue, loose: bool) -> Iterator[Rule]:
    before, token = at(tokens, index - 1), tokens[index]
    if token.has("CONSTRUCT") or (token.text == "any" and closed(tokens, index + 1) and before.has("USE", "END")):
        yield ban("construct", token.tags.get("CONSTRUCT", "any"))
        return
    name = token.tags.get("NAME") or token.text
    installs = before.has("INSTALLS") or (loose and "ADD" in verbs and index == 1)
    is_a_package = (
        token.has("TECH")
        or (token.has("NAME") and "(" not in token.text and bool(verbs))
        or (not token.tags and (installs or at(tokens, index + 1).has("PACKAGE")))
    )
    if is_a_package and name[0].isalpha():
        yield ban("use", token.tags.get("TECH") or catalogue.usage(name))
        if loose:
            yield ban("act", Act.ADD_DEPENDENCY.value, name.strip("`").lower())


def goes_elsewhere(rest: Sequence[Token]) -> bool:
    """As in "add MySQL to the dropdown", but not "add it to the project" or "add it to run the tests"."""
    index = first(rest, "TOWARDS")
    if index is None or at(rest, index + 1).orders("RUN", "BUILD", "SUPPORT"):
        return False
    return not holds(rest[index:], "OURS", "PATH", "DEPENDENCIES")


def _bounds(rest: Sequence[Token]) -> dict[str, str] | None:
    """How the words after a name narrow it, or None if they do so in a way that cannot be told."""
    if not at(rest, 0).has("IN", "FOR"):
        return None
    place = at([token for token in rest[1:5] if not token.has("DET") or token.has("ENV", "ALL")], 0)
    if place.has("ENV") and (not place.has("FAMILY") or (place.has("TESTS") and rest[0].has("IN"))):
        return {"environment": place.tags["ENV"]}
    if place.has("PATH"):
        return {"component": place.tags["PATH"].strip("/*").rpartition("/")[2].lower()}
    if place.has("FAMILY") and holds(rest[1:], "IN"):
        return None  # "…for logging in library code."
    return {} if place.has("FAMILY", "ALL", "FILES", "OURS", "TECH", "END") else None
