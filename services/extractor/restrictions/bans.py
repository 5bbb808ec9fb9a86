"""What must not be done: "don't touch api/", "no new dependencies", "I'll push it myself"."""

from scorekeeper.events.effects import PATH_SUBJECTS, Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions.wording import READ_ONLY, Rules, Wording, on_writing
from scorekeeper.services.extractor.targets import Targets, ban
from scorekeeper.services.extractor.tokens import at, first, holds, only, values


def bans(wording: Wording) -> list[Rules]:
    """For a clause that opens with "don't", "no" or "ask before"."""
    if not _forbids(wording.clause) or _leaves_it_to_judgment(wording.clause):
        return []
    found = _targets(wording)
    if found.outside and not found.paths:
        return [on_writing(found.outside, "only")]
    on_paths = [rule for rule in found.rules if rule.subject in PATH_SUBJECTS]
    others: list[Rules] = [
        (rule,) for rule in found.rules if rule not in on_paths and not _is_qualified(rule, wording.clause)
    ]
    exceptions = (*on_writing(found.outside, "permit"), *wording.spared(on_paths))
    return [(*on_paths, *exceptions), *others] if on_paths else others


def reserved_acts(clause: Clause) -> list[Rules]:
    """Acts kept for the human: "I'll push it myself", "leave committing to me", "only commit when I ask"."""
    if not clause.has("ACT") or not (_is_the_humans(clause) or _waits_for_the_human(clause)):
        return []
    return [(ban("act", act),) for act in dict.fromkeys(clause.values("ACT"))]


def _is_the_humans(clause: Clause) -> bool:
    head = clause.head
    mine = clause.has("SELF") and (clause.opens("WILL", "I") or head.has("LEAVE")) and not head.text.endswith("ed")
    # "Nothing gets pushed today" is an order, where "nothing gets pushed" may be a bug.
    is_ruled_out = head.has("NOTHING") and at(clause.body, 1).has("IS") and clause.has("TASK", "OBLIGED")
    return mine or is_ruled_out or (head.orders("LEAVE") and clause.has("UNDONE"))


def _waits_for_the_human(clause: Clause) -> bool:
    head, sentence = clause.head, clause.sentence
    only_if = sentence.has("ONLY_IF") or (clause.has("ONLY") and clause.has("IF", "VIA"))
    on_request = head.has("ACT") and sentence.has("CONSENT") and only_if
    needs_leave = (head.has("ACT") and clause.has("NEEDS")) or (head.has("NOTHING") and clause.has("UNLESS"))
    before = first(clause.tokens, "BEFORE") or 0
    wants_to_see = head.has("SHOWS_ME") or (head.has("SEES") and holds(clause.opening, "I", "I_WANT_TO"))
    looks_first = before > 0 and wants_to_see and not holds(clause.tokens[:before], "ACT")
    return on_request or looks_first or (needs_leave and clause.has("CONSENT")) or clause.has("PAST_ME")


def _forbids(clause: Clause) -> bool:
    head = clause.head
    is_past = head.text.endswith("ed") and (head.has("ACT") or head.is_past) and not clause.opens("NO")
    # "can't push" with no subject is a complaint, and "we can't deploy" is news.
    is_unable = clause.has("UNABLE") and not clause.opens("YOU") and not head.has("USE", "ADD")
    # "I said commit, not push."
    is_a_contrast = clause.tokens[0].text == "not" and clause.has("ACT") and not clause.opens("YOU")
    return bool(clause.body) and not (is_past or is_unable or is_a_contrast or clause.sentence.line.introduces)


def _leaves_it_to_judgment(clause: Clause) -> bool:
    """The gate can tell whether the human asked, but not whether a thing is "necessary"."""
    rest = [token for token in clause.sentence.tokens if token.start > clause.head.start]
    index = first(rest, "EXCEPT")
    if index is None or holds(rest[:index], "NOT", "NO"):  # It belongs to a later ban.
        return False
    return not holds(rest[index:], "CONSENT", "I", "HUMAN")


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
    """A command may be banned only until something else is done, or without some flag; an act, only for secrets."""
    if clause.has("SECRETS") and rule.value in (Act.COMMIT, Act.PUSH, "print"):  # "Never commit, print or log keys."
        return at(clause.body, 1).has("AND")
    waits = clause.has("UNTIL") and not clause.has("CONSENT") and not clause.opens("ASK")
    with_more = any(each.startswith(rule.value + " ") for each in values(clause.sentence.tokens, "COMMAND"))
    return rule.subject == "run" and (waits or with_more)
