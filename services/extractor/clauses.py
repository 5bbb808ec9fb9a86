"""A sentence to clauses. A clause's force lies in the words that open it, so "I don't know" bans nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.splitting import opening_of, pieces_of
from scorekeeper.services.extractor.tokens import END, Token, at, holds, values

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

    def __post_init__(self) -> None:
        self._tags = frozenset().union(*[token.tags for token in self.tokens])

    @property
    def head(self) -> Token:
        return self.body[0] if self.body else END

    @property
    def opening(self) -> list[Token]:
        return self.tokens[: len(self.tokens) - len(self.body)]

    def opens(self, *tags: str) -> bool:
        return not self.marks.isdisjoint(tags)

    def has(self, *tags: str) -> bool:
        return not self._tags.isdisjoint(tags)

    def values(self, tag: str) -> list[str]:
        return values(self.tokens, tag)


def clauses_of(sentence: Sentence, lexicon: Lexicon, lead: Sequence[Token] = ()) -> list[Clause]:
    """`lead` is put before the first clause, as "Never:" is before each item of its list."""
    clauses: list[Clause] = []
    doubt = request = False
    pieces = pieces_of(sentence.tokens, lexicon)
    for index, piece in enumerate(pieces):
        marks, body = opening_of([*lead, *piece] if index == 0 else piece, lexicon)
        before = pieces[index - 1] if index else []
        request = request or "PLEASE" in marks
        doubt = (doubt and not piece[0].has("BUT")) or not marks.isdisjoint(("HEDGE", "IF", "QUESTION"))
        # "We might outgrow it and want Django": the second verb is as unsure as the first.
        doubt = doubt or (piece[0].has("AND") and marks <= {"FILLER"} and holds(before, "HEDGE"))
        asked = sentence.asks and not request and _is_the_question(piece, marks, pieces[index + 1 :], sentence)
        hedged = sentence.has("HEDGE") and marks.isdisjoint(_FIRM) and holds(piece, "HEDGE")
        front = before if at(before, 0).has("FOR", "IN", "ENV") and not holds(before, "TECH") else ()
        clauses.append(Clause(piece, marks, body, sentence, doubt or asked or hedged, front))
        doubt = doubt or _leads_into_others_words(piece, sentence)
    return clauses


def _is_the_question(
    piece: list[Token], marks: frozenset[str], later: Sequence[list[Token]], sentence: Sentence
) -> bool:
    """The question mark may belong to something else: "use Redis, can you set it up?", or "use Redis ok?"."""
    ends_in_ok = sentence.tokens[-1].has("WEAK") and "QUESTION" not in marks and not piece[0].has("IS")
    asks_later = any(each[0].has("PLEASE", "QUESTION") or (len(each) == 1 and each[0].has("WEAK")) for each in later)
    return not (ends_in_ok or asks_later or (later and not marks.isdisjoint(_FIRM)))


def _leads_into_others_words(piece: list[Token], sentence: Sentence) -> bool:
    """As "the ticket says" does, or "the label:"."""
    if not sentence.has("REPORTS", "QUOTES"):
        return False
    reports = holds(piece[1:], "REPORTS") and not holds(piece, "I", "NOT", "NO", "RULE", "UNLESS")
    return reports or (holds(piece, "QUOTES") and sentence.line.text[piece[-1].end :].lstrip().startswith(":"))
