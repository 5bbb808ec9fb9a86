"""Whether a clause chooses, leaves or rejects a technology that it names. Most mentions do none of these."""

from itertools import pairwise
from typing import Literal

from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.targets import CLOSERS, goes_elsewhere
from scorekeeper.services.extractor.tokens import END, Token, at, holds, only
from scorekeeper.services.policy.catalogue import Catalogue

Outcome = Literal["chosen", "left", "rejected"]

_PICKING_VERBS = ("USE", "BUILD", "SWITCH", "REPLACE", "DROP")
_OUR_SUBJECTS = ("OURS", "FAMILY", "ENV", "PART", "PATH", "STACK", "AND", "ALWAYS")
_OTHER_VERBS = ("EDIT", "CREATE", "REVIEW", "READ", "ADD", "INSPECT")
_NOT_OURS_NOW = ("OTHERS", "REPORTS", "QUESTION", "IF", "DENIES", "PAST")


class ChoiceWording:
    def __init__(self, clause: Clause, catalogue: Catalogue, *, listed: bool, by_agent: bool) -> None:
        self._clause, self._body, self._catalogue = clause, clause.body, catalogue
        self._listed, self._by_agent = listed, by_agent

    def outcome(self, index: int, cue: Token) -> Outcome | None:
        """`cue` is the word that governs the name at `index` in the clause's body."""
        clause, head = self._clause, self._clause.head
        if cue is END:
            return self._as_subject(index)
        condition = next((n for n, token in enumerate(self._body) if n > index and token.text == "if"), None)
        if clause.opens("NOT", "NO") or (condition and not at(self._body, condition + 1).has("YOU", "CONSENT")):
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
        """As in "this is a Rails app", "frontend in Svelte", "make the cache Redis", "we're doing Y instead"."""
        head, following = self._clause.head, at(self._body, index + 1)
        if head.text == "this is":
            return cue is head and following.has("SHOP")
        if head.has("FAMILY") and index == 2:
            return cue.has("VIA") and following.has(*CLOSERS)
        if head.text == "make" and cue.has("FAMILY"):
            return index == 3 and following.has(*CLOSERS)
        if head.has("LEAVE") and index == 3:
            return self._body[1].has("TECH") and cue.has("FOR") and self._clause.opens("WE")  # "…leaving X for Y."
        is_other = head.is_past or holds(self._body[:index], *_NOT_OURS_NOW)
        return following.text == "instead" and self._clause.opens("WE") and not (is_other or cue.has("RATHER", "FROM"))

    def _is_given_its_job(self, index: int, cue: Token) -> bool:
        """Whatever the verb, "all services talk to Redis for caching" says what the project's cache is."""
        before, rest = self._body[:index], [token for token in self._body[index + 1 :] if not token.has("DET")]
        families = self._catalogue.technologies[self._body[index].tags["TECH"]].families
        named = not set(families).isdisjoint(at(rest, 1).tags.get("FAMILY", "").split())
        is_ours = self._clause.opens("WE") or holds(self._clause.tokens[:2], "OURS")
        is_other = holds(before, *_NOT_OURS_NOW, "INSPECT", "REVIEW")
        is_now = not any(token.is_past or token.text.endswith("ed") for token in before)
        ends_there = at(rest, 0).has("FOR") and at(rest, 2).has(*CLOSERS)
        return named and ends_there and is_ours and is_now and not (is_other or cue.has("RATHER", "FROM"))

    def _points_at_a_choice(self, index: int, cue: Token) -> bool:
        clause, head, before = self._clause, self._clause.head, self._body[:index]
        if cue.has("USE") or (cue.has("FOR") and head.has("REPLACE", "DROP")):
            return True
        if cue.has("IS"):
            has_a_role = clause.has("FAMILY", "ENV", "STACK", "PART", "OBLIGED", "ALWAYS") or clause.sentence.has(
                "RATHER"
            )
            return has_a_role or self._listed or clause.opens("WE")
        if cue.has("ADD", "CREATE"):
            for_its_job = at(self._body, index + 1).has("FOR") and clause.has("FAMILY")
            return for_its_job or (self._by_agent and not goes_elsewhere(self._body[index:]))
        if cue.has("TOWARDS"):
            return clause.has("SWITCH", "REPLACE", "GOES") or (head.has("STORES") and clause.has("EVERY", "FAMILY"))
        works_with_it = self._by_agent and not head.has("REVIEW", "READ", "DELETE", "INSPECT")
        acts = works_with_it or holds(before, *_PICKING_VERBS, "IS")
        on_its_own = cue is head and clause.opens("WE")  # "We're on Postgres."
        return (cue.has("VIA") or cue.text == "as") and (acts or on_its_own)

    def _as_subject(self, index: int) -> Outcome | None:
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
        if (
            self._listed
            or clause.opens("PLEASE")
            or ((clause.opens("WE") or clause.head.text == "its") and at(rest, 0).has("SHOP"))
        ):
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
            has_moved = head.has("SWITCH") and forms == {"ed"} and at(before, 1).has("TOWARDS")  # "Moved to pnpm."
            return "" in forms or has_moved or head.has("DECIDED") or (clause.opens("WE") and still_holds)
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
        is_another_order = head.has(*_OTHER_VERBS) and not head.has("FAMILY", "OURS")
        is_passive = any(before[index].has("IS") and at(before, index + 1).has(*_PICKING_VERBS) for index in verbs)
        ours = (
            holds([*self._clause.opening, *before[: verbs[-1]]], *_OUR_SUBJECTS)
            or head.has("FOR", "IN")
            or before[verbs[-1]].has("GOES")
        )
        return not is_another_order and (is_passive or ours)
