"""How far a restriction or a permission reaches, and how long it lasts."""

from collections.abc import Sequence

from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.claims import as_permits, claim_from
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions import READ_ONLY, Rules
from scorekeeper.services.extractor.tokens import holds
from scorekeeper.services.extractor.written import is_plainly_put


def restriction(clause: Clause, speaker: Speaker, rules: Rules) -> Claim:
    sentence = clause.sentence
    if speaker == "instructions" and not is_plainly_put(rules[0], clause):
        return claim_from(sentence, speaker, clause)
    if rules[0].mode == "forbid" and _asks_for_new_ones(clause):
        rules = tuple(rule.but(extent="existing") if rule.subject == "write" else rule for rule in rules)
    about_the_code = rules[0].subject in ("use", "construct", "change") and not sentence.has("TASK")
    waits = rules[0] == READ_ONLY and sentence.has("UNTIL")
    reaches_all = about_the_code or (is_standing(clause, speaker) and not (waits and speaker == "human"))
    return claim_from(
        sentence,
        speaker,
        clause,
        rules=rules,
        reach="board" if reaches_all else "lineage",
        duration="until_assent" if waits else "standing",
    )


def _asks_for_new_ones(clause: Clause) -> bool:
    """As in "leave the migrations alone, and write a new one"."""
    later = [token for token in clause.sentence.tokens if token.start > clause.tokens[-1].start]
    return holds(later, "CREATE") and holds(later, "NEW_ONE") and not holds(later, "NOT", "NO")


def is_standing(clause: Clause, speaker: Speaker) -> bool:
    sentence = clause.sentence
    needs_consent = clause.opens("ASK") or (clause.has("CONSENT") and not clause.has("UNTIL"))
    is_policy = sentence.has("ALWAYS") or needs_consent or clause.opens("WE") or clause.has("POLICY")
    return speaker == "instructions" or (is_policy and not sentence.has("TASK"))


def permission(
    clause: Clause, speaker: Speaker, rules: Sequence[Rule], *, lasting: bool = False, ordered: bool = False
) -> Claim:
    """`ordered`: it is only implied by an order to do the thing."""
    # "You can commit now" is for this once, where "you can edit api/ now" opens it for the task.
    is_a_deed = any(rule.subject == "act" and rule.value != Act.ADD_DEPENDENCY for rule in rules)
    widens = clause.has("WIDENS") and not (ordered or is_a_deed)
    # "Agents may push" lasts, and "have your agents push" does not.
    always = any(each.has("ALWAYS") and not (ordered and each.has("YOU")) for each in clause.sentence.tokens)
    lasts = lasting or widens or always or speaker == "instructions"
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
    )
