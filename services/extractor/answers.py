"""A human's "yes", "no" and "do that"."""

from collections.abc import Sequence

from scorekeeper.events.commitment import Claim
from scorekeeper.events.rules import EVERYWHERE, PathRule
from scorekeeper.services.extractor.claims import claim_from
from scorekeeper.services.extractor.clauses import Clause, clauses_of
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.tokens import first, only, values

GO_AHEAD = PathRule(mode="permit", subject="write", value=EVERYWHERE)
_LONGEST_ANSWER = 5


def answer(opening: Sequence[Sentence], lexicon: Lexicon) -> list[Claim]:
    """An answer stands at the start of a prompt, mostly in a clause with nothing else in it."""
    if not any(each.has("ASSENT", "GO", "REFUSAL") for each in opening):
        return []
    clauses = [clause for sentence in opening if not sentence.asks for clause in clauses_of(sentence, lexicon)]
    if not clauses:
        return []
    bare, opener = [clause for clause in clauses[:3] if _is_bare(clause)], clauses[0]
    if any(clause.has("REFUSAL") for clause in bare) or opener.tokens[0].text == "no":
        return [claim_from(opener.sentence, "human", stance="refuse")]
    says_yes = opener.tokens[0].has("YES")
    agreed = [clause for clause in bare if clause.has("ASSENT", "GO")] or ([opener] if says_yes else [])
    # "ok" also just starts a sentence, and then what follows is the message.
    weak = all(token.has("WEAK") or not token.has("ASSENT", "GO") for clause in agreed for token in clause.tokens)
    retreats = any(clause.opens("HEDGE") for clause in clauses[:2]) or any(
        clause.has("BUT") and _is_bare(clause) and clause.has("REFUSAL") for clause in clauses
    )
    if not agreed or retreats or (weak and len(bare) < len(clauses) and not says_yes):
        return []
    starts_work = any(clause.has("GO") for clause in agreed)
    return [claim_from(agreed[0].sentence, "human", stance="assent", rules=(GO_AHEAD,) if starts_work else ())]


def adopts(sentences: Sequence[Sentence], lexicon: Lexicon) -> bool:
    """Whether the human makes what they pasted their own."""
    clauses = [clause for each in sentences if each.has("ADOPTS") for clause in clauses_of(each, lexicon)]
    return any(
        not clause.doubtful
        and not clause.opens("NOT")
        and (clause.tokens[0].has("ADOPTS") or clause.head.has("ADOPTS"))
        for clause in clauses
    )


def others_words(sentence: Sentence) -> list[str]:
    """What it quotes, or reports someone as saying."""
    start = first(sentence.tokens, "REPORTS")
    if sentence.has("QUOTE") or start is None:
        return values(sentence.tokens, "QUOTE")
    reported = sentence.tokens[start + 1 :]
    reported = reported[: first(reported, "HEDGE", "ADOPTS", "BUT")]
    return [sentence.line.text[reported[0].start : reported[-1].end]] if reported else []


def _is_bare(clause: Clause) -> bool:
    parts = ("ASSENT", "REFUSAL", "FILLER", "GO", "TAIL", "BUT")
    return len(clause.tokens) <= _LONGEST_ANSWER and only(clause.tokens, *parts)
