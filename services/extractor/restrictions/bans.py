"""What must not be done: "don't touch api/", "no new dependencies", "I'll push it myself"."""

from scorekeeper.events.rules import PATH_SUBJECTS, Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions.wording import READ_ONLY, Rules, Wording, on_writing
from scorekeeper.services.extractor.targets import Targets, ban
from scorekeeper.services.extractor.tokens import at, first, only, values


def bans(wording: Wording) -> list[Rules]:
    """For a clause that opens with "don't", "no" or "ask before"."""
    if not _forbids(wording.clause):
        return []
    found = _targets(wording)
    if found.outside and not found.paths:
        return [on_writing(found.outside, "only")]
    on_paths = [rule for rule in found.rules if rule.subject in PATH_SUBJECTS]
    others: list[Rules] = [
        (rule,) for rule in found.rules if rule not in on_paths and not _is_qualified(rule, wording.clause)
    ]
    return [(*on_paths, *on_writing(found.outside, "permit")), *others] if on_paths else others


def reserved_acts(clause: Clause) -> list[Rules]:
    """Acts kept for the human: "I'll push it myself", "leave committing to me", "only commit when I ask"."""
    head, sentence = clause.head, clause.sentence
    mine = clause.has("SELF") and (clause.opens("WILL", "I") or head.has("LEAVE")) and not head.text.endswith("ed")
    only_if = sentence.has("ONLY_IF") or (clause.has("ONLY") and clause.has("IF", "VIA"))
    on_request = head.has("ACT") and sentence.has("CONSENT") and only_if
    needs_leave = clause.has("CONSENT") and (
        (head.has("ACT") and clause.has("NEEDS")) or (head.has("NOTHING") and clause.has("UNLESS"))
    )
    if not (mine or on_request or needs_leave):
        return []
    return [(ban("act", act),) for act in dict.fromkeys(clause.values("ACT"))]


def _forbids(clause: Clause) -> bool:
    head = clause.head
    is_past = head.text.endswith("ed") and (head.has("ACT") or head.is_past) and not clause.opens("NO")
    # "can't push" with no subject is a complaint, and "we can't deploy" is news.
    is_unable = clause.has("UNABLE") and not clause.opens("YOU") and not head.has("USE", "ADD")
    is_a_contrast = clause.tokens[0].text == "not" and head.has("ACT")  # "I said commit, not push."
    return bool(clause.body) and not (is_past or is_unable or is_a_contrast or clause.sentence.line.introduces)


def _targets(wording: Wording) -> Targets:
    found, head, body = wording.targets(), wording.clause.head, wording.clause.body
    if found.rules:
        return found
    if head.has("PATH"):  # "Not legacy/."
        return wording.targets(verb="EDIT")
    means = first(body, "VIA")
    if means and not body[means].has("DET") and at(body, means + 1).has("CONSTRUCT", "COMMAND"):
        return wording.targets(body[means + 1 :])  # "Don't silence errors with `@ts-ignore`."
    if head.has("FIXES") and only(body[1:], "IT", "TAIL"):  # "Don't fix it yet."
        return Targets([READ_ONLY])
    return found


def _is_qualified(rule: Rule, clause: Clause) -> bool:
    """A command may be banned only until something else is done, or only without some flag."""
    waits = clause.has("UNTIL") and not clause.has("CONSENT") and not clause.opens("ASK")
    with_more = any(each.startswith(rule.value + " ") for each in values(clause.sentence.tokens, "COMMAND"))
    return rule.subject == "run" and (waits or with_more)
