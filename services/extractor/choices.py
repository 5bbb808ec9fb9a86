"""Which technologies a clause picks, leaves or rejects."""

from itertools import combinations, pairwise
from typing import Literal, NamedTuple, cast

from scorekeeper.events.rules import Environment, Rule
from scorekeeper.services.catalogue import Catalogue, Technology
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.components import component_among, component_named
from scorekeeper.services.extractor.targets import CLOSERS, goes_elsewhere
from scorekeeper.services.extractor.tokens import END, Token, at, holds, only, values

Stand = Literal["chosen", "left", "rejected"]

_ENDS_A_NAME = (
    *CLOSERS,
    *"FOR IN VIA FAMILY VERSION IS RATHER FROM ENV TECH IF FILLER ALL PART OURS TESTS WILL_DO".split(),
)
_PICKING_VERBS = ("USE", "BUILD", "SWITCH", "REPLACE", "DROP")
_OUR_SUBJECTS = ("OURS", "FAMILY", "ENV", "PART", "PATH", "STACK", "AND", "ALWAYS")
# In these a project has one member, so to pick one in passing is to decide. In others it may be for one job.
_STRUCTURAL = tuple(
    "persistence. caching. web.framework frontend. orm messaging. js.package_manager python.package_manager "
    "test. jobs. search. bundler".split()
)


class Pick(NamedTuple):
    stand: Stand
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

    def picks(self) -> list[Pick]:
        if not holds(self._body, "TECH"):
            return []
        found: list[tuple[int, Stand]] = []
        for index in (index for index, token in enumerate(self._body) if "TECH" in token.tags):
            cue = self._cue(index)
            if cue.has("OR") and found and found[-1][1] == "chosen":
                return []  # "Postgres or MySQL" leaves it open.
            joined = found and (cue.has("AND", "TECH") or (cue.has("VIA") and found[-1] == (index - 2, "chosen")))
            stand = self._stand(index, cue) or (found[-1][1] if joined else None)
            if stand and self._is_the_thing_itself(index, cue):
                found.append((index, stand))
        alone = sum(stand == "chosen" for _, stand in found) == 1
        ends = [*(index for index, _ in found[1:]), len(self._body)]
        whole = [*self._clause.front, *self._clause.tokens]
        picked = (
            self._pick(stand, self._body[index], whole if alone else self._body[index + 1 : end])
            for (index, stand), end in zip(found, ends, strict=False)
        )
        picks = [pick for pick in picked if pick]
        chosen = [pick.rule for pick in picks if pick.stand == "chosen"]
        is_a_list = any(self._are_rivals(*pair) for pair in combinations(chosen, 2))  # "Add React and Vue as options."
        return [] if is_a_list and self._by_agent else picks

    def _are_rivals(self, a: Rule, b: Rule) -> bool:
        same_job = a.mode == "choose" and a.model_copy(update={"value": b.value}) == b
        return same_job and self._catalogue.rivals(a.value, b.value, a.subject)

    def _cue(self, index: int) -> Token:
        """The word that governs a name, past any articles and adjectives."""
        before = reversed(self._body[:index])
        return next((token for token in before if not token.has("DET", "VERSION") or token.has("RATHER", "TECH")), END)

    def _stand(self, index: int, cue: Token) -> Stand | None:
        clause, head = self._clause, self._clause.head
        if cue is END:
            return self._as_subject(index)
        if clause.opens("NOT", "NO"):
            return None
        if not self._by_agent and self._needs_no_verb(index, cue):
            return "chosen"
        if not self._decides(index):
            return "chosen" if self._is_given_its_job(index, cue) else None
        if cue.has("RATHER"):
            return "left" if cue.has("INSTEAD") else "rejected"
        if any(a.has("INSTEAD") and b.text.endswith("ing") for a, b in pairwise(self._body[max(index - 4, 0) : index])):
            return "left"  # "…rather than moving to MongoDB."
        moves_on = head.has("REPLACE", "DROP") or (head.has("SWITCH") and holds(self._body[index:], "VIA"))
        if (cue.has("FROM") and clause.has("SWITCH", "REPLACE")) or (cue is head and moves_on):
            return "left"
        return "chosen" if self._points_at_a_choice(index, cue) else None

    def _needs_no_verb(self, index: int, cue: Token) -> bool:
        """As in "this is a Rails app", "frontend in Svelte", or "we're doing Postgres instead"."""
        head, following = self._clause.head, at(self._body, index + 1)
        if head.text == "this is":
            return cue is head and following.has("SHOP")
        if head.has("FAMILY") and index == 2:
            return cue.has("VIA") and following.has(*CLOSERS)
        is_other = holds(self._body[:index], "OTHERS", "REPORTS", "QUESTION", "IF", "DENIES", "PAST")
        return following.text == "instead" and not is_other and not cue.has("RATHER", "FROM")

    def _is_given_its_job(self, index: int, cue: Token) -> bool:
        """Whatever the verb, "all services talk to Redis for caching" says what the project's cache is."""
        before, rest = self._body[:index], [token for token in self._body[index + 1 :] if not token.has("DET")]
        families = self._catalogue.technologies[self._body[index].tags["TECH"]].families
        named = not set(families).isdisjoint(at(rest, 1).tags.get("FAMILY", "").split())
        is_ours = self._clause.opens("WE") or holds(self._clause.tokens[:2], "OURS")
        is_other = holds(before, "OTHERS", "REPORTS", "QUESTION", "IF", "DENIES", "PAST", "INSPECT", "REVIEW")
        is_now = not any(token.is_past or token.text.endswith("ed") for token in before)
        ends_there = at(rest, 0).has("FOR") and at(rest, 2).has(*CLOSERS)
        return named and ends_there and is_ours and is_now and not (is_other or cue.has("RATHER", "FROM"))

    def _points_at_a_choice(self, index: int, cue: Token) -> bool:
        clause, head, before = self._clause, self._clause.head, self._body[:index]
        if cue.has("USE") or (cue.has("FOR") and head.has("REPLACE", "DROP")):
            return True
        if cue.has("IS"):
            has_a_role = clause.has("FAMILY", "ENV", "STACK", "PART") or clause.sentence.has("RATHER")
            return has_a_role or self._listed or clause.opens("WE")
        if cue.has("ADD", "CREATE"):
            for_its_job = at(self._body, index + 1).has("FOR") and clause.has("FAMILY")
            return for_its_job or (self._by_agent and not goes_elsewhere(self._body[index:]))
        if cue.has("TOWARDS"):
            return clause.has("SWITCH", "REPLACE", "GOES") or (head.has("STORES") and clause.has("EVERY", "FAMILY"))
        acts = holds(before, *_PICKING_VERBS, "IS") or (
            self._by_agent and not head.has("REVIEW", "READ", "DELETE", "INSPECT")
        )
        on_its_own = cue is head and clause.opens("WE")  # "We're on Postgres."
        return (cue.has("VIA") or cue.text == "as") and (acts or on_its_own)

    def _as_subject(self, index: int) -> Stand | None:
        """The name comes first: "Postgres in production", "Redis is the cache", or just "postgres"."""
        clause = self._clause
        rest = [
            token for token in self._body[index + 1 :] if not token.has("VERSION", "DET") or token.has("ENV", "ALL")
        ]
        while at(rest, 0).has("AND") and at(rest, 1).has("TECH"):
            rest = rest[2:]
        if clause.opens("NOT", "NO"):
            return "rejected" if not rest and clause.sentence.has("IS", "USE") else None
        if (clause.opens("I") and not clause.opens("PLEASE")) or clause.has("OTHERS"):
            return None
        if self._listed or clause.opens("PLEASE") or (clause.opens("WE") and at(rest, 0).has("SHOP")):
            return "chosen"
        if clause.opens("DECISION") or (len(rest) == 1 and rest[0].has("WILL_DO")):
            return "chosen"
        if only(rest, "TAIL", "ALWAYS", "TASK", "ONLY") or at(rest, 0).has("RATHER"):
            line, whole = clause.sentence.line, clause.sentence.tokens
            gives_a_reason = clause.tokens[0] is whole[0] and holds(whole[2:3], "BECAUSE")  # "Django, because…"
            stands_alone = (len(whole) < 8 or gives_a_reason) and not (line.lead or line.introduces)
            return "chosen" if stands_alone or clause.sentence.has("RATHER", "REVISES") else None
        has_a_role = at(rest, 0).has("IS", "FOR", "IN", "BUILD") and holds(rest[1:3], "FAMILY", "ENV", "ALL", "PART")
        # "Redis in production is down" and "Postgres is the database bottleneck" go on to say something else.
        goes_on = holds(rest[1:], "IS") or (not at(rest, 0).has("FOR") and not rest[-1].tags)
        return "chosen" if has_a_role and not goes_on else None

    def _decides(self, index: int) -> bool:
        """Whether the clause orders or states what this project does, and is not about the past or someone else."""
        clause, head, before = self._clause, self._clause.head, self._body[:index]
        leading = [*clause.front, *before]
        if holds(leading, "OTHERS", "REPORTS"):
            return False
        if holds(leading, "QUESTION", "IF", "DENIES") and not before[-1].has("RATHER", "DET"):
            return False
        is_wished = (head.has("VIA") and clause.opens("WE", "PLEASE")) or (head.has("DET") and clause.opens("PLEASE"))
        if self._by_agent or is_wished:
            return True
        if clause.opens("I") and not clause.opens("PLEASE"):
            return head.has("DECIDED", "SWITCH")
        forms = {head.tags[verb] for verb in _PICKING_VERBS if verb in head.tags}
        is_a_noun = head.has("FAMILY", "TESTS") and at(before, 1).has("IS", "MUST", "MAY", "FAMILY", "USE")
        if forms and not is_a_noun:
            still_holds = "ed" not in forms or head.has("SWITCH", "REPLACE", "DROP")
            return "" in forms or head.has("DECIDED") or (clause.opens("WE") and still_holds)
        return self._is_about_us(before)

    def _is_about_us(self, before: list[Token]) -> bool:
        head = self._clause.head
        verbs = [
            index
            for index, token in enumerate(before)
            if index and (token.has("IS") or any(token.tags.get(each) in ("", "s") for each in _PICKING_VERBS))
        ]
        if not verbs or any(a.has("MAY") and b.has("IS") for a, b in pairwise(before)):  # "It can be run with…"
            return head.has("IS")
        is_another_order = head.has("EDIT", "CREATE", "REVIEW", "READ", "ADD", "INSPECT") and not head.has(
            "FAMILY", "OURS"
        )
        is_passive = any(before[index].has("IS") and at(before, index + 1).has(*_PICKING_VERBS) for index in verbs)
        ours = (
            holds([*self._clause.opening, *before[: verbs[-1]]], *_OUR_SUBJECTS)
            or head.has("FOR", "IN")
            or before[verbs[-1]].has("GOES")
        )
        return not is_another_order and (is_passive or ours)

    def _is_the_thing_itself(self, index: int, cue: Token) -> bool:
        """Not "express shipping", and not "the MySQL dump"."""
        token, following = self._body[index], at(self._body, index + 1)
        technology, sentence = self._catalogue.technologies[token.tags["TECH"]], self._clause.sentence
        if following.has("ABOUT_IT") or not (
            following.has(*_ENDS_A_NAME) or (cue.has("USE") and not technology.common_word)
        ):
            return False
        if not technology.common_word or token.has("NAME"):
            return True
        others = values([each for each in sentence.tokens if each.text != token.text], "TECH")
        kin = [self._catalogue.technologies[each].families for each in others]
        named = [each.split() for each in values(sentence.tokens, "FAMILY")]
        if any(set(technology.families).intersection(each) for each in (*kin, *named)):
            return True
        capitalised = sentence.line.text[token.start].isupper() and cue is not END and not cue.has("ADD", "CREATE")
        direct = not at(self._body, index - 1).has("DET") and (
            following.has(*CLOSERS) or at(self._body, index + 2).has("ALL")
        )
        governed = cue.has("USE") or (cue.has("VIA") and (self._clause.head.has("SWITCH") or self._clause.has("OURS")))
        return (capitalised and (direct or following.has("OURS"))) or (direct and governed)

    def _pick(self, stand: Stand, token: Token, around: list[Token]) -> Pick | None:
        clause, technology = self._clause, self._catalogue.technologies[token.tags["TECH"]]
        if not technology.families:
            return Pick(stand, technology, Rule(mode="forbid", subject="use", value=technology.id), False, False)
        said = [family for each in around if each is not token for family in each.tags.get("FAMILY", "").split()]
        family = next((each for each in said if each in technology.families), technology.families[0])
        general = self._listed or clause.opens("WE") or holds(clause.tokens, "ALWAYS", "STACK", "EVERY", "STICKS")
        if family not in said and (family == "scripts.language" or (family == "js.dialect" and not general)):
            return None
        places = (
            each.tags["ENV"]
            for each in around
            if "ENV" in each.tags and not (each is clause.head and clause.opens("WE"))
        )
        environment = cast(Environment, "" if family.startswith("test.") else next(places, ""))
        component = component_among(around) or self._component
        rule = Rule(mode="choose", subject=family, value=technology.id, environment=environment, component=component)
        builds_one_thing = clause.head.has("BUILD") and not clause.has("OURS", "ALL")
        for_one_thing = _names_a_purpose(around) or builds_one_thing or clause.has("ITS_OWN")
        partial = for_one_thing and not (family in said or general or environment or component)
        settled = (
            family in said or general or family.startswith(_STRUCTURAL) or clause.has("RATHER", "SWITCH", "REPLACE")
        )
        return Pick(stand, technology, rule, settled, partial)


def _names_a_purpose(tokens: list[Token]) -> bool:
    """As "for the queue" does, and "for everything" does not."""
    after = (tokens[index + 1 : index + 3] for index, token in enumerate(tokens) if token.text == "for")
    purposes = (at(words, 1) if at(words, 0).has("DET") else at(words, 0) for words in after)
    return any(not each.has("ALL", "OURS", "END", "TECH") for each in purposes)


def picks_by_agent(clause: Clause, catalogue: Catalogue) -> list[Pick]:
    if not holds(clause.body, "TECH"):
        return []
    return ChoiceReader(clause, catalogue, component_named(clause), by_agent=True).picks()
