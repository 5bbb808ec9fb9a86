"""Tokens to clauses. A clause's force lies in the words that open it, so "I don't know" bans nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from scorekeeper.services.extractor.lexicon import END, Lexicon, Token, at, first, holds
from scorekeeper.services.extractor.passages import Line

OBJECTS = ("PATH", "TECH", "COMMAND", "CONSTRUCT", "NAME", "AREA", "DEPENDENCIES", "BRANCH")

# A stop inside quotes, a name or an abbreviation ends nothing, but one just before a closing quote does.
_SENTENCE = re.compile(
    r"""((?:[^.!?`"“]++|`[^`\n]{1,200}`|["“][^"”\n]{1,600}(?<![.!?])["”]|(?!["“][^"”\n]{1,600}["”])[`"“]"""
    r"""|[.!?](?=[^\s.!?])|\.(?=\./)|(?<=e\.g|i\.e|etc| vs)\.|(?<=add )\.)*+(?:["“][^"”\n]{1,600}["”])?)([.!?]*)"""
)
_BREAKS = frozenset(",;:()—–-")
_STARTS_A_CLAUSE = ("NOT", "NO", "YOU", "WE", "I", "MAY", "ONLY", "ASK", "PLEASE", "NOTHING_ELSE", "ALWAYS", "PROPOSE")
_MAY_START_AFRESH = ("BUT", "AND", "NOT", "ASK", "WILL", "I", "WE")
_DESCRIBES = frozenset("they that which who it we i you users people if when why where sure so".split())
_MAX_TOKENS_IN_A_SENTENCE = 200


@dataclass
class Clause:
    tokens: list[Token]
    marks: frozenset[str]
    """The parts played by its opening words."""
    body: list[Token]
    """What follows them."""
    sentence: "Sentence"
    doubtful: bool
    """It is asked, supposed or reported, and so decides nothing."""
    front: Sequence[Token] = ()
    """A phrase that stood before it, such as "for the tests"."""

    def __post_init__(self) -> None:
        self._tags = frozenset().union(*[token.tags for token in self.tokens])

    @property
    def head(self) -> Token:
        return self.body[0] if self.body else END

    def opens(self, *tags: str) -> bool:
        return not self.marks.isdisjoint(tags)

    def has(self, *tags: str) -> bool:
        return not self._tags.isdisjoint(tags)

    def complement(self) -> "Clause":
        """What is to be done, in "have a helper push it" or "the handler needs to change it"."""
        lead = self.body[:5]
        before = first(lead[1:], "YOU", "IT") if self.head.has("DELEGATES") else first(lead, "MUST")
        if before is None:
            return self
        body = self.body[before + 1 + self.head.has("DELEGATES") :]
        return replace(self, body=body[at(body, 0).text == "to" :])

    def completed(self, before: "Clause") -> "Clause":
        """With the verb that is left out of "fix the code, not the tests"."""
        things = [token for token in self.body if not token.has("DET", "FOLDER") or token.has("AREA")]
        elided = self.tokens[0].text == "not" and len(things) == 1 and things[0].has("AREA", "PATH")
        is_an_order = before.head.tags.get("EDIT") == "" and not before.opens("NOT", "I")
        return replace(self, body=[before.head, *self.body]) if elided and is_an_order else self

    def resolved(self, thing: Token | None) -> "Clause":
        """With the technology or the tests just spoken of in the place of "use that" or "don't skip them"."""
        if thing is None or thing.has("PATH"):
            return self
        body, verbs = self.body, ("USE", "SWITCH") if thing.has("TECH") else ("SKIP", "DELETE", "EDIT")
        index = next((index for index, token in enumerate(body[:7]) if token.has("IT") and index), None)
        if index is None or not (self.head.has(*verbs) and at(body, index + 1).has("END", "TAIL", "FOR")):
            return self
        return replace(self, body=[*body[:index], thing, *body[index + 1 :]])

    def values(self, tag: str) -> list[str]:
        return [token.tags[tag] for token in self.tokens if tag in token.tags]


@dataclass
class Sentence:
    text: str
    tokens: list[Token]
    line: Line
    asks: bool
    tags: frozenset[str]

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    @property
    def is_first(self) -> bool:
        return self.line.text.startswith(self.text)


def sentences_of(
    line: Line, lexicon: Lexicon, worth_reading: Callable[[str], bool] | None = None
) -> Iterator[Sentence]:
    """Most sentences hold nothing for us, and `worth_reading` spares them from being tagged."""
    for found in _SENTENCE.finditer(line.text):
        if worth_reading is None or worth_reading(found[0]):
            tokens = lexicon.tokens(line.text, found.start(), found.end(1))[:_MAX_TOKENS_IN_A_SENTENCE]
            if tokens:
                tags = frozenset().union(*[each.tags for each in tokens])
                yield Sentence(line.text[tokens[0].start : found.end()].rstrip(), tokens, line, "?" in found[2], tags)


def clauses_of(sentence: Sentence, lexicon: Lexicon, lead: Sequence[Token] = ()) -> list[Clause]:
    """`lead` is put before the first clause, as "Never:" is before each item of its list."""
    clauses: list[Clause] = []
    doubt = request = False
    pieces = _pieces(sentence.tokens, lexicon)
    for index, piece in enumerate(pieces):
        marks, body = _opening([*lead, *piece] if index == 0 else piece, lexicon)
        request = request or "PLEASE" in marks
        doubt = (doubt and not piece[0].has("BUT")) or not marks.isdisjoint(("HEDGE", "IF", "QUESTION"))
        # "We might outgrow it and want Django": the second verb is as unsure as the first.
        doubt = doubt or (piece[0].has("AND") and marks <= {"FILLER"} and index > 0 and clauses[-1].has("HEDGE"))
        firm = not marks.isdisjoint(("NOT", "ASK", "ONLY"))
        asked = sentence.asks and not (
            request
            or (sentence.tokens[-1].has("WEAK") and "QUESTION" not in marks and not piece[0].has("IS"))
            or (firm and index < len(pieces) - 1)
            or _asks_later(pieces[index + 1 :])
        )
        front = (
            pieces[index - 1]
            if index and pieces[index - 1][0].has("FOR", "IN", "ENV") and not holds(pieces[index - 1], "TECH")
            else ()
        )
        clauses.append(
            Clause(piece, marks, body, sentence, doubt or asked or (not firm and holds(piece, "HEDGE")), front)
        )
        doubt = doubt or (holds(piece[1:], "REPORTS") and not holds(piece, "I", "NOT", "NO", "RULE", "UNLESS"))
        doubt = doubt or (holds(piece, "QUOTES") and sentence.line.text[piece[-1].end :].lstrip().startswith(":"))
    return clauses


def _asks_later(pieces: Sequence[list[Token]]) -> bool:
    """The question mark belongs to a later clause: "use Redis, can you set it up?"."""
    return any(
        piece[0].has("PLEASE", "QUESTION") or [token.text for token in piece] in (["ok"], ["okay"]) for piece in pieces
    )


def _opening(tokens: list[Token], lexicon: Lexicon) -> tuple[frozenset[str], list[Token]]:
    marks: set[str] = set()
    for index, token in enumerate(tokens):
        parts = lexicon.openers.intersection(token.tags)
        following = tokens[index + 1] if index + 1 < len(tokens) else END
        if not parts and not (
            token.text in _BREAKS or token.has("BUT") or (not token.text[0].isalnum() and not token.tags)
        ):
            return frozenset(marks), tokens[index:]
        # "no use postgres" is an answer and an order, where "no new files" is a ban.
        marks |= (
            parts - {"NO"}
            if token.text == "no" and following.tags.get("USE", following.tags.get("SWITCH")) == ""
            else parts
        )
        if parts & {"NOT", "ONLY"} and not lexicon.verbs.isdisjoint(token.tags):
            return frozenset(marks), tokens[index:]
    return frozenset(marks), []


def _pieces(tokens: list[Token], lexicon: Lexicon) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    for index, token in enumerate(tokens):
        current = pieces[-1]
        if token.text in _BREAKS:
            rest = tokens[index + 1 :]
            if token.text == ":" and at(rest, 0).has("PATH") and _is_an_unfinished_order(current, lexicon):
                continue
            if current and rest and _continues(current, token, rest, lexicon):
                current.append(replace(token, tags={"IS": ""} if token.text == ":" else {"AND": ""}))
            else:
                pieces.append([])
        elif token.has(*_MAY_START_AFRESH) and _starts_afresh(current, token, at(tokens, index + 1), lexicon):
            pieces.append([token])
        else:
            current.append(token)
    return [piece for piece in pieces if piece]


def _is_an_unfinished_order(tokens: list[Token], lexicon: Lexicon) -> bool:
    """As before the colon of "Do not modify: app/models.py"."""
    return holds(tokens, "NOT", "ONLY") and all(each.has("NOT", "ONLY", "AND", *lexicon.verbs) for each in tokens)


def _continues(current: list[Token], mark: Token, rest: list[Token], lexicon: Lexicon) -> bool:
    """Whether a comma or colon stands inside a clause: in a list, or between a label and its value."""
    following = rest[: next((index for index, token in enumerate(rest) if token.text in _BREAKS), len(rest))]
    content = [token for token in following if not token.has("DET", "AND") or token.has(*OBJECTS)]
    names_only = (
        bool(content)
        and content[0].has(*OBJECTS)
        and not any(token.has("IS", "BANNED", "USE", "KEEPS") for token in content)
    )
    if mark.text == ":":
        is_label = len(current) <= 5 and any(
            token.has("FAMILY", "ENV", "STACK", "MINIMUM", "YOURS", "BANNED", "PART") for token in current
        )
        return (
            bool(content)
            and (names_only or content[0].has("VERSION"))
            and (is_label or current[-1].has("FILES", "FOLDER", *lexicon.verbs))
        )
    if mark.text != "," or not following:
        return False
    if following[0].has("OR", "UNLESS", "OUTSIDE") and not following[0].has("BUT"):
        return not following[1:2] or not following[1].has(*_STARTS_A_CLAUSE)
    if names_only and current[-1].has(*OBJECTS):
        return True
    if _opening(following, lexicon)[0] - {"FILLER"} or not following[
        following[0].has("AND") and len(following) > 1
    ].has("ACT", *lexicon.verbs):
        return False
    # Verbs in a list share their opening: "do not edit files, commit, or push".
    return any(token.has("OR") for token in rest) or (
        current[-1].has("ACT", *lexicon.verbs) and any(token.has("AND") for token in rest)
    )


def _starts_afresh(current: list[Token], token: Token, following: Token, lexicon: Lexicon) -> bool:
    marks, body = _opening(current, lexicon)
    if not body or token.has("OR"):
        return False
    last, is_verb = current[-1], following.has("ACT", *lexicon.verbs)
    if token.has("BUT"):
        return not (token.has("OUTSIDE") and last.has("FILES") and not is_verb and not following.has(*_STARTS_A_CLAUSE))
    if token.has("AND"):
        shares_opening = last.has("ACT", *lexicon.verbs) or not marks.isdisjoint(("MAY", "ASK", "PROPOSE", "WILL", "I"))
        return following.has(*_STARTS_A_CLAUSE) or (is_verb and not following.has(*OBJECTS) and not shares_opening)
    if not token.has("NOT", "ASK") or token.has("WILL"):  # "To keep things simple I'll use SQLite."
        return (
            body[0].has("FOR", "IN", "VIA") and not last.has("UNLESS", "IF", "QUESTION") and last.text not in _DESCRIBES
        )
    return (is_verb or token.has(*lexicon.verbs)) and _runs_on(marks, body, token, lexicon)


def _runs_on(marks: frozenset[str], body: list[Token], negation: Token, lexicon: Lexicon) -> bool:
    """People run an order and its limit together: "fix the bug dont touch legacy/"."""
    if negation.has("UNLESS"):  # "Without touching legacy/."
        return (
            marks.isdisjoint(("NOT", "NO", "I", "QUESTION"))
            and not holds(body[:2], "IS")
            and body[0].text not in _DESCRIBES
        )
    is_an_order = any(body[0].tags.get(verb) == "" for verb in lexicon.verbs) and "NOT" not in marks
    describes = body[-1].has("MUST", "IS") or any(each.text in _DESCRIBES - {"it"} for each in body[1:])
    return (is_an_order or "TASK" in marks) and not describes
