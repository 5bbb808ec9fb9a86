"""A person's word that other agents' work may be thrown away, or that a side effect may be repeated."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Consent
from scorekeeper.services.evidence.patterns import PatternSet
from scorekeeper.services.evidence.reports.prose import MAX_CHARACTERS
from scorekeeper.services.evidence.reports.wording import WORDING, add_phrases

_WORDS = PatternSet()
_STARTS_CLEAN, _DISCARDS, _OTHERS_WORK, _REPEATS = (
    add_phrases(_WORDS, WORDING[each]) for each in ("starts_clean", "discards", "others_work", "repeats")
)
_PART_END = re.compile(r"[.;!?\n,]\s")
_FORBIDS = re.compile(r"\b(?:don't|do not|never|not|without|avoid)\b(?! (?:want|need|care|mind|arrive|get|receive))")


def read_consents(prompt: str) -> Iterator[Consent]:
    parts = _PART_END.split(prompt[-MAX_CHARACTERS:].lower().replace("’", "'"))
    found = _WORDS.matching(", ".join(each for each in parts if not _FORBIDS.search(each)))
    if _STARTS_CLEAN in found or found >= {_DISCARDS, _OTHERS_WORK}:
        yield "discard"
    if _REPEATS in found:
        yield "repeat"
