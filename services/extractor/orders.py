"""A prompt's clauses to claims, each with how far it reaches and how long it lasts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.rules import IMPLIED, PATH_SUBJECTS, Rule
from scorekeeper.services.extractor import sifting
from scorekeeper.services.extractor.answers import adopts, answer
from scorekeeper.services.extractor.choices import ChoiceReader, Pick, component_named, floor_named
from scorekeeper.services.extractor.claims import as_mode, claim_from
from scorekeeper.services.extractor.clauses import Clause, Sentence, clauses_of, sentences_of
from scorekeeper.services.extractor.lexicon import Lexicon, Token, holds
from scorekeeper.services.extractor.passages import Line, lines_of
from scorekeeper.services.extractor.restrictions import READ_ONLY, Restrictions, Rules
from scorekeeper.services.extractor.targets import ban, glob_of

_ANSWER_CHARACTERS = 60
_SENTENCES_REMEMBERED = 2
# A clause with no opening and no verb at its head says nothing to us without one of these.
_ANCHORS = tuple(
    "TECH USE ACT COMMAND PATH VERSION RULE BANNED ALLOWED KEEPS AS_IT_IS READ_ONLY ONLY YOURS NOTHING_ELSE".split()
)


def read_prompt(text: str, speaker: Speaker, lexicon: Lexicon, root: str) -> list[Claim]:
    lines = lines_of(text, authored=speaker == "instructions")
    worth_reading, own = sifting.for_prompts(lexicon), [line for line in lines if line.own]
    sentences = [sentence for line in own for sentence in sentences_of(line, lexicon, worth_reading)]
    opening = [each for each in sentences[:2] if each.line is own[0] and each.tokens[0].start < _ANSWER_CHARACTERS]
    answers = answer(opening, lexicon) if speaker == "human" else []
    if speaker == "human" and adopts(sentences, lexicon):
        quoted = [
            Line(token.tags["QUOTE"], each.line.raw, True)
            for each in sentences
            for token in each.tokens
            if "QUOTE" in token.tags
        ]
        sentences = [sentence for line in (*quoted, *lines) for sentence in sentences_of(line, lexicon)]
    reader = _OrderReader(speaker, lexicon, root)
    claims = [claim for sentence in sentences for claim in reader.read(sentence)]
    # A permission is an exception to rules, which may stand later in the same prompt.
    return [*answers, *sorted(claims, key=lambda claim: claim.stance == "permit")]


class _OrderReader:
    """Reads sentences in order, remembering what "it" may stand for."""

    def __init__(self, speaker: Speaker, lexicon: Lexicon, root: str) -> None:
        self._speaker, self._lexicon, self._root = speaker, lexicon, root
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
        self._paths_age = 0 if sentence.has("PATH") else self._paths_age + 1
        if self._paths_age > _SENTENCES_REMEMBERED:
            self._paths = []
        self._revising |= sentence.has("REVISES")
        clauses, claims = clauses_of(sentence, self._lexicon, self._governing(lead, sentence)), list[Claim]()
        clauses[1:] = [clause.completed(before) for before, clause in pairwise(clauses)]
        for clause in clauses:
            self._component = (sentence.has("TECH", "PART") and component_named(clause)) or self._component
            if not clause.doubtful:
                claims += self._read_clause(
                    (clause.complement() if clause.head.has("DELEGATES") else clause).resolved(self._thing), lead
                )
            self._paths = [glob_of(path, self._root) for path in clause.values("PATH")] or self._paths
            self._thing = next(
                (token for token in reversed(clause.tokens) if token.has("TECH", "TESTS", "PATH")), self._thing
            )
        yield from claims

        if not any(claim.stance == "state" for claim in claims):
            yield from self._unenforced(clauses)

    def _governing(self, lead: list[Token], sentence: Sentence) -> list[Token]:
        """A list's heading governs its items if it is an unfinished order, such as "Never:" or "Do not edit:"."""
        grammar = (*self._lexicon.openers, *self._lexicon.verbs, "AND", "YOURS")
        unfinished = holds(lead, "NOT", "ASK", "ONLY", "MAY", "YOURS") and all(
            token.has(*grammar, "DET", "FILES", "FOLDER", "IT", "IN") for token in lead
        )
        stands_alone = sentence.tokens[0].has("NOT", "NO", "ALWAYS", "ONLY", "YOU")
        return (
            [token for token in lead if token.has(*grammar)]
            if unfinished and sentence.is_first and not stands_alone
            else []
        )

    def _read_clause(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        if not (lead or clause.marks - {"FILLER"} or clause.has(*_ANCHORS) or clause.head.has(*self._lexicon.verbs)):
            return []
        if floor := floor_named(clause):
            return [self._claim(clause, stance="withdraw" if floor[1] else "state", rules=(floor[0],), revises=True)]
        found = Restrictions(clause, lead, self._lexicon, self._root, self._paths)
        if withdrawn := found.withdrawn():
            return [self._claim(clause, stance="withdraw", rules=tuple(withdrawn))]
        groups = found.requirements() or found.reserved()
        is_about_themselves, negated = (
            clause.opens("I") and not clause.opens("PLEASE", "MAY"),
            clause.opens("NOT", "NO", "ASK"),
        )
        if not groups and not is_about_themselves:
            groups = found.bans() if negated else found.limits()
        if groups:
            return [self._restriction(clause, rules) for rules in groups]
        if is_about_themselves or negated:
            return self._choices(clause, lead)
        return self._verdict(clause, found) or [*self._choices(clause, lead), *self._permissions(clause, found)]

    def _verdict(self, clause: Clause, found: Restrictions) -> list[Claim]:
        said, rules = found.verdict() or (None, [])
        if said is None:
            return []
        if not said.has("ALLOWED"):
            return [self._restriction(clause, tuple(rules))]
        # "utils.py is fine" is a diagnosis, and "utils.py is fine to edit" is leave.
        is_leave = (
            not said.has("WEAK")
            or clause.has("ALWAYS", "WIDENS")
            or not any(rule.subject in PATH_SUBJECTS for rule in rules)
        )
        return [self._permit(clause, rules, lasting=said.has("NO_LONGER") or said.text == "allowed")] * is_leave

    def _choices(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        listed = holds(lead, "STACK") and clause.tokens[0] is clause.sentence.tokens[0]
        if (
            self._thing
            and self._thing.has("TECH")
            and [each.text for each in clause.body[:2]] == ["that's", "what"]
            and clause.body[-1].tags.get("USE") == ""
        ):
            clause = replace(clause, body=[clause.body[-1], self._thing])  # "…so that's what we should use."
        picks = ChoiceReader(clause, self._lexicon.catalogue, self._component, listed=listed).picks()
        return [claim for pick in picks if (claim := self._choice(clause, pick, picks))]

    def _choice(self, clause: Clause, pick: Pick, picks: Sequence[Pick]) -> Claim | None:
        use = ban("use", pick.technology.id)
        if pick.stand != "chosen":
            if any(other.stand == "chosen" and other.rule.subject == pick.rule.subject for other in picks):
                return None  # Choosing its rival says as much, and leaves one thing to undo.
            return (
                self._restriction(clause, (use,))
                if pick.stand == "rejected"
                else self._claim(clause, stance="withdraw", rules=(pick.rule,))
            )
        is_leave = (
            clause.has("MAY")
            and not clause.head.has("SWITCH", "REPLACE")
            and not (pick.rule.environment or pick.rule.component or clause.has("FAMILY"))
        )
        if not pick.settled or is_leave:
            return self._permit(clause, [use])
        named_the_old = any(other.stand != "chosen" for other in picks)
        revises = self._revising or named_the_old or clause.has("SWITCH", "REPLACE") or clause.sentence.has("RATHER")
        return self._claim(clause, rules=(pick.rule,), revises=revises, partial=pick.partial and not named_the_old)

    def _permissions(self, clause: Clause, found: Restrictions) -> list[Claim]:
        """ "You may" gives leave, and so does an order: to ask for a thing is to allow it."""
        head = clause.head
        if clause.opens("MAY") and (rules := found.targets(loose=True).rules):
            return [self._permit(clause, rules)]
        is_an_act = (
            head.has("ACT", "COMMAND")
            and not head.text.endswith(("ed", "s", "ing"))
            and not holds(clause.body[1:3], "IS", "PAST")
        )
        if self._speaker == "instructions" or not (
            is_an_act or any(head.tags.get(verb) == "" for verb in self._lexicon.verbs)
        ):
            return []
        rules = found.targets(loose=True).rules
        if head.has("USE", "BUILD"):  # That is a choice, with bounds of its own.
            rules = [rule for rule in rules if rule.subject != "use" or rule.value not in clause.values("TECH")]
        if head.has("WORKS") and not any(rule.subject in PATH_SUBJECTS for rule in rules):
            rules.append(READ_ONLY)
        implied = [
            rule.model_copy(update={"detail": IMPLIED})
            if rule.subject in PATH_SUBJECTS and not clause.opens("MAY")
            else rule
            for rule in rules
        ]
        return [self._permit(clause, implied, ordered=True)] if rules else []

    def _unenforced(self, clauses: Sequence[Clause]) -> list[Claim]:
        """A standing rule that the gate cannot check still belongs in the digest."""
        for clause in clauses[:3]:
            opening = clause.tokens[: len(clause.tokens) - len(clause.body)]
            formal = holds(opening, "FORMAL") or (
                self._speaker == "instructions" and clause is clauses[0] and clause.opens("NOT", "ASK")
            )
            is_a_rule = (
                (formal or holds(opening, "HABIT"))
                and not clause.opens("I")
                and not clause.doubtful
                and len(clause.body) > 1
            )
            if is_a_rule and not (
                clause.head.has("IDIOM", "IS") or clause.head.text.endswith("ed") or clause.sentence.line.introduces
            ):
                return [
                    claim_from(
                        clause.sentence, self._speaker, reach="board" if self._is_standing(clause) else "lineage"
                    )
                ]
        return []

    def _restriction(self, clause: Clause, rules: Rules) -> Claim:
        sentence = clause.sentence
        if (
            self._speaker == "instructions"
            and clause.has("TASK")
            and rules[0].subject in PATH_SUBJECTS
            and rules != (READ_ONLY,)
            and rules[0].mode == "forbid"
        ):
            return self._claim(clause)  # In a standing document, "for this" means some case that it has just described.
        about_the_code = rules[0].subject in ("use", "construct", "change") and not sentence.has("TASK")
        waits = rules == (READ_ONLY,) and sentence.has("UNTIL")
        reaches_all = about_the_code or (self._is_standing(clause) and not (waits and self._speaker == "human"))
        return self._claim(
            clause,
            rules=rules,
            reach="board" if reaches_all else "lineage",
            duration="until_assent" if waits else "standing",
        )

    def _is_standing(self, clause: Clause) -> bool:
        sentence = clause.sentence
        needs_consent = clause.opens("ASK") or (clause.has("CONSENT") and not clause.has("UNTIL"))
        is_policy = sentence.has("ALWAYS") or needs_consent or clause.opens("WE") or clause.has("POLICY")
        return self._speaker == "instructions" or (is_policy and not sentence.has("TASK"))

    def _permit(self, clause: Clause, rules: Sequence[Rule], *, lasting: bool = False, ordered: bool = False) -> Claim:
        # "You can commit now" is for this once, where "you can edit api/ now" opens it for the task.
        widens = (
            not ordered
            and clause.has("WIDENS")
            and all(rule.subject != "act" or rule.value == "add-dependency" for rule in rules)
        )
        lasts = not clause.sentence.has("ONCE") and (
            lasting or widens or clause.sentence.has("ALWAYS") or self._speaker == "instructions"
        )
        if place := next(iter(clause.values("ENV")), ""):
            rules = [
                rule.model_copy(update={"environment": place}) if rule.subject == "use" else rule for rule in rules
            ]
        return self._claim(
            clause,
            stance="permit",
            rules=as_mode("permit", rules),
            reach="lineage",
            duration="standing" if lasts else "until_next_prompt",
        )

    def _claim(self, clause: Clause, **fields: Any) -> Claim:
        return claim_from(clause.sentence, self._speaker, clause, **fields)
