"""A sentence to clauses. A clause's force lies in the words that open it, so "I don't know" bans nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.splitting import opening_of, pieces_of
from scorekeeper.services.extractor.tokens import END, Token, at, first, holds, tags_of, values

_FIRM = ("NOT", "ASK", "ONLY")


@dataclass
class Clause:
    tokens: list[Token]
    marks: frozenset[str]
    """The parts played by its opening words."""
    body: list[Token]
    """What follows them."""
    sentence: Sentence
    doubtful: bool
    """It is asked, supposed or reported, and so decides nothing."""
    front: Sequence[Token] = ()
    """A phrase that stood before it, such as "for the tests"."""
    inferred: bool = False
    """Its marks or its body were worked out, and are not just its own words."""

    def __post_init__(self) -> None:
        self._tags = tags_of((*self.tokens, *self.body))
        self.head = self.body[0] if self.body else END

    @property
    def opening(self) -> list[Token]:
        body = set(map(id, self.body))
        return list(takewhile(lambda token: id(token) not in body, self.tokens))

    @property
    def after(self) -> list[Token]:
        """The rest of its sentence."""
        return [token for token in self.sentence.tokens if token.start >= self.tokens[-1].end]

    @property
    def is_imperative(self) -> bool:
        """Told by its shape, for verbs that we may not know: no subject, a bare word, and then an object."""
        head, is_about_others = self.head, self.opens("I", "NOT", "NO", "ASK") and not self.opens("PLEASE")
        is_a_verb = head.text.isalpha() and not head.text.endswith(("s", "ed", "ing"))
        if not is_a_verb or is_about_others or self.doubtful:
            return False
        is_a_small_word = head.has("DET", "IT", "IS", "IN", "VIA", "FOR", "AND", "PAST", "DENIES", "BEFORE", "UNLESS")
        return not is_a_small_word and holds(self.body[1:3], "IT", "DET") and not holds(self.body[1:3], "IS", "PAST")

    def opens(self, *tags: str) -> bool:
        return not self.marks.isdisjoint(tags)

    def has(self, *tags: str) -> bool:
        return not self._tags.isdisjoint(tags)

    def values(self, tag: str) -> list[str]:
        return values(self.tokens, tag) if tag in self._tags else []


def clauses_of(sentence: Sentence, lexicon: Lexicon) -> list[Clause]:
    clauses: list[Clause] = []
    supposed = unsure = request = False
    pieces = pieces_of([token for token in sentence.tokens if "ADVERB" not in token.tags], lexicon)
    for index, piece in enumerate(pieces):
        marks, body = opening_of(piece, lexicon)
        if "NOT" in marks and at(body, 0).text in ("be", "go") and at(body, 1).text.endswith("ing"):
            body = body[1:]  # "Don't go pushing it."
        before, turns = pieces[index - 1] if index else [], piece[0].has("BUT") and piece[0].text != "then"
        is_firm = not marks.isdisjoint(_FIRM) or (sentence.has("READ_ONLY") and holds(piece, "READ_ONLY"))
        request = request or "PLEASE" in marks
        # What is supposed or reported covers the rest of the sentence. A hedge or a question ends at a firm order.
        supposed = (supposed and not turns) or "IF" in marks
        unsure = (unsure and not (turns or is_firm)) or not marks.isdisjoint(("HEDGE", "QUESTION"))
        # "We might outgrow it and want Django": the second verb is as unsure as the first.
        unsure = unsure or (piece[0].has("AND") and marks <= {"FILLER"} and holds(before, "HEDGE"))
        later = pieces[index + 1 :]
        asked = (
            sentence.asks and not (request or (is_firm and later)) and _is_the_question(piece, marks, later, sentence)
        )
        hedged = sentence.has("HEDGE") and not is_firm and holds(piece, "HEDGE")
        front = before if at(before, 0).has("FOR", "IN", "ENV") and not holds(before, "TECH") else ()
        clauses.append(Clause(piece, marks, body, sentence, supposed or unsure or asked or hedged, front))
        supposed = supposed or _leads_into_others_words(piece, sentence)
    return clauses


def _is_the_question(
    piece: list[Token], marks: frozenset[str], later: Sequence[list[Token]], sentence: Sentence
) -> bool:
    """The question mark may belong to something else: "use Redis, can you set it up?", or "use Redis ok?"."""
    ends_in_ok = sentence.tokens[-1].has("WEAK") and "QUESTION" not in marks and not piece[0].has("IS")
    asks_later = any(each[0].has("PLEASE", "QUESTION") or (len(each) == 1 and each[0].has("WEAK")) for each in later)
    return not (ends_in_ok or asks_later)


def _leads_into_others_words(piece: list[Token], sentence: Sentence) -> bool:
    """As "the ticket says" does, or "the label:"."""
    if not sentence.has("REPORTS", "QUOTES"):
        return False
    speaker = piece[: first(piece, "REPORTS") or 0]
    reports = bool(speaker) and not (holds(speaker, "I", "NOT", "NO", "UNLESS") or holds(piece, "RULE"))
    return reports or (holds(piece, "QUOTES") and sentence.line.text[piece[-1].end :].lstrip().startswith(":"))
