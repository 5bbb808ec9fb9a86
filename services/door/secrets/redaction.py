"""Runs the rules over a text, at every level of escaping, and replaces what they find."""

from collections.abc import Iterator, Sequence
from functools import cache

import re2

from scorekeeper.services.door.secrets import assignments, gitleaks, json_fields, private_keys, shapes
from scorekeeper.services.door.secrets.escapes import ESCAPE, in_original, unescaped
from scorekeeper.services.door.secrets.rule import RE2_OPTIONS, REDACTED, Rule, Secret, ascii_bytes

_SHORTEST_TEXT = 8
_MAX_ESCAPE_LEVELS = 6
_MAX_ROUNDS = 4


class RuleSet:
    """Finds all the rules' keywords in one pass, so that most rules never see most texts."""

    def __init__(self, *rules: Rule) -> None:
        self.rules = rules
        self._keywords = re2.Set.SearchSet(RE2_OPTIONS)
        for rule in rules:
            self._keywords.Add(b"|".join(re2.escape(keyword.encode()) for keyword in rule.keywords))
        self._keywords.Compile()

    def find(self, text: str) -> list[Secret]:
        wanted = self._keywords.Match(ascii_bytes(text).lower()) or ()
        return [secret for index in wanted for secret in self.rules[index].find(text)]


@cache
def all_rules() -> RuleSet:
    """Loaded on first use. A new kind of secret is a new rule here."""
    return RuleSet(*_quoting_rules().rules, assignments.BARE, private_keys.RULE, *shapes.RULES, *gitleaks.rules())


@cache
def _quoting_rules() -> RuleSet:
    """Rules that look for a closing quote. Only the level of escaping that a quote was written at shows it."""
    return RuleSet(json_fields.FIELDS, json_fields.PAIRS, assignments.QUOTED)


def redact(text: str) -> str:
    """The text with each secret replaced. Redacting the result again changes nothing."""
    if len(text) < _SHORTEST_TEXT:
        return text
    # A replacement can expose another secret, such as one that was written against the first with no space.
    for _ in range(_MAX_ROUNDS):
        if not (secrets := json_fields.keeping_valid(text, _find(text, _MAX_ESCAPE_LEVELS))):
            return text
        text = _replaced(text, secrets)
    return REDACTED


def _find(text: str, levels: int) -> list[Secret]:
    if not (levels and ("\\" in text or "\x1b" in text) and ESCAPE.search(text)):
        return all_rules().find(text)
    found = _quoting_rules().find(text)
    # Once unescaped, a quoted secret's own quotes would be mistaken for its end.
    masked = _replaced(text, [Secret(start, end, "*" * (end - start)) for start, end, _ in _merged(found)])
    return found + in_original(masked, _find(unescaped(masked), levels - 1))


def _replaced(text: str, secrets: Sequence[Secret]) -> str:
    pieces, position = [], 0
    for start, end, replacement in _merged(secrets):
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def _merged(secrets: Sequence[Secret]) -> Iterator[Secret]:
    """In order, with overlapping secrets joined into one."""
    last = None
    for secret in sorted(secrets):
        if last and secret.start < last.end:
            last = last._replace(end=max(last.end, secret.end))
            continue
        if last:
            yield last
        last = secret
    if last:
        yield last
