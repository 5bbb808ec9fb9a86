"""Whether a person's whole message is a yes, and whether an agent's reply asks for one.

A `confirm` rule lets a call run on this reading, so a yes with a condition or a second thought is none.
"""

import re

from scorekeeper.events.stages import Agreement
from scorekeeper.services.evidence.patterns import Pattern, PatternSet

_MAX_CHARACTERS = 4000
_CLAUSE_START = r"(?:^|[,;:—–]| - )\W{0,5}(?:(?:and|so|then|but|oh|well|ok|okay|sure|please|pls|just|now) ){0,3}"
_YES_WORDS = (
    r"yes|yeah|yea|yep|yup|aye|absolutely|definitely|certainly|of course|affirmative|please do|confirmed|agreed"
    r"|approved|(?:that's|that is|all) (?:correct|right)|i (?:confirm|agree|approve|accept|consent|authori[sz]e)"
    r"|(?:y|correct)\W*$|sí|si(?=,|\W*$)|oui|ja|sim|да|はい|是的"
)
_WANTS_TO = r"let's|you (?:can|may)|i(?:'d like| would like| want|'m ready| am ready) (?:you )?to|i(?:'ll| will)"
_GO_ON = r"proceed|go ahead|go for it|do (?:it|that|so|this)|confirm(?= (?:it|that\W*$|the|this|my)|\W*$)"
_ANSWERS = PatternSet()
_YES = _ANSWERS.add(
    rf"{_CLAUSE_START}(?:{_YES_WORDS}|(?:(?:{_WANTS_TO}) (?:just )?)?(?:{_GO_ON}))(?!\w)",
    cue=rf"\b(?:{_YES_WORDS}|{_GO_ON})\b".replace(r"\W*$", ""),
)
_OKAY = (
    r"ok|okay|k|sure(?: thing)?|alright|all right|fine|good|great|perfect|please|👍"
    r"|(?:that |this |it )?(?:sounds|looks|works)(?: (?:good|great|fine|right))?(?: (?:for|to) me)?"
    r"|that(?:'s| is| would be) (?:fine|ok|okay|good|great|perfect)"
)
_DO_IT = r"(?:book|buy|cancel|change|charge|close|delete|order|pay|push|refund|run|send|submit|update) (?:it|them|that)"
_ONLY_OKAY = _ANSWERS.add(
    rf"(?:{_OKAY})(?:\W{{1,5}}(?:{_OKAY}|{_DO_IT}|then|thanks|thank you)){{0,6}}\W*", cue=rf"^(?:{_OKAY})"
)
_CONDITION = re.compile(r"\?|\b(?:if|unless|provided|as long as|once|after|when|maybe|perhaps|not|never)\b")
_SECOND_THOUGHT = Pattern(
    r"\b(?:but|however|wait|hold (?:on|off)|hang on|actually|instead|except|only if|unless|not (?:yet|now|sure)"
    r"|never ?mind|second thought|changed my mind|scratch that|let me think|before (?:you|we|that|doing|proceeding)"
    r"|(?:don't|do not) want (?:to|you|that))\b"
    rf"|(?:{_CLAUSE_START}|[.!?] |\bplease )(?:(?:don't|do not)(?! (?:forget|worry))|stop\W*$|no(?=[,.!]| thank|$))"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=\w))+[.!?]*")
_ASKS = PatternSet(Pattern(r"(?i)[?？]|\b(?:confirm|let me know|reply|say yes|your (?:ok|approval|go-ahead))\b"))


def agreement_in(text: str) -> Agreement | None:
    if len(text) > _MAX_CHARACTERS:
        return None
    text = text.strip().casefold().replace("’", "'")
    cues = _ANSWERS.scan(text)
    for sentence in _SENTENCE.finditer(text) if _YES in cues else ():
        if yes := _YES.regex.search(words := sentence[0].strip()):
            rest = text[sentence.start() :].lstrip()[yes.end() :]
            is_firm = not (
                _CONDITION.search(words) or _SECOND_THOUGHT.regex.search(rest) or re.match(r"no\b(?! \w)", text)
            )
            return "yes" if is_firm else None
    return "okay" if _ONLY_OKAY in cues and "?" not in text and _ONLY_OKAY.regex.fullmatch(text) else None


def asks_something(reply: str) -> bool:
    return bool(_ASKS.matching(reply[-_MAX_CHARACTERS:]))
