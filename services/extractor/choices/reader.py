"""Which technologies a clause picks, leaves or rejects."""

from itertools import combinations
from typing import NamedTuple, cast

from scorekeeper.events.effects import Environment
from scorekeeper.events.rules import Choice, PackageRule, Rule
from scorekeeper.services.extractor.choices.components import component_among, component_named
from scorekeeper.services.extractor.choices.wording import ChoiceWording, Outcome
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.targets import CLOSERS
from scorekeeper.services.extractor.tokens import END, Token, at, holds, values
from scorekeeper.services.policy.catalogue import Catalogue, Technology
from scorekeeper.services.policy.kinds.choices import are_rivals
from scorekeeper.services.policy.relations import same_place

_ENDS_A_NAME = (
    *CLOSERS,
    *"FOR IN VIA FAMILY VERSION IS RATHER FROM ENV TECH IF FILLER ALL PART OURS TESTS WILL_DO SHOP".split(),
)
# In these a project has one member, so to pick one in passing is to decide. In others it may be for one job.
_STRUCTURAL = tuple(
    "persistence. caching. web.framework frontend. orm messaging. js.package_manager python.package_manager "
    "test. jobs. search. bundler containers.".split()
)


class Pick(NamedTuple):
    outcome: Outcome
    technology: Technology
    rule: Rule
    settled: bool
    """It is a decision about the project, and not just the tool for one step."""
    partial: bool


class ChoiceReader:
    """`listed`: the clause is an item under a heading such as "Tech stack"."""

    def __init__(
        self, clause: Clause, catalogue: Catalogue, component: str, *, listed: bool = False, by_agent: bool = False
    ) -> None:
        self._clause, self._body, self._catalogue, self._component = clause, clause.body, catalogue, component
        self._listed, self._by_agent = listed, by_agent
        self._wording = ChoiceWording(clause, catalogue, listed=listed, by_agent=by_agent)

    def picks(self) -> list[Pick]:
        found: list[tuple[int, Outcome]] = []
        for index in (index for index, token in enumerate(self._body) if "TECH" in token.tags):
            cue = self._cue(index)
            if cue.has("OR") and found and found[-1][1] == "chosen":
                return []  # "Postgres or MySQL" leaves it open.
            joined = found and (cue.has("AND", "TECH") or (cue.has("VIA") and found[-1] == (index - 2, "chosen")))
            is_less_liked = (
                cue.text == "to" and found and found[-1] == (index - 2, "chosen") and not self._clause.has("SWITCH")
            )
            outcome = (
                "left" if is_less_liked else self._wording.outcome(index, cue) or (found[-1][1] if joined else None)
            )
            if outcome and self._is_the_thing_itself(index, cue):
                found.append((index, outcome))
        alone = sum(outcome == "chosen" for _, outcome in found) == 1
        ends = [*(index for index, _ in found[1:]), len(self._body)]
        whole = [*self._clause.front, *self._clause.tokens]
        picked = (
            self._pick(outcome, self._body[index], whole if alone else self._body[index + 1 : end])
            for (index, outcome), end in zip(found, ends, strict=False)
        )
        picks = [pick for pick in picked if pick]
        return [] if self._by_agent and self._lists_rivals(picks) else picks

    def _lists_rivals(self, picks: list[Pick]) -> bool:
        """As in "Add React and Vue as options"."""
        chosen = [pick.rule for pick in picks if pick.outcome == "chosen"]
        return any(self._are_rivals(*pair) for pair in combinations(chosen, 2))

    def _are_rivals(self, a: Rule, b: Rule) -> bool:
        return same_place(a, b) and are_rivals(b, a, self._catalogue)

    def _cue(self, index: int) -> Token:
        """The word that governs a name, past any articles and adjectives."""
        before = reversed(self._body[:index])
        return next((token for token in before if not token.has("DET", "VERSION") or token.has("RATHER", "TECH")), END)

    def _is_the_thing_itself(self, index: int, cue: Token) -> bool:
        """Not "express shipping", and not "the MySQL dump"."""
        token, following = self._body[index], at(self._body, index + 1)
        technology, sentence = self._catalogue.technologies[token.tags["TECH"]], self._clause.sentence
        ends_there = following.has(*_ENDS_A_NAME) or (cue.has("USE") and not technology.common_word)
        if following.has("ABOUT_IT") or not ends_there:
            return False
        is_a_manager = (
            "js.package_manager" in technology.families and following.has(*CLOSERS) and not self._clause.opens("YOU")
        )
        if not technology.common_word or token.has("NAME") or following.has("ALWAYS", "SHOP") or is_a_manager:
            return True
        others = values([each for each in sentence.tokens if each.text != token.text], "TECH")
        kin = [self._catalogue.technologies[each].families for each in others]
        named = [each.split() for each in sentence.values("FAMILY")]
        if any(set(technology.families).intersection(each) for each in (*kin, *named)):
            return True
        capitalised = sentence.line.text[token.start].isupper() and cue is not END and not cue.has("ADD", "CREATE")
        stands_last = following.has(*CLOSERS) or at(self._body, index + 2).has("ALL")
        direct = stands_last and not at(self._body, index - 1).has("DET")
        governed = cue.has("USE") or (cue.has("VIA") and (self._clause.head.has("SWITCH") or self._clause.has("OURS")))
        return (capitalised and (direct or following.has("OURS"))) or (direct and governed)

    def _pick(self, outcome: Outcome, token: Token, around: list[Token]) -> Pick | None:
        clause, technology = self._clause, self._catalogue.technologies[token.tags["TECH"]]
        if not technology.families:
            return Pick(outcome, technology, PackageRule(value=technology.id), False, False)
        said = [family for each in around if each is not token for family in each.tags.get("FAMILY", "").split()]
        family = next((each for each in said if each in technology.families), technology.families[0])
        general = self._listed or clause.opens("WE") or holds(clause.tokens, "ALWAYS", "STACK", "EVERY", "STICKS")
        if family not in said and (family == "scripts.language" or (family == "js.dialect" and not general)):
            return None
        places = values([each for each in around if not (each is clause.head and clause.opens("WE"))], "ENV")
        place = "production" if places == ["staging", "production"] else next(iter(places), "")
        environment = cast(Environment, "" if family.startswith("test.") else place)
        component = component_among(around) or self._component
        rule = Choice(subject=family, value=technology.id, environment=environment, component=component)
        builds_one_thing = clause.head.has("BUILD") and not clause.has("OURS", "ALL")
        for_one_thing = _names_a_purpose(around) or builds_one_thing or clause.has("ITS_OWN")
        partial = for_one_thing and not (family in said or general or environment or component)
        moves = clause.has("RATHER", "SWITCH", "REPLACE", "REVISES")
        named = (self._catalogue.technologies[each] for each in clause.sentence.values("TECH"))
        moves = moves or any(family in each.families and each is not technology for each in named)
        settled = family in said or general or moves or family.startswith(_STRUCTURAL)
        is_for_one_script = self._by_agent and family == "scripts.language"
        return Pick(outcome, technology, rule, settled and not is_for_one_script, partial)


def _names_a_purpose(tokens: list[Token]) -> bool:
    """As "for the queue" does, and "for everything" does not."""
    after = (tokens[index + 1 : index + 3] for index, token in enumerate(tokens) if token.text == "for")
    purposes = (at(words, 1) if at(words, 0).has("DET") else at(words, 0) for words in after)
    return any(not each.has("ALL", "OURS", "END", "TECH") for each in purposes)


def picks_by_agent(clause: Clause, catalogue: Catalogue) -> list[Pick]:
    if not clause.has("TECH"):
        return []
    return ChoiceReader(clause, catalogue, component_named(clause), by_agent=True).picks()
