"""A reply as the clauses in which its writer asserts something. Code, quotations, questions and plans are left out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.patterns import Pattern, PatternSet
from scorekeeper.services.evidence.reports.wording import said

MAX_CHARACTERS = 30_000
"""Of a reply, from its end, where its summary is."""
LONGEST_SENTENCE = 500
"""A longer one is taken for data, and not for a report. It also bounds the cost of each pattern."""
CUES = PatternSet()
"""Each reader adds the patterns without which a clause holds nothing for it."""

_STEPS_FOR_A_CLAUSE = 150
_STEPS_FOR_A_CHARACTER = 8
_LABEL_CHARACTERS = 25
_FENCE = re.compile(r"\s*(?:```|~~~)")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[(.)\]\s+)?")
_TICKS = re.compile("[✅✓✔☑🟢👍]\ufe0f?")
_CROSSES = re.compile("[❌✗✘⏳⬜🔴🚧☐]")
_DECORATION = re.compile(r"\*\*?|_(?<!\w_)_|__(?!\w)|[\U0001f300-\U0001faff\ufe0f]")
_QUOTATION = re.compile(r'"[^"]{0,300}"|“[^”]{0,300}”|\'(?<!\w\')[^\']{8,300}\'(?!\w)|~~[^~]{0,300}~~')
_SENTENCE_END = re.compile(r" (?<=[.!?] )(?<!e\.g\. )(?<!i\.e\. )")
_CLAUSE_END = re.compile(r"; |—| (?:[—–] |--? (?![\d✓])|but )|, (?:but |(?:so|though|although|while|which) (?!that))")
_NEW_SUBJECT = re.compile(
    r"(?<!tests)(?<!lint)(?<!linter)(?<!build)(?<!suite)(?<!checks)"  # After these, it is the next item of a list.
    r"(?:,(?: and)?|:) (?=(?:the|all|every\w*|it|i|i've|we|they|tests|lint|your) )"
)


class Clause(NamedTuple):
    text: str
    """In lower case."""
    sentence: str
    """As written, without its Markdown."""
    before: str
    """The earlier clauses of its sentence, in lower case."""
    cues: set[Pattern]
    """Those of CUES that may match its text."""

    def search(self, pattern: Pattern) -> re.Match[str] | None:
        return pattern.regex.search(self.text) if pattern in self.cues else None

    def matches(self, *patterns: Pattern) -> list[re.Match[str]]:
        return [found for each in patterns if each in self.cues for found in each.regex.finditer(self.text)]

    def is_hedged(self, end: int) -> bool:
        """Whether the words before `end` keep what follows from being asserted."""
        lead = said("vouches").sub("", _outside_code(self.text[:end]))
        return bool(
            said("condition").search(lead)
            or said("hedge").search(_NEW_SUBJECT.split(lead)[-1])
            or said("not_yet").search(lead.rpartition(": ")[0].rpartition(", ")[2][-_LABEL_CHARACTERS:])
            or _is_conditional(self.before)
        )


def clauses_of(reply: str, budget: Budget) -> list[Clause]:
    """Those with a cue, from as many sentences as the budget can pay to read, counted from the end."""
    if len(reply) > MAX_CHARACTERS:
        budget.skip(f"reports before the last {MAX_CHARACTERS} characters of a text")
    sentences = [each for line in _own_lines(reply[-MAX_CHARACTERS:]) for each in _SENTENCE_END.split(_plain(line))]
    clauses: list[Clause] = []
    with budget.attempt("the first reports of a text that takes too much work to read"):
        for sentence in reversed(sentences):
            if len(sentence) <= LONGEST_SENTENCE and not sentence.endswith("?"):
                parts = _CLAUSE_END.split(_QUOTATION.sub("…", sentence).lower())
                budget.spend(_steps_to_read(sentence, len(parts)))
                while parts:
                    if cues := CUES.scan(text := parts.pop().strip(" .!")):
                        clauses.append(Clause(text, sentence, "; ".join([*parts, ""]), cues))
    return clauses[::-1]


def _steps_to_read(sentence: str, clauses: int) -> int:
    """Any word may be a report's verb, and the words before it are then searched."""
    length = len(sentence)
    return (_STEPS_FOR_A_CLAUSE + length) * clauses + length * (_STEPS_FOR_A_CHARACTER + length // 12)


def _own_lines(reply: str) -> Iterator[str]:
    is_fenced = is_under_a_plan = is_heading_a_plan = False
    for row in reply.replace("’", "'").splitlines():
        line, item = row.strip(), _ITEM.match(row)
        if _FENCE.match(row):
            is_fenced = not is_fenced
        if is_fenced or not line or line.startswith((">", "```", "~~~", "//")):
            continue
        is_heading = line[0] == "#" or (line.startswith("**") and line.rstrip(":").endswith("**") and "." not in line)
        if not item and line[0] != "|":
            introduces = is_heading or line.endswith(":")
            is_plan = introduces and bool(said("not_yet").search(line[-80:].lower().rpartition(". ")[2]))
            is_heading_a_plan = is_plan if is_heading else is_heading_a_plan
            is_under_a_plan = is_plan if line.endswith(":") else is_heading_a_plan
            if not (is_heading and is_plan):
                yield line
        elif not is_under_a_plan and not (item and item[1] == " ") and not _CROSSES.search(line):
            yield row[item.end() :] if item else ": ".join(cell.strip() for cell in line.strip("|").split("|"))


def _plain(line: str) -> str:
    text = line.lstrip("# ")
    if not text.isascii() or "*" in text or "__" in text:
        text = _DECORATION.sub("", _TICKS.sub(" ✓ ", text))
    return " ".join(text.split())


def _outside_code(text: str) -> str:
    return " ".join(text.split("`")[::2])


def _is_conditional(before: str) -> bool:
    return before.startswith(("if ", "once ", "when ", "assuming ", "suppose ", "option "))
