"""Making a claim out of a sentence."""

from collections.abc import Sequence
from typing import Any

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Claim, Speaker
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.sentences import Sentence

_LONGEST_WHOLE_SENTENCE = 240
_SHORT_ITEM = 40


def claim_from(sentence: Sentence, speaker: Speaker, clause: Clause | None = None, **fields: Any) -> Claim:
    """The claim reads as its sentence, or as its clause where the sentence is long."""
    line, text = sentence.line, sentence.text
    if clause and len(text) > _LONGEST_WHOLE_SENTENCE:
        text = line.text[clause.tokens[0].start : clause.tokens[-1].end]
    quote = text if text in line.raw else line.raw.strip()
    if line.lead and len(line.text) < _SHORT_ITEM > len(line.lead):
        text = f"{line.lead.rstrip(':')}: {text}"
    return Claim(
        speaker=speaker,
        text=" ".join(text.split())[:MAX_QUOTE_CHARACTERS],
        quote=quote[:MAX_QUOTE_CHARACTERS],
        line=line.id if speaker == "instructions" else "",
        **fields,
    )


def as_permits(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(rule.but(mode="permit") for rule in rules))
