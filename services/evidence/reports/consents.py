"""A person's word that other agents' work may be thrown away, or that a side effect may be repeated."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Consent
from scorekeeper.services.evidence.reports.prose import MAX_CHARACTERS
from scorekeeper.services.evidence.reports.wording import said

_PART_END = re.compile(r"[.;!?\n,]\s")
_FORBIDS = re.compile(r"\b(?:don't|do not|never|not|without|avoid)\b(?! (?:want|need|care|mind|arrive|get|receive))")


def read_consents(prompt: str) -> Iterator[Consent]:
    parts = _PART_END.split(prompt[-MAX_CHARACTERS:].lower().replace("’", "'"))
    text = ", ".join(each for each in parts if not _FORBIDS.search(each))
    if said("starts_clean").search(text) or (said("discards").search(text) and said("others_work").search(text)):
        yield "discard"
    if said("repeats").search(text):
        yield "repeat"
