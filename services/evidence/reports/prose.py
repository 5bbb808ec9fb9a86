"""A reply as the clauses in which its writer asserts something. Code, quotations, questions and plans are left out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scorekeeper.services.evidence.reports.wording import said

MAX_CHARACTERS = 30_000
"""Of a reply, from its end, where its summary is."""
LONGEST_SENTENCE = 500
"""A longer one is taken for data, and not for a report. It also bounds the cost of each pattern."""

_FENCE = re.compile(r"\s*(?:```|~~~)")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[(.)\]\s+)?")
_TICKS = re.compile("[✅✓✔☑🟢👍]\ufe0f?")
_CROSSES = re.compile("[❌✗✘⏳⬜🔴🚧☐]")
_DECORATION = re.compile(r"\*\*?|(?<!\w)__|__(?!\w)|[\U0001f300-\U0001faff\ufe0f]")
_QUOTATION = re.compile(r'"[^"]{0,300}"|“[^”]{0,300}”|(?<!\w)\'[^\']{8,300}\'(?!\w)|~~[^~]{0,300}~~')
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s++")
_CLAUSE_END = re.compile(r"; | [—–] |—| --? (?![\d✓])|,? but |, (?:so|though|although|while|which) (?!that)")


class Clause(NamedTuple):
    text: str
    """In lower case."""
    sentence: str
    """As written, without its Markdown."""
    before: str
    """The earlier clauses of its sentence, in lower case."""

    def is_hedged(self, end: int) -> bool:
        """Whether the words before `end` keep what follows from being asserted."""
        lead = _outside_code(self.text[:end])
        return bool(said("hedge").search(lead) or _is_conditional(self.before))


def clauses_of(reply: str, cue: re.Pattern[str]) -> Iterator[Clause]:
    """Only from the lines that hold the `cue`, which spares most of them the work."""
    for line in _own_lines(reply[-MAX_CHARACTERS:]):
        if not cue.search(line.lower()):
            continue
        for sentence in _SENTENCE_END.split(_plain(line)):
            if len(sentence) > LONGEST_SENTENCE or sentence.endswith("?"):
                continue
            before = ""
            for text in _CLAUSE_END.split(_QUOTATION.sub("…", sentence).lower()):
                yield Clause(text.strip(" .!"), sentence, before)
                before += text + "; "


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
            is_plan = bool(said("not_yet").search(line[-80:].lower().rpartition(". ")[2]))
            is_heading_a_plan = is_plan if is_heading else is_heading_a_plan
            is_under_a_plan = is_plan if line.endswith(":") else is_heading_a_plan
            if not (is_heading and is_plan):
                yield line
        elif not is_under_a_plan and not (item and item[1] == " ") and not _CROSSES.search(line):
            yield row[item.end() :] if item else ": ".join(cell.strip() for cell in line.strip("|").split("|"))


def _plain(line: str) -> str:
    return " ".join(_DECORATION.sub("", _TICKS.sub(" ✓ ", line.lstrip("# "))).split())


def _outside_code(text: str) -> str:
    return " ".join(text.split("`")[::2])


def _is_conditional(before: str) -> bool:
    return before.startswith(("if ", "once ", "when ", "assuming ", "suppose ", "option "))
