"""How sure a rule that was taken from words is, and if it is not plain, why."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from scorekeeper.events.commitment import Standing
from scorekeeper.events.effects import PATH_SUBJECTS, Act
from scorekeeper.events.rules import EVERYWHERE, Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.targets import CLOSERS, READ_ONLY, ban
from scorekeeper.services.extractor.tokens import THINGS, Token, at, first, holds, only

Setting = Literal["prompt", "long prompt", "instructions", "plan"]
Leads = Sequence[Sequence[Token]]
"""The tokens of each lead-in and heading above a clause, nearest first."""

# Each of these follows "We ask because".
FROM_A_FILE = "it was read from an instruction file, and nobody has confirmed that reading"
FOREIGN = "it is in a language of which we know only a few words"
ANSWER = "it was taken from a short answer to the agent's question"

_SHORT_SENTENCE_TOKENS = 20
_NO_COMMITS = ban("act", Act.COMMIT.value)
_AMONG_PATHS = ("PATH", "AREA", "FILES", "FOLDER", "PAGES", "DET", "IN", "IS", *CLOSERS)


def standing_of(rule: Rule, clause: Clause, setting: Setting, leads: Leads) -> tuple[Standing, str]:
    """The standing, and the reason for any doubt. The first row that holds decides."""
    in_a_file, in_a_table = setting == "instructions", clause.sentence.line.form == "row"
    is_inferred, is_sweeping = _is_inferred(rule, clause), rule.value == EVERYWHERE or rule.mode == "only"
    is_a_plans_stack = setting == "plan" and any(holds(each, "STACK") for each in leads)
    rows: tuple[tuple[bool, Standing, str], ...] = (
        (_is_for_some_cases(rule, clause, in_a_file, leads), "noted", "we cannot tell in which cases it holds"),
        (in_a_table and not (in_a_file or is_a_plans_stack), "noted", "it stands in a table, which may only describe"),
        (setting == "plan" and rule.mode != "choose", "noted", "it stands in a plan, which describes the work"),
        (setting == "plan", "read", "it was read from a plan, which may only mention the technology"),
        (in_a_file and is_sweeping and is_inferred, "noted", "it would stop nearly all work"),
        (in_a_file, "read", FROM_A_FILE),
        (setting == "long prompt", "read", "it was read from a long prompt, whose other words may bear on it"),
        (is_inferred, "read", "it was not put as a plain order, so we may have misread it"),
        (_is_qualified(rule, clause), "read", "its sentence says more than we understood"),
    )
    return next(((standing, doubt) for applies, standing, doubt in rows if applies), ("plain", ""))


def _is_inferred(rule: Rule, clause: Clause) -> bool:
    """It was not put as an order, or did not name its object exactly."""
    if clause.inferred and not (clause.opens("ASK") or clause.sentence.line.lead):
        return True
    names_a_path = any(
        (each.has("PATH") and not each.text.replace("/", "", 1).isalpha()) or each.text[-1:] == "/"
        for each in clause.body
    )
    if rule.mode == "only":
        is_addressed = clause.opens("YOU", "NOT") or clause.head.has("TOUCH", "STAY", "EDITS", "YOURS")
        return not (is_addressed and names_a_path)
    if rule == READ_ONLY and not clause.opens("NOT", "NO", "ASK", "YOU"):  # "Read-only" is also said of a product.
        return not (clause.has("ROLE", "LOOKS", "NOTHING") and clause.tokens[0] is clause.sentence.tokens[0])
    is_named = clause.has("FILES", "EDITS", "READ_ONLY", "LOOKS") if rule.value == EVERYWHERE else names_a_path
    if rule.subject in (*PATH_SUBJECTS, "stage") and not is_named:
        return True
    # "No changes" is as often a report as an order.
    is_firm = holds(clause.opening, "FIRM") and not (rule == READ_ONLY and clause.opening[-1].text == "no")
    return clause.opens("NOT", "NO") and not is_firm


def _is_qualified(rule: Rule, clause: Clause) -> bool:
    """Its sentence is long, or has a condition, an exception or, in the order itself, a word that we do not know."""
    sentence = clause.sentence
    has_unknown_words = rule.mode == "forbid" and any(not each.tags and each.text.isalpha() for each in clause.body)
    has_a_condition = clause.front or sentence.line.lead or holds(clause.tokens[1:], "IF")
    has_a_condition = has_a_condition or (rule.mode == "require" and clause.has("PASSES"))
    has_an_exception = rule.mode == "forbid" and at(clause.after, 1).has("OUTSIDE") and not clause.after[1].has("BUT")
    is_long = len(sentence.tokens) > _SHORT_SENTENCE_TOKENS
    return bool(is_long or has_a_condition or has_an_exception or has_unknown_words or _follows_a_subject(clause))


def _follows_a_subject(clause: Clause) -> bool:
    """As in "the script retries and never pushes": the order may be part of a description."""
    opener = clause.sentence.tokens[0]
    return clause.tokens[0].has("AND") and opener.has("DEFINITE", "INDEFINITE", "IT")


def _is_for_some_cases(rule: Rule, clause: Clause, in_a_file: bool, leads: Leads) -> bool:
    """It hangs on a condition that no call shows, or it may be a description."""
    is_long = len(clause.sentence.tokens) > 2 * _SHORT_SENTENCE_TOKENS
    if rule == READ_ONLY and clause.opens("NO") and (is_long or _describes(clause)):
        return True  # "…(no changes yet)."
    if not in_a_file and any(holds(lead, "NARRATES") for lead in leads[:1]):
        return True
    return rule.mode in ("forbid", "only") and (
        _leaves_it_to_judgment(clause)
        or (in_a_file and (_has_a_condition(rule, clause, leads) or _is_narrowed(rule, clause) or _describes(clause)))
    )


def _leaves_it_to_judgment(clause: Clause) -> bool:
    """The gate can tell whether the human asked, but not whether a thing is "necessary"."""
    rest = [*clause.body, *clause.after]
    index = first(rest, "EXCEPT")
    if index is None or holds(rest[:index], "NOT", "NO"):  # It belongs to a later ban.
        return holds(clause.opening, "TRIES")
    return not holds(rest[index:], "CONSENT", "I", "HUMAN")


def _has_a_condition(rule: Rule, clause: Clause, leads: Leads) -> bool:
    """In a prompt, "for this fix" is about the task in hand. In a file it is about some tasks out of many."""
    is_sweeping = rule.mode == "only" or rule in (READ_ONLY, _NO_COMMITS)
    fronts = [clause.front, *(lead for lead in leads if is_sweeping and at(lead, 0).has("IF", "FOR"))]
    if any(front and not holds(front, "ALWAYS", "FILLER", "OURS", "ALL") for front in fronts):
        return True
    rest = [*clause.body, *clause.after[: 3 if at(clause.after, 0).text == "," else 0]]
    if (index := first(rest, "UNLESS", "IF", "TASK")) is not None:
        return not holds([*rest[index:], *clause.after], "CONSENT", "HUMAN")
    # "Where it is not…", and which tasks need a plan first, a file cannot say.
    return clause.sentence.tokens[0].has("QUESTION") or (rule == READ_ONLY and clause.opens("ASK"))


def _is_narrowed(rule: Rule, clause: Clause) -> bool:
    """As in "never commit this", "these tests", or "the dates in config.json"."""
    body = clause.body
    if rule.subject not in PATH_SUBJECTS:
        goes_on = any(a.text == "here" and not b.tags for a, b in pairwise(body))
        is_prose = rule.subject == "change" and not holds(clause.tokens, "RENAME", "DELETE", "KEEPS")
        return goes_on or is_prose or (rule.subject == "act" and at(body, 1).has("IT"))
    if rule.value == EVERYWHERE:  # "Don't refactor working code", "do not create files manually".
        return (clause.opens("NOT") and not clause.head.has("TOUCH")) or clause.has("BY_HAND") or clause.inferred
    words = body[first(body, "PATH", "AREA") or len(body) : first(body, "UNLESS", "BUT", "OUTSIDE", "IS")]
    if clause.has("PATH"):
        return not only(words[: first(words, "OR")], *_AMONG_PATHS)
    return holds(body[1:4], "THESE") or not only(words, *_AMONG_PATHS)


def _describes(clause: Clause) -> bool:
    """A negation in the middle of a sentence may share its subject: "it parses them but does not run them"."""
    opener, sentence = clause.tokens[0], clause.sentence
    if opener is sentence.tokens[0] or not clause.opens("NOT", "NO") or (clause.inferred and not clause.has("NOT")):
        return False
    mark, subject = sentence.line.text[: opener.start].rstrip()[-1:], sentence.tokens[0]
    has_a_verb = clause.head.has("EDIT", "DELETE", "RUN", "USE", "ADD", "CREATE", "ACT", "RENAME", "READ", "SKIP")
    if subject.has("DEFINITE", "INDEFINITE", *THINGS) and not (has_a_verb and clause.has("FIRM")):
        return True  # "`--dry-run` shows a change without making it."
    if clause.opens("NO"):
        return mark == "(" or sentence.line.form == "row"
    has_a_subject = holds(sentence.tokens[: sentence.tokens.index(opener)], "IS", "FACT")
    carries_on = opener.has("MUST_NOT") or (opener.has("BUT", "AND") and mark.isalnum() and has_a_subject)
    return (carries_on and not clause.has("IS")) or not clause.has("FIRM", "TECH", "COMMAND", "CONSTRUCT", "NAME")
