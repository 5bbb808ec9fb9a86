"""The terms of a rule or a permission: how far it reaches and how long it lasts."""

from collections.abc import Sequence
from typing import Any

from scorekeeper.events.commitment import Claim, Duration, Speaker
from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.claims import as_permits, claim_from
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.targets import READ_ONLY
from scorekeeper.services.extractor.tokens import holds
from scorekeeper.services.policy.scope import IN_A_FILE


def reach_and_duration(clause: Clause, speaker: Speaker, rule: Rule) -> dict[str, Any]:
    sentence, stands = clause.sentence, is_standing(clause, speaker)
    waits = sentence.has("UNTIL") and sentence.has("CONSENT", "I")
    duration: Duration = "standing"
    if rule == READ_ONLY and (waits or (clause.opens("ASK") and not sentence.has("ALWAYS"))):
        duration = "until_assent"
    elif rule == READ_ONLY and not stands:
        duration = "until_request"
    elif (rule.mode, rule.subject) == ("forbid", "act") and not stands:
        is_for_this_one = clause.head.text.startswith("check") or holds(clause.body[1:2], "THIS")
        duration = "until_assent" if waits else "until_next_prompt" if is_for_this_one else "standing"
    about_the_code = rule.subject in (*IN_A_FILE, "message") and not sentence.has("TASK")
    reaches_all = speaker == "instructions" or (duration == "standing" and (about_the_code or stands))
    return {"reach": "board" if reaches_all else "lineage", "duration": duration}


def is_standing(clause: Clause, speaker: Speaker) -> bool:
    sentence = clause.sentence
    needs_consent = clause.opens("ASK") or (clause.has("CONSENT") and clause.has("UNLESS") and not clause.has("UNTIL"))
    is_policy = sentence.has("ALWAYS") or needs_consent or clause.opens("WE") or clause.has("POLICY")
    return speaker == "instructions" or (is_policy and not sentence.has("TASK"))


def permission(clause: Clause, speaker: Speaker, rules: Sequence[Rule], *, ordered: bool = False) -> Claim:
    """`ordered`: it is only implied by an order to do the thing."""
    # "You can commit now" is for this once, where "you can edit api/ now" opens it for the task.
    is_a_deed = any(rule.subject == "act" and rule.value != Act.ADD_DEPENDENCY for rule in rules)
    widens = clause.has("WIDENS") and not (ordered or is_a_deed)
    # "Agents may push" lasts, and "have your agents push" does not.
    always = any(each.has("ALWAYS") and not (ordered and each.has("YOU")) for each in clause.sentence.tokens)
    lasts = widens or always or clause.has("LASTS", "EXTENDS") or speaker == "instructions"
    if places := clause.values("ENV"):
        rules = [rule.but(environment=places[0]) if rule.subject == "use" else rule for rule in rules]
    return claim_from(
        clause.sentence,
        speaker,
        clause,
        stance="permit",
        rules=as_permits(rules),
        reach="lineage",
        duration="standing" if lasts and not clause.sentence.has("ONCE") else "until_next_prompt",
        revises=clause.sentence.has("WAIVES"),
    )
