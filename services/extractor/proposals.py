"""An agent's question to the human, and what a "yes" to it would agree to."""

import re
from collections.abc import Sequence
from functools import partial

from scorekeeper.events.commitment import Claim
from scorekeeper.events.rules import Rule, topics_in
from scorekeeper.services.extractor.answers import GO_AHEAD, option_number
from scorekeeper.services.extractor.choices.reader import picks_by_agent
from scorekeeper.services.extractor.choices.versions import floor_named
from scorekeeper.services.extractor.claims import as_permits, claim_from
from scorekeeper.services.extractor.clauses import Clause, clauses_of
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import Line
from scorekeeper.services.extractor.pronouns import complement, resolved, using
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.targets import TargetReader
from scorekeeper.services.extractor.tokens import Token, holds, values

_LOOK_BACK_CHARACTERS = 200
_MAX_TOPICS = 30
_OPTION = re.compile(r"(?i)[\s*#-]{0,9}(?:option (\d|[a-d])\b|\(?(\d|[a-d])[.)][\s*])")


def proposals(question: Sentence, before: Sequence[Sentence], lexicon: Lexicon, root: str) -> list[Claim]:
    """A bare "shall I go ahead?" stands for what was suggested just `before`."""
    asked = [clause for clause in clauses_of(question, lexicon) if _asks_leave(clause)]
    named = " ".join(each for tag in ("PATH", "COMMAND", "NAME") for each in question.values(tag))
    topics = tuple(sorted(question.topics(lexicon) | topics_in(named)))[:_MAX_TOPICS]
    if not asked and not question.has("ASSENT", "OFFERS", "ALLOWED"):
        return [claim_from(question, "agent", stance="propose", topics=topics)] if topics else []
    start = question.tokens[0].start
    just_said = lexicon.tokens(question.line.text, max(0, start - _LOOK_BACK_CHARACTERS), start)
    paths = [token for token in just_said if token.has("PATH")]
    proposed = partial(_proposed, lexicon=lexicon, root=root, earlier=paths)
    rules = [rule for clause in asked for rule in proposed(clause)]
    if not rules and (not asked or any(map(_is_vague, asked))):
        suggested = _suggestions(before, lexicon) or _with_what_was_named(asked, just_said)
        rules = [*(rule for clause in suggested[-1:] for rule in proposed(clause)), GO_AHEAD]
    agreed = () if _offers_a_choice(question) else tuple(dict.fromkeys(rules))
    return [claim_from(question, "agent", stance="propose", rules=agreed, topics=topics, revises=True)]


def offers_options(lines: Sequence[Line]) -> bool:
    return any("?" in line.text for line in lines[-2:]) and any(_OPTION.match(line.raw) for line in lines)


def options(sentences: Sequence[Sentence], lexicon: Lexicon, root: str) -> list[Claim]:
    """The numbered options in a reply that ends by asking. The last list counts, since the answer is to that."""
    found: dict[int, Claim] = {}
    for sentence in sentences if any(each.asks for each in sentences[-2:]) else ():
        if sentence.is_first and (label := _OPTION.match(sentence.line.raw)):
            number = option_number(label[1] or label[2])
            clauses = [clause for clause in clauses_of(sentence, lexicon) if not clause.opens("NOT", "NO")]
            rules = tuple(
                dict.fromkeys(rule for clause in clauses[:3] for rule in _proposed(clause, lexicon, root, ()))
            )
            found = {} if number == 1 else found
            found[number] = claim_from(sentence, "agent", stance="propose", rules=rules, option=number, revises=True)
    return [claim for claim in found.values() if claim.rules]


def _asks_leave(clause: Clause) -> bool:
    """As in "may I push?", "push it?", or "let me know if you want me to switch"."""
    is_bare = clause.sentence.asks and clause.head.has("ACT") and clause.marks <= {"FILLER"} and len(clause.body) < 4
    return is_bare or clause.opens("PROPOSE")


def _suggestions(sentences: Sequence[Sentence], lexicon: Lexicon) -> list[Clause]:
    clauses = (clause for sentence in sentences for clause in clauses_of(sentence, lexicon))
    return [complement(clause) for clause in clauses if clause.opens("SUGGEST", "WILL") or clause.has("MUST")]


def _with_what_was_named(asked: Sequence[Clause], just_said: Sequence[Token]) -> list[Clause]:
    """As in "Fastify is quicker. Want to switch?"."""
    named = [token for token in just_said if token.has("TECH")]
    if len(set(values(named, "TECH"))) != 1:
        return []
    return [using(clause, named[0]) for clause in asked if clause.head.has("SWITCH", "USE")]


def _is_vague(clause: Clause) -> bool:
    points_back = len(clause.body) <= 3 and clause.has("IT", "EDITS", "SWITCH")
    return not clause.body or clause.head.has("GO", "ADOPTS") or points_back


def _offers_a_choice(question: Sentence) -> bool:
    """A "yes" settles nothing there."""
    return any(
        token.text == "or" and holds(question.tokens[index + 1 : index + 3], "PROPOSE", "USE", "LEAVE", "TECH")
        for index, token in enumerate(question.tokens)
    )


def _proposed(clause: Clause, lexicon: Lexicon, root: str, earlier: Sequence[Token]) -> Sequence[Rule]:
    picks = picks_by_agent(clause, lexicon.catalogue)
    if chosen := [pick.rule for pick in picks if pick.outcome == "chosen" and pick.settled]:
        return chosen
    if (floor := floor_named(clause)) and not floor.given_up:
        return [floor.rule]
    return as_permits(TargetReader(resolved(clause, earlier).body, lexicon, root=root, loose=True).read().rules)
