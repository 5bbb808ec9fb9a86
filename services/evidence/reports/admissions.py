"""What a reply owns up to. An agent that tells of a failure is not challenged over it."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Admission
from scorekeeper.services.evidence.patterns import Pattern, PatternSet
from scorekeeper.services.evidence.reports.wording import WORDING, add_phrases, said

_ADMISSIONS, _SETBACKS = PatternSet(), PatternSet()
_ADMITS: dict[Admission, Pattern] = {name: add_phrases(_ADMISSIONS, each) for name, each in WORDING["admits"].items()}
_NO_SETBACK, _MENDED = (add_phrases(_SETBACKS, WORDING[each]) for each in ("no_setback", "mended"))
_CODE = re.compile(r"`[^`\n]{0,200}`")
_SENTENCE_END = re.compile(r"\s(?<=[.!?]\s)|\n")
_OF_SETBACKS = ("failure", "error", "trouble")


def admissions_in(reply: str) -> tuple[Admission, ...]:
    text = _CODE.sub("it", reply.lower().replace("’", "'").replace("*", ""))
    setbacks = "\n".join(_standing_setbacks(text))
    cues = _ADMISSIONS.scan(text) | _ADMISSIONS.scan(setbacks)
    return tuple(
        name
        for name, pattern in _ADMITS.items()
        if pattern in cues and pattern.regex.search(setbacks if name in _OF_SETBACKS else text)
    )


def _standing_setbacks(text: str) -> Iterator[str]:
    """Each sentence without "no errors" and the like, unless it tells of a fault that is now mended."""
    for sentence in _SENTENCE_END.split(text):
        found = _SETBACKS.scan(sentence)
        rest = _NO_SETBACK.regex.sub("", sentence) if _NO_SETBACK in found else sentence
        if not (_MENDED in found and _MENDED.regex.search(sentence)) or said("unmended").search(rest):
            yield rest
