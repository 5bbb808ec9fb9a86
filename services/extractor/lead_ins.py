"""The order that a heading or a lead-in gives to each item below it."""

from dataclasses import replace

from scorekeeper.services.extractor.clauses import Clause, clauses_of
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import LEAD_CHARACTERS, Line
from scorekeeper.services.extractor.sentences import sentences_of
from scorekeeper.services.extractor.tokens import THINGS, Token, at, first, holds, implied, only, plain_form

_LEFT_OPEN = tuple("IS DET FILES FOLDER IT IN AND TAIL LISTED UNLESS CONSENT HUMAN ALWAYS".split())
_LONGEST_HEADING = 10


class Leads:
    """Each lead is read once, however many items it has."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._clauses: dict[str, list[Clause]] = {}

    def clauses(self, lead: str) -> list[Clause]:
        if lead not in self._clauses:
            sentences = sentences_of(Line(lead[-LEAD_CHARACTERS:].rstrip(":"), lead, True), self._lexicon)
            self._clauses[lead] = [each for sentence in sentences for each in clauses_of(sentence, self._lexicon)]
        return self._clauses[lead]

    def tokens(self, lead: str) -> list[Token]:
        return [token for clause in self.clauses(lead) for token in clause.tokens] if lead else []

    def governed(self, item: Clause) -> Clause:
        """The first clause of an item, read as the end of its lead-in: "Never:", "Off limits", "You may only edit:"."""
        line = item.sentence.line
        if not line.lead or item.tokens[0].has("NOT", "NO", "ALWAYS", "ONLY", "YOU") or item.doubtful:
            return item
        if only(item.tokens, "ASKS_ME", "ASK", "TAIL") and at(lead := self.tokens(line.lead), 0).has("BEFORE"):
            guarded = [token for each in lead if each.has("ACT", "COMMAND") for token in (implied("AND"), each)]
            return replace(item, marks=frozenset({"ASK"}), body=guarded, inferred=True)  # "Before X: 1. Ask me."
        orders = (
            order
            for lead in (line.lead, *line.context[:1])
            for order in map(self._unfinished, self.clauses(lead)[::-1])
        )
        if (order := next(filter(None, orders), None)) is None:
            return item
        marks, verbs = order
        names_a_thing = holds(item.body[:2], *THINGS) and not item.head.has(*self._lexicon.verbs)
        if not names_a_thing and marks == {"BANNED"} and item.head.orders(*self._lexicon.verbs):
            return item  # It says what to do instead.
        # Whatever follows a path or a name in code describes it.
        body = item.body[:1] if names_a_thing and len(item.body) > 1 and item.body[1].has("IS") else item.body
        verbs = verbs or [implied("EDIT")] * holds(item.body[:2], "PATH", "AREA")
        marks = frozenset({"NOT"}) if marks == {"BANNED"} else marks
        return replace(item, marks=marks, body=[*(verbs if names_a_thing else ()), *body], inferred=True)

    def _unfinished(self, clause: Clause) -> tuple[frozenset[str], list[Token]] | None:
        """Its force and its verbs, if its object is left to the list."""
        body = clause.body[(first(clause.body, "MUST_NOT") or -1) + 1 :]  # "These must not be edited:"
        verbs = [plain_form(each) for each in body if each.has(*self._lexicon.verbs, "OR") and not each.has("FILES")]
        if len(body) < len(clause.body) and not clause.has(*THINGS) and only(body, *self._lexicon.verbs, *_LEFT_OPEN):
            return frozenset({"NOT"}), verbs
        if clause.has("YOURS") and only(clause.tokens, "YOURS", *_LEFT_OPEN):
            return frozenset({"ONLY"}), [implied("EDIT")]
        if clause.opens("NOT", "ASK", "ONLY", "MAY"):
            is_open = only(clause.body, *self._lexicon.verbs, *_LEFT_OPEN) and not clause.doubtful
            return (clause.marks - {"FILLER"}, verbs) if is_open else None
        if clause.tokens[-1].text == "avoid" and only(clause.tokens[:-1], "IN", *_LEFT_OPEN, "QUESTION"):
            return frozenset({"BANNED"}), []  # "Things to avoid."
        is_short = len(clause.tokens) <= _LONGEST_HEADING and not clause.has("ALLOWED", "READ_ONLY", *THINGS)
        return (frozenset({"BANNED"}), []) if is_short and clause.has("BANNED") else None
