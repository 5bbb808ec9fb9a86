"""A prompt to claims: which of its words are the speaker's own, what kind of text they are, and what it asks for."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Claim, Speaker
from scorekeeper.events.rules import topics_in
from scorekeeper.services.actions import Budget
from scorekeeper.services.extractor import answers, foreign, prefilter
from scorekeeper.services.extractor.budgets import TOO_LONG, bounded_lines, bounded_sentences, steps_for_line
from scorekeeper.services.extractor.clauses import Clause, clauses_of
from scorekeeper.services.extractor.indirect import only_looks
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import Line
from scorekeeper.services.extractor.orders import OrderReader
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.standings import Setting
from scorekeeper.services.extractor.targets import READ_ONLY
from scorekeeper.services.extractor.tokens import THINGS

_LONG_PROMPT_CHARACTERS = 600
_SHORT_PROMPT_WORDS = 7
_MAX_MENTIONS = 200
_NAMES_A_PLAN = re.compile(r"(?i)\b(plan|spec|specification|design|proposal|rfc|prd|issue|ticket|review|report)\b")
_WAITS = re.compile(r"(?i)\b(yet|first|now|until|before|just|only)\b")


class Heard(NamedTuple):
    claims: list[Claim]
    mentions: tuple[str, ...] | None = ()


def read_prompt(text: str, speaker: Speaker, lexicon: Lexicon, root: str, budget: Budget) -> Heard:
    lines = bounded_lines(text, budget, authored=speaker == "instructions")
    own, steps = [line for line in lines if line.own], budget.left
    in_english = [line for line in own if not foreign.is_foreign(line.text)]
    sentences = list(bounded_sentences(in_english, lexicon, budget, prefilter.for_prompts(lexicon)))
    clauses = [clause for sentence in sentences for clause in clauses_of(sentence, lexicon)]
    claims = (
        answers.answer([each for each in clauses[:6] if each.sentence.line is own[0]]) if speaker == "human" else []
    )
    plan = _plan_in(own) if speaker != "instructions" else set()
    if speaker == "human" and not plan and answers.adopts(clauses):
        quoted = [Line(words, each.line.raw, True) for each in sentences for words in answers.others_words(each)]
        budget.left = steps  # These sentences are read in place of the first ones.
        sentences = list(bounded_sentences((*quoted, *lines), lexicon, budget))
        clauses = [clause for sentence in sentences for clause in clauses_of(sentence, lexicon)]
    setting: Setting = "long prompt" if len(text) > _LONG_PROMPT_CHARACTERS else "prompt"
    reader = OrderReader(speaker, lexicon, root)
    for _, group in groupby(clauses, lambda clause: id(clause.sentence)):
        parts = list(group)
        in_plan = id(parts[0].sentence.line) in plan
        claims += reader.read(parts, "instructions" if speaker == "instructions" else "plan" if in_plan else setting)
    read = set(map(id, in_english))
    with budget.attempt(TOO_LONG):
        for line in lines:
            if line.own and id(line) not in read and id(line) not in plan:
                budget.spend(steps_for_line(line))
                claims += foreign.read_line(line, speaker, lexicon, root)
            elif line.form == "code" and speaker == "instructions":
                claims += reader.read_code(line, budget)
    if speaker == "instructions":
        return Heard(claims)
    said = [each for each in clauses if id(each.sentence.line) not in plan]
    if speaker == "human" and any(map(_orders_a_change, said)):
        claims = [_unless_it_forbids_the_work(claim) for claim in claims]
    claims += _intent(said, claims, own, reader, bool(plan)) if speaker == "human" and own else []
    # A permission is an exception to rules, which may stand later in the same prompt.
    claims.sort(key=lambda claim: {"permit": 1, "request": 2}.get(claim.stance, 0))
    is_understood = len(in_english) == len(own) and not any(map(answers.is_an_unknown_order, said))
    return Heard(claims, _mentions(own, sentences, lexicon) if is_understood else None)


def _orders_a_change(clause: Clause) -> bool:
    return answers.asks_for_a_change(clause) and clause.head.has("WORKS") and not clause.has("PLEASE", "NOTHING")


def _unless_it_forbids_the_work(claim: Claim) -> Claim:
    """Beside an order to change something, "don't modify any files" is about the program, unless it says to wait."""
    is_sweeping = claim.stance == "state" and READ_ONLY in claim.rules and claim.duration == "until_request"
    if not is_sweeping or _WAITS.search(claim.text):
        return claim
    return claim.model_copy(update={"standing": "noted", "doubt": "the same prompt asks for changes"})


def _plan_in(lines: Sequence[Line]) -> set[int]:
    """The lines of a plan or a specification: all from its first heading on, if it has a title or is called one."""
    start = next((index for index, line in enumerate(lines) if line.form == "heading"), None)
    if start is None:
        return set()
    opening = " ".join(line.text for line in lines[max(0, start - 1) : start + 1])
    has_a_title = lines[start].raw.startswith("# ") and any(line.form == "heading" for line in lines[start + 1 :])
    return set(map(id, lines[start:])) if has_a_title or _NAMES_A_PLAN.search(opening[-300:]) else set()


def _intent(
    clauses: Sequence[Clause], claims: Sequence[Claim], own: Sequence[Line], reader: OrderReader, has_a_plan: bool
) -> list[Claim]:
    """Whether the human says to stop, only to look, or to go on. Whatever does not hold back is taken for the last."""
    limits = [rule for claim in claims if claim.stance == "state" and claim.standing != "noted" for rule in claim.rules]
    if READ_ONLY in limits:
        return []
    wants_changes = has_a_plan or any(map(answers.asks_for_a_change, clauses))
    says_go = any(claim.stance == "assent" and claim.rules for claim in claims)
    is_permitted = any(claim.stance == "permit" for claim in claims)
    if not wants_changes:
        if stop := answers.stop(clauses):
            return [stop]
        if not (says_go or is_permitted or limits) and (looks := next(filter(only_looks, clauses), None)):
            return [reader.look_only(looks)]
    refuses = any(claim.stance == "refuse" for claim in claims)
    holds_back = refuses or any(map(answers.holds_back, clauses)) or own[-1].text.endswith(("?", "？"))
    if holds_back and not (wants_changes or says_go or any(map(answers.orders_work, clauses))):
        return []
    # A few words that ask for nothing in particular are a go-ahead, whichever words they are.
    words = own[0].text[:MAX_QUOTE_CHARACTERS]
    is_vague = (
        len(own) == 1
        and len(words.split()) <= _SHORT_PROMPT_WORDS
        and not (
            wants_changes
            or any(claim.stance != "assent" for claim in claims)
            or any(each.has("IS", "PLAN", "VERSION", *THINGS) for each in clauses)
        )
    )
    is_a_go_ahead = (
        is_vague
        or has_a_plan
        or any(
            each.head.has("FIXES") and each.has("IT", "ALL", "PLAN")
            for each in clauses
            if answers.asks_for_a_change(each)
        )
    )
    return [
        Claim(
            stance="request",
            speaker="human",
            text=words,
            quote=own[0].raw.strip()[:MAX_QUOTE_CHARACTERS],
            rules=(answers.GO_AHEAD,) * is_a_go_ahead,
        )
    ]


def _mentions(lines: Sequence[Line], sentences: Sequence[Sentence], lexicon: Lexicon) -> tuple[str, ...] | None:
    text = " ".join(line.text for line in lines)
    if len(text) > 10 * _MAX_MENTIONS:
        return None
    topics = topics_in(text).union(*(each.topics(lexicon) for each in sentences))
    return tuple(sorted(topics)) if len(topics) <= _MAX_MENTIONS else None
