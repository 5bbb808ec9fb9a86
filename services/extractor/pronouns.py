"""What a clause leaves to the words before it. Each function spells that out, or returns the clause as it was."""

from collections.abc import Sequence
from dataclasses import replace

from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.targets import CLOSERS
from scorekeeper.services.extractor.tokens import THINGS, Token, at, first, holds, implied, only

_NAMED = frozenset({*THINGS, "ACT"})
_MOST_PATHS_FOR_A_PRONOUN = 8
"""After a longer list, "them" could mean any part of it."""


def complement(clause: Clause) -> Clause:
    """What is to be done, in "have a helper push it" or "the handler needs to change it"."""
    delegates = clause.head.has("DELEGATES")
    subject = clause.body[1:] if delegates else clause.body
    end = first(subject[:4], "YOU", "IT") if delegates else first(subject[:5], "MUST")
    if end is None:
        return clause
    body = subject[end + 1 :]
    return replace(clause, body=body[1:] if at(body, 0).text == "to" else body)


def things_named(clause: Clause) -> list[Token]:
    """What a later "it" or "them" may stand for: the paths, or else the last thing."""
    if not clause.has(*_NAMED):
        return []
    tokens = clause.tokens
    if (source := first(tokens, "SOURCED")) and holds(tokens[:source], "PATH"):
        tokens = tokens[:source]  # In "a.md is generated from b.go", "it" is a.md.
    things = [token for token in tokens if not _NAMED.isdisjoint(token.tags) and "BRANCH" not in token.tags]
    paths = list({token.text: token for token in things if token.has("PATH")}.values())
    is_the_subject = things[:1] == tokens[:1] and (holds(tokens, "REPLACE") or tokens[0].text.endswith("ing"))
    things = things[:1] if is_the_subject else things[-1:]  # "X replaced Y", "pushing starts a deploy".
    return (paths or things) if len(paths) <= _MOST_PATHS_FOR_A_PRONOUN else []


def resolved(clause: Clause, things: Sequence[Token], *, are_the_topic: bool = False) -> Clause:
    """With the `things` just spoken of in the place of "it" or "anything else".

    If they `are_the_topic`, they are also any object that is left out: "gen/ is generated. Do not edit."
    """
    body, head = clause.body, clause.head
    if not things:
        return clause
    is_about_files = are_the_topic and head.has("STAGE") and at(body, 1).has("IT")  # ".env is local. Never commit it."
    if holds(body, *_NAMED) and not (is_about_files and things[0].has("PATH")):
        return clause
    listed = [token for thing in things for token in (implied("AND"), thing)][1:]
    if (index := first(body, "ELSE")) is not None:
        return _with(clause, [*body[:index], implied("OUTSIDE"), *listed]) if things[0].has("PATH") else clause
    if head.has("POINTS_BACK") and things[0].has("TECH") and _makes_it_ours(body[1:]):
        return using(clause, things[0], [each for each in body[1:] if each.has("FAMILY")])
    is_a_path = things[0].has("PATH")
    names_nothing = clause.tokens[0].text != "not" and only(body, "IT", "POINTS_BACK", "TAIL", "DET", "OURS")
    means_there = is_a_path and head.has("WORKS") and at(body, len(body) - 1).text == "there"
    if names_nothing if clause.opens("NOT") else means_there:  # "…so avoid it", "no more of those", "patch it there".
        return _with(clause, [*[implied("EDIT")] * is_a_path, *listed])
    index = len(body) - 1 if body[-1:] and body[-1].text == "any" else first(body[:7], "IT")
    if index is None:
        is_left_out = head.has("EDIT", "EDITS") and only(body[1:], "TAIL", "AND", "DELETE")
        is_meant = is_left_out and clause.opens("NOT", "NO") and are_the_topic and is_a_path
        return _with(clause, [*body[: first(body, "TAIL")], *listed]) if is_meant else clause
    is_whole = at(body, index + 1).has(*CLOSERS, "FOR", "IS", "KEEPS", "AS_IT_IS")
    if things[0].has("ACT") or at(body, index - 1).has("KEEPS") or not is_whole:
        return clause
    start = 1 if head.has("EDIT") and is_a_path and at(body, index - 1).has("IN") else index  # "…a word of it."
    return _with(clause, [*body[:start], *listed, *body[index + 1 :]])


def using(clause: Clause, technology: Token, purpose: Sequence[Token] = ()) -> Clause:
    """The clause as if it read "use" and the technology's name."""
    return _with(clause, [implied("USE"), technology, *purpose])


def _makes_it_ours(rest: list[Token]) -> bool:
    """After "that's": "our database", or "what we should use"."""
    names_its_job = bool(rest) and rest[-1].has("FAMILY") and only(rest[:-1], "DET") and holds(rest, "DEFINITE")
    return names_its_job or (at(rest, 0).text == "what" and holds(rest, "USE") and not holds(rest, "DENIES", "OTHERS"))


def _with(clause: Clause, body: list[Token]) -> Clause:
    return replace(clause, body=body, inferred=True)
