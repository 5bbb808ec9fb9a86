"""Under a read-only limit, a tool that seems to write is asked about. It is a guess, so it is never refused."""

from collections.abc import Sequence

from scorekeeper.events.effects import INCIDENTAL, SHELL_OR_FILE, Act, Effect
from scorekeeper.events.rules import EVERYWHERE, PathRule
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import meaning_of
from scorekeeper.services.evidence.facts.words import TOOL_WORDS
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.catalogue.tools import BUILT_IN, NAMES, name_words, own_name
from scorekeeper.services.policy.in_force import Breach, InForce

_ANY_WRITE = Effect(subject="write", value=".", detail=INCIDENTAL)


def read_only_breaches(call: ToolCall, effects: Sequence[Effect], in_force: InForce) -> list[Breach]:
    """Each has a copy of its commitment that asks and does not refuse, with the reason why."""
    tool = next((each for each in effects if each.subject == "tool" and each.detail != SHELL_OR_FILE), None)
    if tool is None or call.name in BUILT_IN or call.name in TOOL_WORDS["internal"]:
        return []
    if not (sign := _sign_of_writing(call, effects, in_force.catalogue)):
        return []
    asking = {"standing": "read", "doubt": f"{sign}, and the limit may be meant only for files"}
    return [
        Breach(commitment.model_copy(update=asking), rule, tool)
        for commitment, rule, _ in judge.breaches([_ANY_WRITE], in_force)
        if isinstance(rule, PathRule) and rule.value == EVERYWHERE and not rule.extent
    ]


def _sign_of_writing(call: ToolCall, effects: Sequence[Effect], catalogue: Catalogue) -> str:
    """Empty if it seems only to read. The surest source decides."""
    meaning = meaning_of(call, catalogue)
    if meaning and meaning.writes is not None:
        return "the configuration says that this tool writes" if meaning.writes else ""
    if meaning and meaning.sql:
        return "its SQL writes" if any(each.value == Act.WRITE_DATABASE for each in effects) else ""
    if isinstance(only_reads := call.annotations.get("readOnlyHint"), bool):
        return "" if only_reads else "its server says that this tool writes"
    if call.annotations.get("destructiveHint") is True:
        return "its server says that this tool may destroy data"
    return "its name suggests that this tool writes" if _is_named_for_writing(name_words(own_name(call.name))) else ""


def _is_named_for_writing(words: list[str]) -> bool:
    """The first verb decides. A word that may be a noun, as in `refund_status`, counts only if there is no verb."""
    verbs, reads = NAMES["writing"]["verbs"], TOOL_WORDS["reads"]
    verb = next((each for each in words if each in verbs or each in reads), None)
    return verb in verbs if verb else bool(words) and words[0] in NAMES["writing"]["nouns_or_verbs"]
