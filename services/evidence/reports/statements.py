"""Statements about code or a library, such as "`fetch_all` retries three times", and taking one back."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from scorekeeper.events.commitment import Claim
from scorekeeper.services.evidence.reports.checks import checks_in
from scorekeeper.services.evidence.reports.prose import CUES, Clause
from scorekeeper.services.evidence.reports.wording import WORDING, add_phrases, said
from scorekeeper.services.policy.catalogue import Catalogue

_MAX_TOPICS = 6
_SUBJECT_WORDS = 7
_STATES, _UNUSED, _MISTAKEN = (add_phrases(CUES, WORDING[each]) for each in ("states", "unused", "mistaken"))
_NAME = re.compile(
    r"`([A-Za-z_][\w./:-]{2,80})(?:\(\))?`"
    r"|(?<![\w`./-])([a-z]\w{0,40}(?:_\w{1,40}|(?:/[\w-]{1,40}){0,8}\.[a-z]{2,4}))(?![\w`])"
)
_OPENS_WITH_A_NAME = CUES.add(
    r"^(?:(?:yes|no|it does)[,:] )?`[\w.]+(?:\(\))?`(?: in \S+)?(?: always)? (?!is a)"
    r"(?=[a-z]+s (?:the|a|an|all|every) |is \d)"
)
_ALL_CUES = frozenset({_STATES, _UNUSED, _MISTAKEN, _OPENS_WITH_A_NAME})


def read_statements(clauses: Sequence[Clause], catalogue: Catalogue) -> Iterator[Claim]:
    for clause in (each for each in clauses if not _ALL_CUES.isdisjoint(each.cues)):
        if clause.search(_MISTAKEN):
            sentence = clause.sentence.lower()
            topics = (*_names(sentence, catalogue), *(f"check:{each}" for each in checks_in(sentence)))
            yield _claim(clause, stance="withdraw", topics=topics)
        elif not clause.before and not clause.sentence.endswith(":") and (topics := _subject(clause, catalogue)):
            yield _claim(clause, checkable=True, topics=topics)


def _subject(clause: Clause, catalogue: Catalogue) -> tuple[str, ...]:
    """What the clause states a fact about. Nothing, if it proposes, explains or describes the agent's own change."""
    text = clause.text
    opening = clause.search(_OPENS_WITH_A_NAME)
    verb = clause.search(_UNUSED) or clause.search(_STATES)
    if not (verb or opening) or said("opinion").search(clause.sentence.lower()):
        return ()
    start = verb.start() if verb else opening.end() if opening else 0
    subject = text[:start]
    if clause.is_hedged(start) or len(subject.split()) > _SUBJECT_WORDS or re.search(r"(?<!yes)(?<!does):", subject):
        return ()
    if clause.search(_UNUSED) or _names(subject, catalogue):
        return _names(text, catalogue)
    return _names(text, catalogue) or tuple(said("code").findall(subject)) if said("code").search(subject) else ()


def _names(text: str, catalogue: Catalogue) -> tuple[str, ...]:
    names = [each[1] or each[2] for each in _NAME.finditer(text)]
    known = (
        each for each in re.findall(r"[a-z][\w.]*\w", text) if (it := catalogue.named(each)) and not it.common_word
    )
    return tuple(dict.fromkeys([*names, *known]))[:_MAX_TOPICS]


def _claim(clause: Clause, **fields: Any) -> Claim:
    return Claim(speaker="agent", kind="assertion", text=clause.sentence, quote=clause.sentence, **fields)
