"""A prompt's clauses to claims."""

from collections.abc import Iterator, Sequence
from typing import Any

from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.effects import PATH_SUBJECTS
from scorekeeper.services.actions import Budget
from scorekeeper.services.extractor import restrictions, sifting, terms
from scorekeeper.services.extractor.answers import adopts, answer, others_words
from scorekeeper.services.extractor.choices import ChoiceReader, Pick
from scorekeeper.services.extractor.claims import claim_from
from scorekeeper.services.extractor.clauses import Clause, clauses_of
from scorekeeper.services.extractor.components import component_named
from scorekeeper.services.extractor.floors import floor_named
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.limits import TOO_LONG, bounded_lines, bounded_sentences
from scorekeeper.services.extractor.passages import Line
from scorekeeper.services.extractor.permissions import permissions_given
from scorekeeper.services.extractor.references import complement, completed, last_thing, resolved
from scorekeeper.services.extractor.restrictions import READ_ONLY, Wording
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.targets import ban, glob_of
from scorekeeper.services.extractor.tokens import Token, holds, only

_ANSWER_CHARACTERS = 60
_SENTENCES_REMEMBERED = 2
_STEPS_FOR_A_RULE = 15
_LEFT_OPEN = ("DET", "FILES", "FOLDER", "IT", "IN")
# A clause with no opening and no verb at its head says nothing to us without one of these.
_ANCHORS = tuple(
    "TECH USE ACT COMMAND PATH VERSION RULE BANNED ALLOWED KEEPS AS_IT_IS READ_ONLY ONLY YOURS NOTHING_ELSE "
    "POINTS_BACK DOCS_ONLY GO".split()
)


def read_prompt(text: str, speaker: Speaker, lexicon: Lexicon, root: str, budget: Budget) -> list[Claim]:
    lines = bounded_lines(text, budget, authored=speaker == "instructions")
    worth_reading, own = sifting.for_prompts(lexicon), [line for line in lines if line.own]
    steps = budget.left
    sentences = list(bounded_sentences(own, lexicon, budget, worth_reading))
    opening = [each for each in sentences[:2] if each.line is own[0] and each.tokens[0].start < _ANSWER_CHARACTERS]
    answers = answer(opening, lexicon) if speaker == "human" else []
    if speaker == "human" and adopts(sentences, lexicon):
        quoted = [Line(words, each.line.raw, True) for each in sentences for words in others_words(each)]
        budget.left = steps  # These sentences are read in place of the first ones.
        sentences = list(bounded_sentences((*quoted, *lines), lexicon, budget))
    reader = _OrderReader(speaker, lexicon, root, budget)
    claims: list[Claim] = []
    with budget.attempt(TOO_LONG):
        for sentence in sentences:
            claims += reader.read(sentence)
    # A permission is an exception to rules, which may stand later in the same prompt.
    return [*answers, *sorted(claims, key=lambda claim: claim.stance == "permit")]


class _OrderReader:
    """Reads sentences in order, remembering what "it" may stand for."""

    def __init__(self, speaker: Speaker, lexicon: Lexicon, root: str, budget: Budget) -> None:
        self._speaker, self._lexicon, self._root, self._budget = speaker, lexicon, root, budget
        self._paths: list[str] = []
        self._paths_age = 0
        self._thing: Token | None = None
        self._component = ""
        self._revising = False

    def read(self, sentence: Sentence) -> Iterator[Claim]:
        lead = self._lexicon.tokens(sentence.line.lead.rstrip(":")) if sentence.line.lead else []
        if holds(lead, "OTHERS", "HEDGE") and not holds(lead, "NOT", "BANNED"):
            return
        if not sentence.tokens[0].has("IT"):
            self._component = ""
        if sentence.is_first and self._speaker == "instructions":
            self._thing, self._paths = None, []
        self._paths_age = 0 if sentence.has("PATH") else self._paths_age + 1
        if self._paths_age > _SENTENCES_REMEMBERED:
            self._paths = []
        self._revising |= sentence.has("REVISES")
        clauses = completed(clauses_of(sentence, self._lexicon, self._governing(lead, sentence)))
        claims: list[Claim] = []
        for clause in clauses:
            self._pay_for_references(clause)
            self._component = (sentence.has("TECH", "PART") and component_named(clause)) or self._component
            if not clause.doubtful:
                meant = complement(clause) if clause.head.has("DELEGATES") else clause
                claims += self._read_clause(resolved(meant, self._thing), lead)
            self._paths = [glob_of(path, self._root) for path in clause.values("PATH")] or self._paths
            self._thing = last_thing(clause) or self._thing
        if any(rule.mode == "only" for claim in claims for rule in claim.rules):  # "Docs only, no code."
            claims = [claim for claim in claims if (claim.stance, claim.rules) != ("state", (READ_ONLY,))]
        yield from claims
        if not any(claim.stance == "state" for claim in claims):
            yield from self._unenforced(clauses)

    def _pay_for_references(self, clause: Clause) -> None:
        """Each "it" may repeat a rule for every remembered path."""
        remembered = [*self._paths, self._thing.text] if self._thing else self._paths
        references = 1 + len(clause.values("IT")) + len(clause.values("ELSE"))
        self._budget.spend(references * sum(_STEPS_FOR_A_RULE + len(each) for each in remembered))

    def _governing(self, lead: list[Token], sentence: Sentence) -> list[Token]:
        """A list's heading governs its items if it is an unfinished order, such as "Never:" or "Do not edit:"."""
        grammar = (*self._lexicon.openers, *self._lexicon.verbs, "AND", "YOURS")
        unfinished = holds(lead, "NOT", "ASK", "ONLY", "MAY", "YOURS") and only(lead, *grammar, *_LEFT_OPEN)
        if not (unfinished and sentence.is_first) or sentence.tokens[0].has("NOT", "NO", "ALWAYS", "ONLY", "YOU"):
            return []
        return [token for token in lead if token.has(*grammar)]

    def _read_clause(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        if not (lead or clause.marks - {"FILLER"} or clause.has(*_ANCHORS) or clause.head.has(*self._lexicon.verbs)):
            return []
        if floor := floor_named(clause):
            stance = "withdraw" if floor.given_up else "state"
            return [self._claim(clause, stance=stance, rules=(floor.rule,), revises=True)]
        wording = Wording(clause, lead, self._lexicon, self._root, self._paths)
        if withdrawn := restrictions.withdrawn(wording):
            return [self._claim(clause, stance="withdraw", rules=tuple(withdrawn))]
        is_about_themselves = clause.opens("I") and not clause.opens("PLEASE", "YOU") and not clause.has("EXTENDS")
        negated = clause.opens("NOT", "NO", "ASK")
        groups = restrictions.requirements(clause, self._lexicon.catalogue) or restrictions.reserved_acts(clause)
        if not groups and not is_about_themselves:
            groups = restrictions.bans(wording) if negated else restrictions.limits(wording)
        if groups:
            return [terms.restriction(clause, self._speaker, rules) for rules in groups]
        if is_about_themselves or negated:
            return self._choices(clause, lead)
        return self._verdict(wording) or [*self._choices(clause, lead), *permissions_given(wording, self._speaker)]

    def _verdict(self, wording: Wording) -> list[Claim]:
        if (verdict := restrictions.verdict(wording)) is None:
            return []
        clause, (word, rules) = wording.clause, verdict
        if not word.has("ALLOWED"):
            return [terms.restriction(clause, self._speaker, rules)]
        # "utils.py is fine" is a diagnosis, and "utils.py is fine to edit" is leave.
        about_a_path = any(rule.subject in PATH_SUBJECTS for rule in rules)
        if about_a_path and word.has("WEAK") and not clause.has("ALWAYS", "WIDENS"):
            return []
        return [terms.permission(clause, self._speaker, rules, lasting=word.has("NO_LONGER") or word.text == "allowed")]

    def _choices(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        listed = holds(lead, "STACK") and clause.tokens[0] is clause.sentence.tokens[0]
        # In a document, a name by itself is a heading, and "it" is the thing just described.
        only_describes = len(clause.sentence.tokens) == 1 or (clause.head.text == "it" and self._thing)
        if self._speaker == "instructions" and only_describes and not listed:
            return []
        picks = ChoiceReader(clause, self._lexicon.catalogue, self._component, listed=listed).picks()
        return [claim for pick in picks if (claim := self._choice(clause, pick, picks))]

    def _choice(self, clause: Clause, pick: Pick, picks: Sequence[Pick]) -> Claim | None:
        use = ban("use", pick.technology.id)
        if pick.stand != "chosen":
            if any(other.stand == "chosen" and other.rule.subject == pick.rule.subject for other in picks):
                return None  # Choosing its rival says as much, and leaves one thing to undo.
            if pick.stand == "rejected":
                return terms.restriction(clause, self._speaker, (use,))
            return self._claim(clause, stance="withdraw", rules=(pick.rule,))
        is_leave = (
            clause.has("MAY")
            and not clause.head.has("SWITCH", "REPLACE")
            and not (pick.rule.environment or pick.rule.component or clause.has("FAMILY"))
        )
        if not pick.settled or is_leave:
            return terms.permission(clause, self._speaker, [use])
        named_the_old = any(other.stand != "chosen" for other in picks)
        revises = self._revising or named_the_old or clause.has("SWITCH", "REPLACE") or clause.sentence.has("RATHER")
        return self._claim(clause, rules=(pick.rule,), revises=revises, partial=pick.partial and not named_the_old)

    def _unenforced(self, clauses: Sequence[Clause]) -> list[Claim]:
        """A standing rule that the gate cannot check still belongs in the digest."""
        for clause in clauses[:3]:
            written_ban = self._speaker == "instructions" and clause is clauses[0] and clause.opens("NOT", "ASK")
            sounds_like_one = written_ban or holds(clause.opening, "FORMAL", "HABIT")
            head = clause.head
            is_an_order = len(clause.body) > 1 and not (head.has("IDIOM", "IS") or head.text.endswith("ed"))
            is_meant = not (clause.opens("I") or clause.doubtful or clause.sentence.line.introduces)
            if sounds_like_one and is_an_order and is_meant:
                reach = "board" if terms.is_standing(clause, self._speaker) else "lineage"
                return [claim_from(clause.sentence, self._speaker, reach=reach)]
        return []

    def _claim(self, clause: Clause, **fields: Any) -> Claim:
        return claim_from(clause.sentence, self._speaker, clause, **fields)
