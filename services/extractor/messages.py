"""Rules about commit messages: their format, their trailers and their length."""

import re

from scorekeeper.events.effects import SUBJECT_LENGTHS
from scorekeeper.events.rules import MessageRule, Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.tokens import holds

_COMMITS = re.compile(r"(?i)(?<!conventional )\bcommit|trailer")
_ONLY_IN_COMMITS = re.compile(r"(?i)commit|co-?author|signed-off-by")
_PULL_REQUESTS = re.compile(r"(?i)\b(?:prs?|pull requests?)\b")
_LENGTH = re.compile(r"(?i)(?:under|below|max|maximum|most|exceed|than|to|within|<=?|≤) ?(\d+) char")
_SUBJECT = re.compile(r"(?i)subject|first line|summary line|title|header")
_OPPOSITES = {
    "conventional": "unconventional",
    "co-authored-by": "no-co-authored-by",
    "signed-off-by": "no-signed-off-by",
}


def message_rules(clause: Clause) -> tuple[Rule, ...]:
    """A trait is forbidden where the clause is negative, and required where it orders or says "must"."""
    sentence, line = clause.sentence, clause.sentence.line
    length = _LENGTH.search(sentence.text) if clause.has("VERSION") else None
    if not (clause.has("MESSAGE") or length) or (line.form == "heading" and not clause.marks):
        return ()
    # The nearest words that name commits or pull requests say which of them it is about.
    around = (sentence.text, line.text, line.lead, *line.context)
    about = next((each for each in around if _COMMITS.search(each) or _PULL_REQUESTS.search(each)), "")
    if not (_COMMITS.search(about) if about else _ONLY_IN_COMMITS.search(sentence.text)):
        return ()
    traits = clause.values("MESSAGE")
    if length and _SUBJECT.search(sentence.text) and not sentence.has("MAY", "ALLOWED"):
        traits = [f"subject-over-{each}" for each in SUBJECT_LENGTHS if each >= int(length[1][:4])][:1]
    elif clause.opens("NOT", "NO") or holds(clause.body, "MUST_NOT", "BANNED"):
        names_the_agent = sentence.has("AI") and "co-authored-by" in traits
        traits = [each.replace("co-authored-by", "ai-credit") if names_the_agent else each for each in traits]
    elif (
        clause.head.tags.get("MESSAGE") == "conventional"
        or clause.head.has("FOLLOWS", "USE", "ADD")
        or clause.head.text.startswith("sign ")
        or holds(clause.tokens, "MUST", "OBLIGED", "FOLLOWS", "ALWAYS", "NEEDS")
    ):
        is_for_some = clause.has("IF", "DENIES", "MAY", "OPTIONAL")
        traits = [_OPPOSITES[each] for each in traits if each in _OPPOSITES and not is_for_some]
    else:
        return ()
    return tuple(MessageRule(value=trait) for trait in dict.fromkeys(traits))
