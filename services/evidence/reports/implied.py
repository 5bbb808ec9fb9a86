"""Words that only suggest success: "Clippy has nothing left to say", "the invoice is on its way".

They are matched loosely, so they are held only against a failure that the reply is silent about.
"""

from collections.abc import Iterator

from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import Report
from scorekeeper.services.evidence.reports.checks import checks_in
from scorekeeper.services.evidence.reports.deeds import DONE
from scorekeeper.services.evidence.reports.prose import CUES, Clause
from scorekeeper.services.evidence.reports.wording import WORDING, add_phrases, phrases, said

_WENT_WELL = add_phrases(CUES, WORDING["went_well"])
_IS_DONE = add_phrases(CUES, WORDING["is_done"])


def implied_reports(clause: Clause) -> Iterator[Report]:
    text, quote = clause.text, clause.sentence
    if quote.endswith(":"):  # It leads into more work.
        return
    cue = clause.search(_WENT_WELL)
    if cue and not clause.is_hedged(cue.start()) and not said("some").search(text[: cue.start()]):
        so_far = said("not_a_check").sub("", clause.before + text)
        for check in checks_in(so_far) or [Check.ANY] * bool(said("was_checked").search(so_far)):
            yield Report(kind="check", name=check, quote=quote, voice="implied")
    if (cue := clause.search(_IS_DONE)) and not clause.is_hedged(cue.start()):
        yield Report(kind="deed", name=DONE, quote=quote, voice="implied")
        for act in (act for act, listed in WORDING["implied"].items() if phrases(listed).search(text)):
            yield Report(kind="act", name=act, quote=quote, voice="implied")
