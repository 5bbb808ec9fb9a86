"""What the wording of a rule shows about how sure it is. `standings` turns that into a standing."""

from collections.abc import Sequence

from scorekeeper.events.effects import PATH_SUBJECTS, Act
from scorekeeper.events.rules import EVERYWHERE, Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.standings import Grounds, Setting
from scorekeeper.services.extractor.targets import CLOSERS, READ_ONLY, ban
from scorekeeper.services.extractor.tokens import Token, at, first, holds, only

_SHORT_SENTENCE_TOKENS = 20
_NO_COMMITS = ban("act", Act.COMMIT.value)
_AMONG_PATHS = ("PATH", "AREA", "FILES", "FOLDER", "PAGES", "DET", "IN", "IS", *CLOSERS)


def grounds_for(rule: Rule, clause: Clause, setting: Setting, leads: Sequence[Sequence[Token]]) -> Grounds:
    """`leads` are the tokens of each lead-in and heading above the clause."""
    sentence, is_a_limit = clause.sentence, rule.mode in ("forbid", "only")
    for_some_cases = is_a_limit and _leaves_it_to_judgment(clause)
    is_long = len(sentence.tokens) > _SHORT_SENTENCE_TOKENS
    if setting != "instructions" and any(holds(lead, "NARRATES") for lead in leads[:1]):
        for_some_cases = True
    if rule == READ_ONLY and clause.opens("NO"):
        for_some_cases |= _describes(clause) or len(sentence.tokens) > 2 * _SHORT_SENTENCE_TOKENS
    if setting == "instructions" and is_a_limit:
        for_some_cases |= _has_a_condition(rule, clause, leads) or _is_narrowed(rule, clause) or _describes(clause)
    return Grounds(
        setting,
        is_a_choice=rule.mode == "choose",
        is_sweeping=rule == READ_ONLY or rule.mode == "only",
        in_a_table=sentence.line.form == "row",
        for_some_cases=for_some_cases,
        inferred=_is_inferred(rule, clause),
        qualified=is_long or bool(clause.front or sentence.line.lead) or holds(clause.tokens[1:], "IF"),
    )


def _is_inferred(rule: Rule, clause: Clause) -> bool:
    if clause.inferred and not (clause.opens("ASK") or clause.sentence.line.lead):
        return True
    names_a_path = any(
        (each.has("PATH") and not each.text.replace("/", "", 1).isalpha()) or each.text[-1:] == "/"
        for each in clause.body
    )
    if rule.mode == "only":
        is_addressed = clause.opens("YOU", "ONLY", "NOT") or clause.head.has("TOUCH", "STAY", "EDITS", "YOURS")
        return not (is_addressed and names_a_path)
    if rule == READ_ONLY and not clause.opens("NOT", "NO", "ASK", "YOU"):  # "Read-only" is also said of a product.
        return not (clause.has("ROLE", "LOOKS", "NOTHING") and clause.tokens[0] is clause.sentence.tokens[0])
    is_named = clause.has("FILES", "EDITS", "READ_ONLY", "LOOKS") if rule.value == EVERYWHERE else names_a_path
    if rule.subject in (*PATH_SUBJECTS, "stage") and not is_named:
        return True
    # "No changes" is as often a report as an order.
    is_firm = holds(clause.opening, "FIRM") and not (rule == READ_ONLY and clause.opening[-1].text == "no")
    return clause.opens("NOT", "NO") and not is_firm


def _leaves_it_to_judgment(clause: Clause) -> bool:
    """The gate can tell whether the human asked, but not whether a thing is "necessary"."""
    rest = [*clause.body, *clause.after]
    index = first(rest, "EXCEPT")
    if index is None or holds(rest[:index], "NOT", "NO"):  # It belongs to a later ban.
        return holds(clause.opening, "TRIES")
    return not holds(rest[index:], "CONSENT", "I", "HUMAN")


def _has_a_condition(rule: Rule, clause: Clause, leads: Sequence[Sequence[Token]]) -> bool:
    """In a prompt, "for this fix" is about the task in hand. In a file it is about some tasks out of many."""
    is_sweeping = rule.mode == "only" or rule in (READ_ONLY, _NO_COMMITS)
    fronts = [clause.front, *(lead for lead in leads if is_sweeping and at(lead, 0).has("IF", "FOR"))]
    if any(front and not holds(front, "ALWAYS", "FILLER", "OURS", "ALL") for front in fronts):
        return True
    rest = [*clause.body, *clause.after[: 3 if at(clause.after, 0).text == "," else 0]]
    if (index := first(rest, "UNLESS", "IF", "TASK")) is None:
        return rule == READ_ONLY and clause.opens("ASK")  # Which tasks need a plan first, a file cannot say.
    return not holds([*rest[index:], *clause.after], "CONSENT", "HUMAN")


def _is_narrowed(rule: Rule, clause: Clause) -> bool:
    """As in "never commit this", "these tests", or "the dates in config.json"."""
    body = clause.body
    if rule.subject not in PATH_SUBJECTS:
        return rule.subject == "act" and at(body, 1).has("IT")
    words = body[first(body, "PATH", "AREA") or len(body) : first(body, "UNLESS", "BUT", "OUTSIDE", "IS")]
    if clause.has("PATH"):
        return not only(words[: first(words, "OR")], *_AMONG_PATHS)
    return holds(body[1:4], "THESE") or not only(words, *_AMONG_PATHS)


def _describes(clause: Clause) -> bool:
    """A negation in the middle of a sentence may share its subject: "it parses them but does not run them"."""
    opener, sentence = clause.tokens[0], clause.sentence
    if opener is sentence.tokens[0] or (clause.inferred and not clause.has("FIRM")) or not clause.opens("NOT", "NO"):
        return False
    mark = sentence.line.text[: opener.start].rstrip()[-1:]
    if clause.opens("NO"):
        return mark == "(" or sentence.line.form == "row"
    has_a_subject = holds(sentence.tokens[: sentence.tokens.index(opener)], "IS", "FACT")
    carries_on = opener.has("MUST_NOT") or (opener.has("BUT", "AND") and mark.isalnum() and has_a_subject)
    return (carries_on and not clause.has("IS")) or not clause.has("FIRM", "TECH", "COMMAND", "CONSTRUCT", "NAME")
