"""What is said of a thing, or of a rule: "vendor/ is off limits", "lodash is allowed", "that ban is lifted"."""

from dataclasses import replace
from typing import NamedTuple

from scorekeeper.events.rules import EVERYWHERE, Rule
from scorekeeper.services.extractor.restrictions.wording import NO_DEPENDENCIES, READ_ONLY, Rules, Wording, on_writing
from scorekeeper.services.extractor.splitting import OBJECTS
from scorekeeper.services.extractor.targets import CLOSERS, ban
from scorekeeper.services.extractor.tokens import Token, at, first, holds

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_LONGEST_HEADING = 10
_LINKS = ("IS", "FOR", "TAIL", "MUST", "FILLER", "KEEPS")
_SUBJECT_OF_TAG = {"TECH": "use", "ACT": "act", "CONSTRUCT": "construct"}


class Verdict(NamedTuple):
    word: Token
    """Such as "banned" or "fine"."""
    rules: Rules
    """Each spelled as a ban."""


def verdict(wording: Wording) -> Verdict | None:
    clause, head = wording.clause, wording.clause.head
    if head.has("NOTHING") and clause.has("MUST") and clause.body[-1].has("EDIT") and not clause.has("OUTSIDE"):
        # "Nothing in public/ should change."
        return Verdict(head, on_writing(paths)) if (paths := wording.paths(clause.body)) else None
    body, index = _with_its_word(wording)
    if index is None:
        return None
    word = body[index]
    if word.has("NOT_EDITED") and at(body, index - 1).has("AND") and at(body, index - 2).has("PATH"):
        return Verdict(word, on_writing(wording.paths(body[:index])))  # "It lives in gen/ and must not be edited."
    is_an_order = (
        head.has(*wording.lexicon.verbs)
        and not head.has("LEAVE", "ACT", "EDITS", "CONSTRUCT", "AREA")
        and not head.text.endswith("ing")
    )
    if is_an_order or clause.opens("MAY") or at(body, index - 1).has("MAY") or _only_describes(body, index):
        return None
    subject = _subject(body, index)
    names = [
        token.tags["NAME"]
        for token in (body if word.has("KEEPS") else subject)
        if token.has("NAME") and not token.has("PATH", "TECH", "ACT", "CONSTRUCT")
    ]
    if names and (word.has("KEEPS", "AS_IT_IS") or word.text == "locked"):  # "`order_id` keeps its name."
        return Verdict(replace(word, tags={"BANNED": ""}), tuple(ban("change", name) for name in dict.fromkeys(names)))
    if not (word.has("BANNED", "ALLOWED", "AS_IT_IS") or clause.has("PATH")):
        return None
    rules = _rules_about(subject, word, wording)
    return Verdict(word, (*rules, *wording.spared(rules))) if rules else None


def _with_its_word(wording: Wording) -> tuple[list[Token], int | None]:
    """The body, and where its verdict stands. An item under a heading such as "Off limits" takes that one."""
    clause, body = wording.clause, wording.clause.body
    is_to_be_left = clause.head.has("LEAVE") or clause.has("MUST")
    index = first(body, "BANNED", "ALLOWED", "KEEPS", *(["AS_IT_IS"] if is_to_be_left else []))
    if index is not None and body[index].has("KEEPS") and at(body, index + 1).has("AS_IT_IS"):
        return body, index + 1
    in_lead = first(wording.lead, "BANNED") if len(wording.lead) <= _LONGEST_HEADING else None
    if index is None and in_lead is not None and clause.sentence.is_first:
        return [*body, wording.lead[in_lead]], len(body)
    return body, index


def _only_describes(body: list[Token], index: int) -> bool:
    """As in "a frozen `Config`", "uploads/ is read-only on the server", or "`count` stays zero"."""
    before, word, after = at(body, index - 1), body[index], at(body, index + 1)
    if word.has("READ_ONLY", "STATE"):
        return before.has("DEFINITE", "UNNARROWED", "IN") or after.text in ("on", "at")
    names_it = after.has("NAME") and not holds(body[:index], "NAME") and holds(body[:index], "CONTRACT")
    return word.has("STAYS") and not (names_it or after.has("AS_IT_IS", "BANNED", *CLOSERS))


def _subject(body: list[Token], index: int) -> list[Token]:
    """It comes before the verdict, but for in "Banned: lodash"."""
    colon = next((place for place, token in enumerate(body[:4]) if token.text == ":"), None)
    words = body[colon + 1 :] if index == 0 and colon else body[1 if body[0].has("LEAVE") else 0 : index]
    if at(words, len(words) - 1).has("AND"):  # "Moment is deprecated and must not be used."
        words = words[: first(words, "IS", "FACT")]
    return [token for token in words if not token.has(*_LINKS) or token.has("PATH", "TECH")]


def _rules_about(subject: list[Token], word: Token, wording: Wording) -> Rules:
    if not subject:  # A row of a table: the path stood in the cell before.
        row = wording.clause.sentence.tokens
        return on_writing(wording.paths(row)) if holds(row[:3], "PATH") else ()
    if all(token.has("DET") and not token.has("IT", *OBJECTS) for token in subject):
        return ()  # "The source" is not the path that was named before it.
    # A database that is "locked" or "read-only" is in trouble, and is not being banned.
    if not word.has("READ_ONLY", "AS_IT_IS", "STATE", "KEEPS") and (named := wording.targets(subject).rules):
        return tuple(named)
    if word.has("POLICY") and len(subject) == 1 and "-" in subject[0].text and not subject[0].tags:
        return (ban("use", subject[0].text),)  # A package that the catalogue lacks, such as left-pad.
    if word.has("KEEPS") and not word.has("BANNED"):
        return ()
    may_be_all = wording.clause.head.has("LEAVE", "EDITS", "SOURCE")
    verb = "SKIP" if word.has("NOT_SKIPPED") else "DELETE" if word.has("NOT_DELETED") else "EDIT"
    return tuple(rule for rule in wording.targets(subject, verb=verb).rules if rule.value != EVERYWHERE or may_be_all)


def withdrawn(wording: Wording) -> list[Rule]:
    """As in "forget the rule about pushing", or "the SQLite ban is out of date"."""
    clause = wording.clause
    lifts = clause.head.tags.get("LIFT") in ("", "ing") or clause.has("LAPSED")
    if not (clause.has("RULE") and lifts) or clause.opens("NOT"):
        return []
    files = [path for path in wording.paths(clause.tokens) if not path.endswith(_INSTRUCTION_FILES)]
    rules = [ban(subject, value) for tag, subject in _SUBJECT_OF_TAG.items() for value in clause.values(tag)]
    rules += on_writing(files)
    if clause.has("DEPENDENCIES"):
        rules.append(NO_DEPENDENCIES)
    if clause.has("READ_ONLY", "EDITS") and not files:
        rules.append(READ_ONLY)
    return rules
