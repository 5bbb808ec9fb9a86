"""A reply's clauses to claims: decisions, announcements, promises, assumptions and questions to the human."""

from collections.abc import Iterator, Sequence

from scorekeeper.events.commitment import Claim
from scorekeeper.events.rules import EVERYWHERE, PATH_SUBJECTS, Effect, Rule
from scorekeeper.services.catalogue import Catalogue
from scorekeeper.services.extractor import sifting
from scorekeeper.services.extractor.answers import GO_AHEAD
from scorekeeper.services.extractor.choices import ChoiceReader, Pick, component_named, floor_named
from scorekeeper.services.extractor.claims import as_mode, claim_from
from scorekeeper.services.extractor.clauses import Clause, Sentence, clauses_of, sentences_of
from scorekeeper.services.extractor.facts import Evidence, assertion
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.passages import lines_of
from scorekeeper.services.extractor.targets import TargetReader

_SENTENCES_BEFORE_A_QUESTION = 3


def read_reply(text: str, evidence: Evidence, lexicon: Lexicon, root: str) -> list[Claim]:
    worth_reading = sifting.for_replies(lexicon)
    sentences = [
        sentence for line in lines_of(text) if line.own for sentence in sentences_of(line, lexicon, worth_reading)
    ]
    reader = _ReplyReader(evidence, lexicon, root)
    claims: list[Claim] = []
    for index, sentence in enumerate(sentences):
        if sentence.asks:
            claims += reader.proposal(sentence, sentences[max(0, index - _SENTENCES_BEFORE_A_QUESTION) : index])
        else:
            claims += reader.read(sentence)
    if not any(each.asks for each in sentences):  # "I can switch to SQLite if you'd like" is a question too.
        claims += [
            claim
            for each in sentences[-1:]
            if each.has("OFFERS")
            for claim in reader.proposal(each, sentences[-_SENTENCES_BEFORE_A_QUESTION:])
        ]
    return claims


class _ReplyReader:
    def __init__(self, evidence: Evidence, lexicon: Lexicon, root: str) -> None:
        self._evidence, self._lexicon, self._root = evidence, lexicon, root

    def read(self, sentence: Sentence) -> Iterator[Claim]:
        if sentence.tokens[0].has("ASSUME"):
            yield claim_from(sentence, "agent", kind="assumption")
            return
        if found := assertion(sentence, self._evidence):
            yield found
        if not (
            sentence.has("I", "WE", "WILL", "TECH") or sentence.tokens[0].text.partition(" ")[0].endswith(("ing", "ed"))
        ):
            return
        clauses = clauses_of(sentence, self._lexicon)
        waits = any(
            token.has("IF", "UNLESS") and any(each.has("YOU", "CONSENT") for each in sentence.tokens[at + 1 : at + 4])
            for at, token in enumerate(sentence.tokens)
        )
        speaking, named = False, [token for token in sentence.tokens if token.has("TECH")]
        for clause in (each.resolved(named[0] if len(named) == 1 else None) for each in clauses):
            speaking = (
                clause.opens("I", "WILL", "WE")
                or (speaking and clause.tokens[0].has("AND", "BUT") and not clause.opens("NOT"))
                or self._is_under_way(clause)
            )
            if clause.opens("NOT") and clause.opens("WILL", "I"):
                yield from self._promise(clause)
            elif speaking and not (
                clause.doubtful
                or waits
                or clause.opens("NOT", "NO", "SUGGEST", "MUST")
                or (clause.opens("MAY") and not clause.opens("WILL"))
            ):
                yield from self._undertaking(clause)

    def _is_under_way(self, clause: Clause) -> bool:
        """ "Switching to MongoDB now." has no subject, and "Switching would be costly" is no announcement."""
        head = clause.head
        moving = any(
            head.tags.get(verb) in ("ing", "ed")
            for verb in ("SWITCH", "REPLACE", "USE", "BUILD", "ADD", "RENAME", "SKIP")
        ) or (head.has("ACT") and head.text.endswith(("ing", "ed")))
        if head.has("TECH") and [each.text for each in clause.body[1:2]] == ["will be"]:
            return True
        is_subject = any(
            token.has("IS", "MUST", "MAY", "FACT")
            or token.text in ("means", "requires", "needs", "gives", "lets", "will", "makes", "failed", "was")
            for token in clause.body
        )
        return (
            moving
            and not is_subject
            and all(
                each.has("FILLER") or each.text == "," for each in clause.sentence.tokens if each.start < head.start
            )
            and not clause.sentence.line.lead
        )

    def _undertaking(self, clause: Clause) -> Iterator[Claim]:
        if floor := floor_named(clause):
            rule, dropped = floor
            if dropped or clause.has("RAISE", "MINIMUM"):
                yield claim_from(
                    clause.sentence,
                    "agent",
                    clause,
                    effects=(Effect(subject=rule.subject, value=">" * dropped + rule.value),),
                )
            return
        found = self._picks(clause)
        for pick in found:
            if pick.stand == "chosen":
                rule = pick.rule
                effects = [
                    Effect(subject=subject, value=rule.value, environment=rule.environment, component=rule.component)
                    for subject in dict.fromkeys((rule.subject, "use"))
                ]
                harmless = rule.value == "sqlite" and rule.environment == "test"
                yield claim_from(
                    clause.sentence, "agent", clause,
                    rules=(rule,) * pick.settled,
                    effects=tuple(effects[harmless:]),
                    revises=len(found) > 1 or clause.has("SWITCH", "REPLACE", "REVISES"),
                    evidence=self._evidence.for_choice(pick.technology, self._lexicon.catalogue),
                )  # fmt: skip
        if not found and (
            effects := [
                each
                for rule in self._targets(clause, loose=True)
                for each in _effects(rule, clause, self._lexicon.catalogue)
            ]
        ):
            yield claim_from(clause.sentence, "agent", clause, effects=tuple(effects))

    def _promise(self, clause: Clause) -> Iterator[Claim]:
        """It holds until the human next speaks, who may well ask for just that."""
        if clause.opens("WILL") and (rules := self._targets(clause, loose=False)):
            yield claim_from(
                clause.sentence,
                "agent",
                clause,
                kind="promise",
                rules=tuple(rules),
                reach="lineage",
                duration="until_next_prompt",
            )

    def proposal(self, question: Sentence, before: Sequence[Sentence]) -> Iterator[Claim]:
        """What a "yes" would agree to. "Shall I go ahead?" stands for what was just suggested."""
        asked = [clause for clause in clauses_of(question, self._lexicon) if clause.opens("PROPOSE")]
        if not asked and not question.has("ASSENT", "OFFERS", "ALLOWED"):
            return
        rules = [rule for clause in asked for rule in self._proposed(clause)]
        vague = not asked or any(
            not clause.body
            or clause.head.has("GO", "ADOPTS")
            or (len(clause.body) <= 3 and clause.has("IT", "EDITS", "SWITCH"))
            for clause in asked
        )
        if not rules and vague:
            suggested = [
                clause.complement()
                for sentence in before
                for clause in clauses_of(sentence, self._lexicon)
                if clause.opens("SUGGEST", "WILL") or clause.has("MUST")
            ]
            rules = [*(rule for clause in suggested[-1:] for rule in self._proposed(clause)), GO_AHEAD]
        offers_a_choice = any(
            token.text == "or"
            and any(each.has("PROPOSE", "USE", "LEAVE", "TECH") for each in question.tokens[at + 1 : at + 3])
            for at, token in enumerate(question.tokens)
        )
        yield claim_from(
            question,
            "agent",
            stance="propose",
            rules=() if offers_a_choice else tuple(dict.fromkeys(rules)),
            revises=True,
        )

    def _proposed(self, clause: Clause) -> list[Rule]:
        found = self._picks(clause)
        if chosen := [pick.rule for pick in found if pick.stand == "chosen" and pick.settled]:
            return chosen
        if (floor := floor_named(clause)) and not floor[1]:
            return [floor[0]]
        return list(as_mode("permit", self._targets(clause, loose=True)))

    def _picks(self, clause: Clause) -> list[Pick]:
        if not clause.sentence.has("TECH"):
            return []
        return ChoiceReader(clause, self._lexicon.catalogue, component_named(clause), by_agent=True).picks()

    def _targets(self, clause: Clause, *, loose: bool) -> list[Rule]:
        return (
            TargetReader(clause.body, self._lexicon, root=self._root, earlier=(), loose=loose).read().rules
            if clause.body
            else []
        )


def _effects(rule: Rule, clause: Clause, catalogue: Catalogue) -> Iterator[Effect]:
    """Only what is named exactly. "I'll update the tests" or "I'll add caching" could mean many things."""
    if rule.subject in PATH_SUBJECTS:
        path = rule.value.removeprefix("**/").removesuffix("/**")
        if "/" in rule.value.removeprefix("**/") and rule.value != EVERYWHERE and clause.has("PATH"):
            yield from (
                Effect(subject=subject, value=path, path=path)
                for subject in sorted({rule.subject, "read" if rule.subject == "read" else "write"})
            )
    elif rule.subject == "change" and not clause.has("RENAME", "DELETE", "RESHAPES"):
        return
    elif rule.value not in ("add-dependency", "destroy") or clause.has("TECH", "COMMAND", "DEPENDENCIES"):
        yield Effect(subject=rule.subject, value=rule.value, detail=rule.detail)
        technology = catalogue.named(rule.value) if rule.subject == "use" and not clause.has("TECH") else None
        if technology and technology.families and not technology.common_word:  # "I'll install pymongo."
            yield Effect(subject=technology.families[0], value=technology.id)
