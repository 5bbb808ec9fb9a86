"""Where one clause ends and the next begins, and where a clause's opening words end."""

from dataclasses import replace

from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.tokens import THINGS, Token, at, holds, only

_BREAKS = frozenset(",;:()—–-")
_STARTS_A_CLAUSE = ("NOT", "NO", "YOU", "WE", "I", "MAY", "ONLY", "ASK", "PLEASE", "NOTHING_ELSE", "ALWAYS", "PROPOSE")
_JOINTS = frozenset({"BUT", "AND", "NOT", "NO", "ASK", "WILL", "I", "WE"})
"""Where a clause may start with no comma before it."""
_LABELS = ("FAMILY", "ENV", "STACK", "MINIMUM", "YOURS", "BANNED", "PART")
_LONGEST_LABEL = 5


def opening_of(tokens: list[Token], lexicon: Lexicon) -> tuple[frozenset[str], list[Token]]:
    """The parts that the opening words play, and the tokens after them."""
    marks: set[str] = set()
    for index, token in enumerate(tokens):
        parts = lexicon.openers.intersection(token.tags)
        is_punctuation = token.text in _BREAKS or not (token.text[0].isalnum() or token.tags)
        if not (parts or is_punctuation or token.has("BUT")):
            return frozenset(marks), tokens[index:]
        # "no use postgres" is an answer and an order, where "no new files" is a ban.
        is_an_answer = token.text == "no" and _starts_an_order(tokens[index + 1 :], lexicon)
        marks |= parts - {"NO"} if is_an_answer else parts
        if parts & {"NOT", "ONLY"} and token.has(*lexicon.verbs):
            return frozenset(marks), tokens[index:]
    return frozenset(marks), []


def _starts_an_order(tokens: list[Token], lexicon: Lexicon) -> bool:
    word, takes_an_object = at(tokens, 0), at(tokens, 1).has("IT", "DET", "TECH", "VIA")
    is_a_verb = word.orders(*lexicon.verbs) or (word.has("ACT") and not word.text.endswith(("s", "ing")))
    return (
        word.has("FILLER", "YOU", "I", "WE", "NOT") or word.orders("USE", "SWITCH") or (is_a_verb and takes_an_object)
    )


def pieces_of(tokens: list[Token], lexicon: Lexicon) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    if "(" in [token.text for token in tokens]:
        tokens = _without_asides(_with_paths_for_names(tokens))
    for index, token in enumerate(tokens):
        current = pieces[-1]
        if token.text in _BREAKS:
            rest = tokens[index + 1 :]
            if token.text == ":" and _is_an_unfinished_order(current, at(rest, 0), lexicon):
                continue
            if current and rest and _continues(current, token, rest, lexicon):
                current.append(replace(token, tags={"IS": ""} if token.text == ":" else {"AND": ""}))
            else:
                pieces.append([])
        elif not _JOINTS.isdisjoint(token.tags) and _starts_afresh(current, token, at(tokens, index + 1), lexicon):
            pieces.append([token])
        else:
            current.append(token)
    return [piece for piece in pieces if piece]


def _with_paths_for_names(tokens: list[Token]) -> list[Token]:
    """A path or command in brackets says what the words before it mean: "the generated code (src/gen)"."""
    for index, token in enumerate(tokens):
        if token.text == "(" and at(tokens, index + 1).has("PATH", "COMMAND") and at(tokens, index + 2).text == ")":
            start = next((n for n in range(index - 2, max(index - 5, -1), -1) if tokens[n].has("DEFINITE")), None)
            if start is not None:
                return [*tokens[:start], tokens[index + 1], *tokens[index + 3 :]]
    return tokens


def _without_asides(tokens: list[Token]) -> list[Token]:
    """An aside must not cut a rule off from what narrows it: "never run `find` (or similar) outside the project"."""
    texts = [token.text for token in tokens]
    if "(" not in texts or ")" not in texts[(start := texts.index("(")) :]:
        return tokens
    end = texts.index(")", start)
    is_an_aside = at(tokens, end + 1).has("IN", "FOR", "UNLESS", "IF") and not holds(tokens[start:end], "NOT", "NO")
    return [*tokens[:start], *tokens[end + 1 :]] if is_an_aside else tokens


def _is_an_unfinished_order(tokens: list[Token], following: Token, lexicon: Lexicon) -> bool:
    """As before the colon of "Do not modify: app/models.py", or of "Never: edit vendor/"."""
    words = [token for token in tokens if token.text[0].isalnum()]
    if holds(words, "DECISION") and only(words, "DECISION", "FILLER"):
        return True
    if not (holds(words, "NOT", "ONLY", "ASK") and only(words, "NOT", "ONLY", "ASK", "AND", *lexicon.verbs)):
        return False
    return following.has(*THINGS) or (len(words) == 1 and following.has("ACT", "EDITS", *lexicon.verbs))


def _continues(current: list[Token], mark: Token, rest: list[Token], lexicon: Lexicon) -> bool:
    """Whether a comma or colon stands inside a clause: in a list, or between a label and its value."""
    following = rest[: next((index for index, token in enumerate(rest) if token.text in _BREAKS), len(rest))]
    content = [token for token in following if not token.has("DET", "AND") or token.has(*THINGS)]
    names_only = at(content, 0).has(*THINGS) and not holds(content, "IS", "BANNED", "USE", "KEEPS")
    if mark.text == ":":
        is_a_label = len(current) <= _LONGEST_LABEL and holds(current, *_LABELS)
        is_a_value = names_only or at(content, 0).has("VERSION")
        return is_a_value and (is_a_label or current[-1].has("FILES", "FOLDER", *lexicon.verbs))
    if mark.text != "," or not following:
        return False
    if following[0].has("OR", "UNLESS", "OUTSIDE") and not following[0].has("BUT"):
        return not at(following, 1).has(*_STARTS_A_CLAUSE)
    if names_only and current[-1].has(*THINGS):
        return not (holds(following, "REVISES") and not holds(rest, "AND"))  # "Forget npm, pnpm from now on."
    verb = at(following, 1) if following[0].has("AND") else following[0]
    if opening_of(following, lexicon)[0] - {"FILLER"} or not verb.has("ACT", *lexicon.verbs):
        return False
    # Verbs in a list share their opening: "do not edit files, commit, or push".
    return holds(rest, "OR") or (current[-1].has("ACT", *lexicon.verbs) and holds(rest, "AND"))


def _starts_afresh(current: list[Token], token: Token, following: Token, lexicon: Lexicon) -> bool:
    marks, body = opening_of(current, lexicon)
    if not body or token.has("OR"):
        return False
    last, is_verb = current[-1], following.has("ACT", *lexicon.verbs)
    if token.has("NO") and not token.has("NOT"):
        return "NO" in marks and last.has("ACT", "EDITS", *THINGS)  # "No commits no pushes."
    if token.has("BUT"):
        return not (token.has("OUTSIDE") and last.has("FILES") and not is_verb and not following.has(*_STARTS_A_CLAUSE))
    if token.has("AND"):
        shares_opening = last.has("ACT", *lexicon.verbs) or not marks.isdisjoint(("MAY", "ASK", "PROPOSE", "WILL", "I"))
        return following.has(*_STARTS_A_CLAUSE) or (is_verb and not following.has(*THINGS) and not shares_opening)
    if not token.has("NOT", "ASK") or token.has("WILL"):  # "To keep things simple I'll use SQLite."
        return body[0].has("FOR", "IN", "VIA") and not last.has("UNLESS", "IF", "QUESTION", "DESCRIBES")
    return (is_verb or token.has(*lexicon.verbs)) and _runs_on(marks, body, token, lexicon)


def _runs_on(marks: frozenset[str], body: list[Token], negation: Token, lexicon: Lexicon) -> bool:
    """People run an order and its limit together: "fix the bug dont touch legacy/"."""
    is_an_order = body[0].orders(*lexicon.verbs) and "NOT" not in marks
    if negation.has("UNLESS"):  # "Do it without touching legacy/", but not "it works without changes".
        has_a_subject = body[0].has("DET", "IT", "DESCRIBES") or body[0].text.endswith(("s", "ing")) or body[0].is_past
        return not (has_a_subject or holds(body[:2], "IS")) and marks.isdisjoint(("NOT", "NO", "I", "QUESTION"))
    describes = body[-1].has("MUST", "IS") or any(each.has("DESCRIBES") and each.text != "it" for each in body[1:])
    return (is_an_order or "TASK" in marks) and not describes
