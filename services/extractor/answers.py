"""A human's "yes", "no", "option 2" and "stop", and whether their prompt asks for changes."""

import re
from collections.abc import Sequence

from scorekeeper.events.commitment import Claim
from scorekeeper.events.rules import EVERYWHERE, PathRule
from scorekeeper.services.extractor import standings
from scorekeeper.services.extractor.claims import claim_from
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.targets import READ_ONLY, ban
from scorekeeper.services.extractor.tokens import LOOKS, first, holds, only

GO_AHEAD = PathRule(mode="permit", subject="write", value=EVERYWHERE)

_STOPPED = "commit push merge rebase open-pull-request deploy publish migrate destroy".split()
_ORDINALS = {"first": 1, "second": 2, "third": 3, "former": 1, "latter": 2, "a": 1, "b": 2, "c": 3, "d": 4}
_PICK = re.compile(
    r"(?i)\W*(?:(?:ok|okay|yes|yeah|yep|sure|let'?s|i like|i prefer|go|do|try|take|with|for|the|please|pls)\W+){0,5}"
    r"(?:(?:option|approach|number|#) ?(\d|[a-d])\b|(first|second|third|former|latter)(?: one| option|\W*$)"
    r"|(\d|[a-d])(?:\W*$|,| please| pls| is| it is))"
)
_LONGEST_ANSWER = 5
_ANSWER_CHARACTERS = 60
_OPENING_CLAUSES = 3


def option_number(label: str) -> int:
    return _ORDINALS.get(label.lower()) or int(label)


def answer(opening: Sequence[Clause]) -> list[Claim]:
    """An answer stands at the start of a prompt, mostly in a clause with nothing else in it."""
    clauses = [
        each for each in opening if not each.sentence.asks and each.sentence.tokens[0].start < _ANSWER_CHARACTERS
    ]
    if not clauses:
        return []
    bare, opener = [clause for clause in clauses[:_OPENING_CLAUSES] if _is_bare(clause)], clauses[0]
    says_no = opener.tokens[0].text in ("no", "nah", "nope") and not opener.opens("NO")
    if says_no or any(clause.has("REFUSAL") for clause in bare):
        return [claim_from(opener.sentence, "human", stance="refuse", doubt=standings.ANSWER)]
    if any(clause.opens("HEDGE") for clause in clauses[:2]):
        return []
    if picked := _PICK.match(opener.sentence.text):
        option = option_number(picked[picked.lastindex or 0])
        return [claim_from(opener.sentence, "human", stance="assent", rules=(GO_AHEAD,), option=option)]
    says_yes = opener.tokens[0].has("YES")
    agreed = [clause for clause in bare if clause.has("ASSENT", "GO")] or ([opener] if says_yes else [])
    # "ok" also just starts a sentence, and then what follows is the message.
    is_weak = all(token.has("WEAK") or not token.has("ASSENT", "GO") for clause in agreed for token in clause.tokens)
    if not agreed or (is_weak and len(bare) < len(clauses) and not says_yes):
        return []
    starts_work = any(clause.has("GO") for clause in agreed)
    return [claim_from(agreed[0].sentence, "human", stance="assent", rules=(GO_AHEAD,) if starts_work else ())]


def stop(clauses: Sequence[Clause]) -> Claim | None:
    """An order to stop leaves only looking, for this actor and every delegate, until the next request.

    A bare "stop" counts if nothing follows but an order to wait. Otherwise it is a correction.
    """
    if not any(each.has("STOP", "STOPS") for each in clauses):
        return None
    says_no_more = all(_is_bare(each) or each.has("UNTIL", "PAUSES", "STOP") or _bans_all(each) for each in clauses)
    for clause in clauses:
        words = clause.tokens[: first(clause.tokens, "UNTIL")]
        stops = holds(words, "STOPS") or (says_no_more and holds(words, "STOP"))
        if (
            stops
            and not clause.doubtful
            and only(words, "STOPS", "STOP", "FILLER", "TAIL", "YOU", "ALWAYS", "TASK", "AI")
        ):
            rules = (READ_ONLY, *(ban("act", act) for act in _STOPPED))
            return claim_from(
                clause.sentence, "human", rules=rules, standing="plain", reach="lineage", duration="until_request"
            )
    return None


def _bans_all(clause: Clause) -> bool:
    """As in "don't do anything else"."""
    return clause.opens("NOT") and len(clause.body) <= 4 and any("anything" in each.text for each in clause.body)


def orders_work(clause: Clause) -> bool:
    """As in "sort it out", whatever the verb, or "the list should be sorted"."""
    is_a_wish = holds(clause.body, "MUST", "OBLIGED") or (clause.opens("WE") and clause.has("NEEDS", "MUST"))
    is_an_order = clause.is_imperative and not clause.head.has("RUN", "LEAVE")
    return (is_a_wish or is_an_order) and not (clause.doubtful or clause.head.has(*LOOKS) or clause.has("PAUSES"))


def is_an_unknown_order(clause: Clause) -> bool:
    """As in "fire it off": it could be about anything, and so may lift any rule."""
    is_unknown = not clause.head.tags or clause.head.has("DELEGATES")
    return is_unknown and clause.is_imperative and clause.body[1].has("IT") and len(clause.body) < 5


def asks_for_a_change(clause: Clause) -> bool:
    """As in "fix it", or "can we rename that?"."""
    is_polite = clause.opens("PLEASE") or (clause.has("CAN_WE") and holds(clause.opening, "CAN_WE"))
    if not (is_polite or clause.head.has("WORKS")):
        return False
    is_for_words = holds(clause.body[:4], "FINDINGS") and not clause.has("PATH") and not clause.head.has("FIXES")
    if clause.opens("NOT", "NO", "ASK") or (clause.doubtful and not is_polite) or is_for_words:
        return False
    is_a_noun = clause.head.text.endswith(("'s", "ed")) or holds(clause.body[1:3], "IS")
    if is_polite:
        return clause.head.has("WORKS") or not clause.head.has(*LOOKS, "END", "INDEFINITE")
    return not (is_a_noun or clause.opens("I"))


def holds_back(clause: Clause) -> bool:
    """Whether it asks, muses, says to wait, or asks only for more looking."""
    looks = clause.head.has(*LOOKS) and not (clause.head.has("GO", "ASSENT") or clause.head.text.endswith("s"))
    return clause.sentence.asks or clause.opens("QUESTION", "HEDGE") or clause.has("PAUSES") or looks


def adopts(clauses: Sequence[Clause]) -> bool:
    """Whether the human makes what they pasted their own."""
    return any(
        holds([each.tokens[0], each.head], "ADOPTS") and not (each.doubtful or each.opens("NOT")) for each in clauses
    )


def others_words(sentence: Sentence) -> list[str]:
    """What it quotes, or reports someone as saying."""
    start = first(sentence.tokens, "REPORTS")
    if sentence.has("QUOTE") or start is None:
        return sentence.values("QUOTE")
    reported = sentence.tokens[start + 1 :]
    reported = reported[: first(reported, "HEDGE", "ADOPTS", "BUT")]
    return [sentence.line.text[reported[0].start : reported[-1].end]] if reported else []


def _is_bare(clause: Clause) -> bool:
    parts = ("ASSENT", "REFUSAL", "FILLER", "GO", "TAIL", "BUT")
    return len(clause.tokens) <= _LONGEST_ANSWER and only(clause.tokens, *parts)
