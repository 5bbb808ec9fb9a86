"""A prompt's sentences to claims."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.actions import Budget
from scorekeeper.services.extractor import indirect, lifetimes, restrictions
from scorekeeper.services.extractor.budgets import steps_for_line
from scorekeeper.services.extractor.choices.components import component_named
from scorekeeper.services.extractor.choices.reader import ChoiceReader, Pick
from scorekeeper.services.extractor.choices.versions import floor_named
from scorekeeper.services.extractor.claims import claim_from
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lead_ins import Leads
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import Line
from scorekeeper.services.extractor.messages import message_rules
from scorekeeper.services.extractor.paraphrases import as_order
from scorekeeper.services.extractor.permissions import permissions_given, withdrawn
from scorekeeper.services.extractor.pronouns import complement, resolved, things_named
from scorekeeper.services.extractor.requirements import RequirementReader
from scorekeeper.services.extractor.restrictions import Wording
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.standings import FROM_A_FILE, Setting, standing_of
from scorekeeper.services.extractor.targets import READ_ONLY, ban, glob_of
from scorekeeper.services.extractor.tokens import Token, holds

_SENTENCES_REMEMBERED = 2
_LONGEST_ROW_THAT_CHOOSES = 10
_BEFORE = re.compile(r"(?i)before|prior to|after|checklist")
_PROTECTED = re.compile(r"(?i)(?:[├└]─++ )?(?=\S*[./])([\w.*/-]++)\s.*\b(?:do not|don't|never) (?:edit|modify)\W*$")
"""A row at the top level of a listing of files. A deeper one does not give its whole path."""


class OrderReader:
    """Reads sentences in order, remembering what "it" may stand for."""

    def __init__(self, speaker: Speaker, lexicon: Lexicon, root: str) -> None:
        self._speaker, self._lexicon, self._root = speaker, lexicon, root
        self._leads = Leads(lexicon)
        self._requirements = RequirementReader(lexicon, self._leads, root)
        self._setting: Setting = "prompt"
        self._things: list[Token] = []
        self._things_age, self._are_the_topic = 0, False
        self._component = ""
        self._revising = False

    def read(self, clauses: Sequence[Clause], setting: Setting) -> list[Claim]:
        """The claims in the clauses of one sentence."""
        sentence, self._setting = clauses[0].sentence, setting
        lead = self._leads.tokens(sentence.line.lead)
        self._start(sentence)
        if required := self._requirements.in_sentence(sentence):
            return [self._rule(clauses[0], required, whole=True)]
        claims: list[Claim] = []
        for index, clause in enumerate(clauses):
            self._component = (sentence.has("TECH", "PART") and component_named(clause)) or self._component
            meant = self._leads.governed(clause) if index == 0 and sentence.is_first else clause
            meant = complement(meant) if meant.head.has("DELEGATES") else meant
            meant = resolved(meant, self._things, are_the_topic=self._are_the_topic)
            meant = as_order(meant, clauses[index - 1] if index else None)
            claims += [] if meant.doubtful else self._read_clause(meant, lead)
            self._remember(clause)
        if any(rule.mode == "only" for claim in claims for rule in claim.rules):  # "Docs only, no code."
            claims = [claim for claim in claims if claim.stance != "state" or READ_ONLY not in claim.rules]
        if setting == "plan":
            claims = [claim for claim in claims if claim.stance != "withdraw"]
        return claims if any(claim.stance == "state" for claim in claims) else [*claims, *self._unenforced(clauses)]

    def read_code(self, line: Line, budget: Budget) -> list[Claim]:
        """A line of a code block in an instruction file: a path in a listing, or a command in a checklist."""
        rules: tuple[Rule, ...] = ()
        if protected := _PROTECTED.match(line.raw[:300]):
            rules = restrictions.on_writing([glob_of(protected[1])])
        elif any(_BEFORE.search(each[-300:]) for each in (line.text, line.lead, *line.context[:1])):
            budget.spend(steps_for_line(line))
            rules = self._requirements.in_code(line)
        sentence = Sentence(line.text, [], line, False, frozenset())
        return [claim_from(sentence, self._speaker, rules=rules, standing="read", doubt=FROM_A_FILE)] if rules else []

    def look_only(self, clause: Clause) -> Claim:
        """It is only a guess, and it stops every edit, so it ends at the next prompt whatever that says."""
        claim = self._rule(replace(clause, inferred=True), (READ_ONLY,))
        return claim.model_copy(update={"reach": "lineage", "duration": "until_next_prompt"})

    def _start(self, sentence: Sentence) -> None:
        if not sentence.tokens[0].has("IT"):
            self._component = ""
        self._things_age += 1
        if self._things_age > _SENTENCES_REMEMBERED or (sentence.is_first and self._speaker == "instructions"):
            self._things = []
        self._revising |= sentence.has("REVISES")

    def _remember(self, clause: Clause) -> None:
        """A path that a sentence is about stays its topic: "a.ts comes from b.proto, so don't edit it"."""
        things = things_named(clause)
        if things and not (self._are_the_topic and self._things_age == 0 and clause.has("GENERATED")):
            self._things, self._things_age = things, 0
            is_an_order = clause.is_imperative or clause.head.orders(*self._lexicon.verbs)
            self._are_the_topic = things[0].has("PATH") and not is_an_order

    def _read_clause(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        if floor := floor_named(clause):
            if floor.given_up:
                return [claim_from(clause.sentence, self._speaker, clause, stance="withdraw", rules=(floor.rule,))]
            only_describes = self._speaker == "instructions" and not clause.sentence.has("MINIMUM", "SUPPORT")
            clause = replace(
                clause, inferred=not (clause.opens("WE", "MUST") or clause.head.orders("SUPPORT", "RAISE"))
            )
            return [] if only_describes else [self._rule(clause, (floor.rule,), revises=True)]  # "Needs Node 22+."
        wording = Wording(clause, self._lexicon, self._root, self._things)
        if rules := withdrawn(wording):
            return [claim_from(clause.sentence, self._speaker, clause, stance="withdraw", rules=tuple(rules))]
        is_about_themselves = clause.opens("I") and not clause.opens("PLEASE", "YOU") and not clause.has("EXTENDS")
        if is_about_themselves:
            return self._choices(clause, lead) or self._guessed(wording)
        if _is_in_the_third_person(clause) and self._speaker != "brief":
            if not holds(clause.opening, "AI"):
                return []  # "The worker never writes to data/."
            wording = wording._replace(clause=(clause := replace(clause, inferred=True)))  # It may be a complaint.
        if traits := message_rules(clause):
            return [self._rule(clause, traits)]
        negated = clause.opens("NOT", "NO", "ASK")
        if groups := restrictions.bans(wording) if negated else restrictions.limits(wording):
            has_lost_its_object = self._setting == "instructions" and not clause.has("FILES", "EDITS", "READ_ONLY")
            return [self._rule(clause, each) for each in groups if not (READ_ONLY in each and has_lost_its_object)]
        claims = self._choices(clause, lead)
        if not (negated or any(claim.stance == "state" for claim in claims)):
            claims += [self._rule(replace(clause, inferred=True), group) for group in restrictions.substituted(wording)]
        guessed = [] if any(claim.stance == "state" for claim in claims) else self._guessed(wording)
        if negated or any(claim.stance == "state" for claim in guessed):
            return [*claims, *guessed]
        return [*claims, *permissions_given(wording, self._speaker), *guessed]

    def _guessed(self, wording: Wording) -> list[Claim]:
        if self._setting in ("instructions", "plan"):
            return []
        if rules := indirect.against(wording):
            claim = self._rule(replace(wording.clause, inferred=True), tuple(rules))
            is_for_now = rules[0].subject == "act" and rules[0].value != Act.ADD_DEPENDENCY and claim.reach == "lineage"
            return [claim.model_copy(update={"duration": "until_request"}) if is_for_now else claim]
        rules = indirect.towards(wording) if self._speaker == "human" else []
        return [lifetimes.permission(wording.clause, self._speaker, rules, ordered=True)] if rules else []

    def _choices(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        if not clause.has("TECH") or holds(lead, "OTHERS", "HEDGE") or clause.sentence.tokens[0].has("OPTIONAL"):
            return []
        line = clause.sentence.line
        listed = holds(lead, "STACK") and clause.tokens[0] is clause.sentence.tokens[0]
        # In a document, a heading or a name by itself announces a topic, and "it" is the thing just described.
        only_describes = line.form == "heading" or len(clause.sentence.tokens) == 1 or clause.tokens[0].text == "it"
        only_describes |= clause.head.has("TECH") and len(clause.sentence.tokens) > 2 * _LONGEST_ROW_THAT_CHOOSES
        if self._setting in ("instructions", "plan") and only_describes and not listed:
            return []
        is_wordy = "," in line.text or len(clause.sentence.tokens) > _LONGEST_ROW_THAT_CHOOSES
        if line.form == "row" and is_wordy and not (listed and self._setting == "plan"):
            return []
        picks = ChoiceReader(clause, self._lexicon.catalogue, self._component, listed=listed).picks()
        return [claim for pick in picks if (claim := self._choice(clause, pick, picks))]

    def _choice(self, clause: Clause, pick: Pick, picks: Sequence[Pick]) -> Claim | None:
        use = ban("use", pick.technology.id)
        if pick.outcome != "chosen":
            if any(other.outcome == "chosen" and other.rule.subject == pick.rule.subject for other in picks):
                return None  # Choosing its rival says as much, and leaves one thing to undo.
            if pick.outcome == "rejected":
                return self._rule(clause, (use,))
            if self._setting == "instructions" and not clause.has("DROP", "SWITCH", "REPLACE"):
                return None  # "Use the make target rather than calling pytest."
            return claim_from(clause.sentence, self._speaker, clause, stance="withdraw", rules=(pick.rule,))
        is_placed = pick.rule.environment or pick.rule.component or clause.has("FAMILY")
        is_leave = clause.has("MAY") and not clause.head.has("SWITCH", "REPLACE") and not is_placed
        if not pick.settled or is_leave:
            return lifetimes.permission(clause, self._speaker, [use])
        named_the_old = any(other.outcome != "chosen" for other in picks)
        revises = self._revising or named_the_old or clause.has("SWITCH", "REPLACE") or clause.sentence.has("RATHER")
        is_an_order = clause.head.orders(*self._lexicon.verbs) or clause.opens("WE")
        clause = replace(clause, inferred=clause.inferred or not is_an_order)
        return self._rule(clause, (pick.rule,), revises=revises, partial=pick.partial and not named_the_old)

    def _rule(self, clause: Clause, rules: tuple[Rule, ...], *, whole: bool = False, **fields: Any) -> Claim:
        """`whole`: it was read from the whole sentence, of which `clause` is the first."""
        line = clause.sentence.line
        leads = [self._leads.tokens(each) for each in (line.lead, *line.context) if each]
        standing, doubt = standing_of(rules[0], clause, self._setting, leads)
        if rules[0].mode != "choose":
            fields |= lifetimes.reach_and_duration(clause, self._speaker, rules[0])
        part = None if whole else clause
        return claim_from(clause.sentence, self._speaker, part, rules=rules, standing=standing, doubt=doubt, **fields)

    def _unenforced(self, clauses: Sequence[Clause]) -> list[Claim]:
        """A standing rule that the gate cannot check still belongs in the digest."""
        for clause in clauses[:3]:
            written_ban = self._speaker == "instructions" and clause is clauses[0] and clause.opens("NOT", "ASK")
            if not (written_ban or (clause.has("FORMAL", "HABIT") and holds(clause.opening, "FORMAL", "HABIT"))):
                continue
            head = clause.head
            is_an_order = len(clause.body) > 1 and not (head.has("IDIOM", "IS") or head.text.endswith("ed"))
            is_meant = not (clause.opens("I") or clause.doubtful or clause.sentence.line.introduces)
            if is_an_order and is_meant:
                reach = "board" if lifetimes.is_standing(clause, self._speaker) else "lineage"
                return [claim_from(clause.sentence, self._speaker, reach=reach, standing="noted")]
        return []


def _is_in_the_third_person(clause: Clause) -> bool:
    verb = clause.head.text.partition(" ")[0]
    return clause.opens("YOU") and clause.opens("NOT") and verb.endswith("s") and not verb.endswith("ss")
