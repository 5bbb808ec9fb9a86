"""Which rules in an instruction file are put plainly enough to enforce. The others go in the digest alone.

Such a file is mostly description, and its rules are often about the product, or for cases that the gate cannot tell.
"""

from itertools import pairwise

from scorekeeper.events.effects import PATH_SUBJECTS
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions import READ_ONLY
from scorekeeper.services.extractor.tokens import first, holds, only

_SHORT_SENTENCE_TOKENS = 14


def is_plainly_put(rule: Rule, clause: Clause) -> bool:
    if rule.mode == "require":
        return clause.has("RUN", "PASSES") or len(clause.sentence.tokens) <= 2 * _SHORT_SENTENCE_TOKENS
    if _is_for_some_cases(clause) or _is_said_in_passing(clause):
        return False
    if rule.subject == "change":
        return holds(clause.body, "NAME") and (clause.opens("NOT", "NO") or clause.has("KEEPS", "AS_IT_IS"))
    if rule.subject not in PATH_SUBJECTS:
        return True
    if clause.front and not holds(clause.front, "ALWAYS", "PATH", "FILLER", "OURS"):  # "For hotfixes, …"
        return False
    if rule.mode == "only" or rule == READ_ONLY:  # A wrong one would deny nearly every write.
        return _is_said_to_the_agent(rule, clause)
    return not clause.has("TASK")


def _is_for_some_cases(clause: Clause) -> bool:
    """As in "without a good reason", "these tests", or the sign-off that is a line in a commit's message."""
    rest = [token for token in clause.sentence.tokens if token.start >= clause.head.start]
    condition = first(rest, "UNLESS")
    if condition is not None and not holds(rest[:condition], "NOT") and not holds(rest[condition:], "CONSENT", "HUMAN"):
        return True
    return clause.sentence.has("TRAILER") or any(a.has("THESE") and b.has("TESTS") for a, b in pairwise(clause.body))


def _is_said_in_passing(clause: Clause) -> bool:
    """A "not", "no" or "without" in the middle of a description, or a "must not" whose subject stood earlier."""
    opener, whole = clause.tokens[0], clause.sentence.tokens
    if opener is whole[0]:
        return False
    if opener.text == "not":
        return not clause.has("TECH", "COMMAND", "CONSTRUCT")
    return len(whole) > _SHORT_SENTENCE_TOKENS and (clause.opens("NO") or opener.has("MUST_NOT", "UNLESS"))


def _is_said_to_the_agent(rule: Rule, clause: Clause) -> bool:
    head = clause.head
    if clause.opens("YOU"):
        return True
    if rule == READ_ONLY:
        return clause.has("FILES", "EDITS", "LOOKS") or holds(clause.body[-2:], "READ_ONLY")
    is_an_item = bool(clause.sentence.line.lead) and only(clause.body, "PATH", "AND")  # Under "Files you may edit".
    is_about_edits = holds(clause.body[:3], "EDITS") and clause.has("CONFINED")
    return head.has("TOUCH", "STAY", "EDITS", "YOURS") or clause.opens("ONLY") or is_an_item or is_about_edits
