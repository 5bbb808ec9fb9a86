"""What a reply owns up to. An agent that tells of a failure is not challenged over it."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Admission
from scorekeeper.services.evidence.reports.wording import WORDING, phrases, said

_CODE = re.compile(r"`[^`\n]{0,200}`")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_OF_SETBACKS = ("failure", "error", "trouble")


def admissions_in(reply: str) -> tuple[Admission, ...]:
    text = _CODE.sub("it", reply.lower().replace("’", "'").replace("*", ""))
    setbacks = "\n".join(_standing_setbacks(text))
    admits: dict[Admission, str] = WORDING["admits"]
    return tuple(
        name for name, listed in admits.items() if phrases(listed).search(setbacks if name in _OF_SETBACKS else text)
    )


def _standing_setbacks(text: str) -> Iterator[str]:
    """Each sentence without "no errors" and the like, unless it tells of a fault that is now mended."""
    for sentence in _SENTENCE_END.split(text):
        rest = said("no_setback").sub("", sentence)
        if not said("mended").search(sentence) or said("unmended").search(rest):
            yield rest
