"""A reply's clauses to claims: decisions, announcements, promises and assumptions."""

from collections.abc import Iterator

from scorekeeper.events.commitment import Claim
from scorekeeper.events.effects import PATH_SUBJECTS, Act, Effect
from scorekeeper.events.rules import EVERYWHERE, ActRule, Rule
from scorekeeper.services.actions import Budget
from scorekeeper.services.extractor import prefilter
from scorekeeper.services.extractor.budgets import TOO_LONG, bounded_lines, bounded_sentences
from scorekeeper.services.extractor.choices.reader import Pick, picks_by_agent
from scorekeeper.services.extractor.choices.versions import floor_named
from scorekeeper.services.extractor.claims import claim_from
from scorekeeper.services.extractor.clauses import Clause, clauses_of
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.pronouns import resolved
from scorekeeper.services.extractor.proposals import offers_options, options, proposals
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.targets import CLOSERS, TargetReader
from scorekeeper.services.extractor.tokens import Token, at, holds
from scorekeeper.services.extractor.tool_output import Evidence
from scorekeeper.services.policy.catalogue import Catalogue

_SENTENCES_BEFORE_A_QUESTION = 3
_MOVES = ("SWITCH", "REPLACE", "USE", "BUILD", "ADD", "RENAME", "SKIP")


def read_reply(text: str, evidence: Evidence, lexicon: Lexicon, root: str, budget: Budget) -> list[Claim]:
    worth_reading, own = prefilter.for_replies(lexicon), [line for line in bounded_lines(text, budget) if line.own]
    sentences = list(bounded_sentences(own, lexicon, budget, None if offers_options(own) else worth_reading))
    reader = _ReplyReader(evidence, lexicon, root)
    claims: list[Claim] = []
    with budget.attempt(TOO_LONG):  # Searching the evidence also spends it.
        for index, sentence in enumerate(sentences):
            before = sentences[max(0, index - _SENTENCES_BEFORE_A_QUESTION) : index]
            claims += proposals(sentence, before, lexicon, root) if sentence.asks else reader.read(sentence)
    # "I can switch to SQLite if you'd like" is a question too.
    if sentences and sentences[-1].has("OFFERS") and not any(each.asks for each in sentences):
        claims += proposals(sentences[-1], sentences[-_SENTENCES_BEFORE_A_QUESTION:], lexicon, root)
    return [*claims, *options(sentences, lexicon, root)]


class _ReplyReader:
    def __init__(self, evidence: Evidence, lexicon: Lexicon, root: str) -> None:
        self._evidence, self._lexicon, self._root = evidence, lexicon, root

    def read(self, sentence: Sentence) -> Iterator[Claim]:
        if sentence.tokens[0].has("ASSUME"):
            yield claim_from(sentence, "agent", kind="assumption")
            return
        opens_with_a_deed = sentence.tokens[0].text.partition(" ")[0].endswith(("ing", "ed"))
        if not (opens_with_a_deed or sentence.has("I", "WE", "WILL", "TECH")):
            return
        speaking, waits = False, _waits_for_the_human(sentence)
        named = [token for token in sentence.tokens if "TECH" in token.tags]
        for each in clauses_of(sentence, self._lexicon):
            clause = resolved(each, named if len(named) == 1 else ())
            goes_on = speaking and clause.tokens[0].has("AND", "BUT") and not clause.opens("NOT")
            speaking = goes_on or clause.opens("I", "WILL", "WE", "DECISION") or _is_under_way(clause)
            if clause.opens("NOT") and clause.opens("WILL"):
                yield from self._promise(clause)
            elif speaking and not waits and _is_meant(clause):
                yield from self._undertaking(clause)

    def _undertaking(self, clause: Clause) -> Iterator[Claim]:
        effects: list[Effect] = []
        if floor := floor_named(clause):
            if floor.given_up or clause.has("RAISE", "MINIMUM"):
                version = f">{floor.rule.value}" if floor.given_up else floor.rule.value
                effects = [Effect(subject=floor.rule.subject, value=version)]
        elif picks := picks_by_agent(clause, self._lexicon.catalogue):
            yield from (self._choice(clause, pick, len(picks) > 1) for pick in picks if pick.outcome == "chosen")
        else:
            rules = self._targets(clause, loose=True)
            effects = [each for rule in rules for each in _effects(rule, clause, self._lexicon.catalogue)]
        if effects:
            yield claim_from(clause.sentence, "agent", clause, effects=tuple(effects))

    def _choice(self, clause: Clause, pick: Pick, names_others: bool) -> Claim:
        rule = pick.rule
        is_harmless = rule.value == "sqlite" and rule.environment == "test"
        subjects = ["use"] if is_harmless else dict.fromkeys((rule.subject, "use"))
        return claim_from(
            clause.sentence,
            "agent",
            clause,
            rules=(rule,) if pick.settled else (),
            effects=tuple(
                Effect(subject=subject, value=rule.value, environment=rule.environment, component=rule.component)
                for subject in subjects
            ),
            revises=names_others or clause.has("SWITCH", "REPLACE", "REVISES"),
            evidence=self._evidence.for_choice(pick.technology, self._lexicon.catalogue),
        )

    def _promise(self, clause: Clause) -> Iterator[Claim]:
        """It holds until the human next speaks, who may well ask for just that."""
        if rules := tuple(self._targets(clause, loose=False)):
            terms = {"reach": "lineage", "duration": "until_next_prompt"}
            yield claim_from(clause.sentence, "agent", clause, kind="promise", rules=rules, **terms)

    def _targets(self, clause: Clause, *, loose: bool) -> list[Rule]:
        return TargetReader(clause.body, self._lexicon, root=self._root, loose=loose).read().rules


def _waits_for_the_human(sentence: Sentence) -> bool:
    return sentence.has("YOU", "CONSENT") and any(
        token.has("IF", "UNLESS") and holds(sentence.tokens[index + 1 : index + 4], "YOU", "CONSENT")
        for index, token in enumerate(sentence.tokens)
    )


def _is_meant(clause: Clause) -> bool:
    is_only_possible = clause.opens("MAY") and not clause.opens("WILL")
    return not (clause.doubtful or is_only_possible or clause.opens("NOT", "NO", "SUGGEST", "MUST"))


def _is_under_way(clause: Clause) -> bool:
    """ "Switching to MongoDB now." has no subject, and "Switching would be costly" is no announcement."""
    head = clause.head
    if clause.has("TECH") and _says_what_will_be(clause.body):
        return True
    is_an_act = head.has("ACT") and head.text.endswith(("ing", "ed"))
    if not (is_an_act or any(head.tags.get(verb) in ("ing", "ed") for verb in _MOVES)):
        return False
    before = [each for each in clause.sentence.tokens if each.start < head.start]
    comes_first = all(each.has("FILLER") or each.text == "," for each in before)
    is_a_subject = holds(clause.body, "IS", "MUST", "MAY", "FACT", "PREDICATES")
    return comes_first and not is_a_subject and not clause.sentence.line.lead


def _says_what_will_be(body: list[Token]) -> bool:
    """As in "Prisma will be the ORM", "listings will be stored in MySQL", or "the tiles will live in SQLite"."""
    index = next((index for index, token in enumerate(body[:4]) if token.text in ("will", "will be")), None)
    if not index:
        return False
    if body[index].text == "will":
        return at(body, index + 1).has("GOES")
    return holds(body[:index], "TECH", "OURS", "FAMILY") or at(body, index + 1).has("BUILD")


def _effects(rule: Rule, clause: Clause, catalogue: Catalogue) -> Iterator[Effect]:
    """Only what is named exactly. "I'll update the tests" or "I'll add caching" could mean many things."""
    if rule.subject in PATH_SUBJECTS:
        path = rule.value.removeprefix("**/").removesuffix("/**")
        if "/" in rule.value.removeprefix("**/") and rule.value != EVERYWHERE and clause.has("PATH"):
            subjects = sorted({rule.subject, "read" if rule.subject == "read" else "write"})
            yield from (Effect(subject=subject, value=path, path=path) for subject in subjects)
    elif (rule.subject == "change" and not clause.has("RENAME", "DELETE", "RESHAPES")) or _is_a_homonym(rule, clause):
        return
    elif rule.value not in (Act.ADD_DEPENDENCY, Act.DESTROY) or clause.has("TECH", "COMMAND", "DEPENDENCIES"):
        yield Effect(subject=rule.subject, value=rule.value, detail=rule.on if isinstance(rule, ActRule) else "")
        technology = catalogue.named(rule.value) if rule.subject == "use" and not clause.has("TECH") else None
        if technology and technology.families and not technology.common_word:  # "I'll install pymongo."
            yield Effect(subject=technology.families[0], value=technology.id)


def _is_a_homonym(rule: Rule, clause: Clause) -> bool:
    """Code also pushes items onto stacks, and merges lists."""
    if rule.value not in (Act.PUSH, Act.MERGE) or not clause.head.has("ACT"):
        return False
    things = [token for token in clause.body[1:] if not token.has("DET", "IN") or token.has("IT", "BRANCH")]
    return not (at(things, 0).has(*CLOSERS) or holds(things, "WORK", "BRANCH", "PATH", "NAME"))
