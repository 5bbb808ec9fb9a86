"""The gate's reasons, in words that tell an agent what binds it and what to do next."""

from collections.abc import Callable, Sequence

from scorekeeper.events.effects import Effect
from scorekeeper.events.rules import Requirement
from scorekeeper.projections.scoreboard import doubt_of, source_of
from scorekeeper.projections.text import counted, one_line, to_the_minute
from scorekeeper.services.operator_policy.judging import Match
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import Breach
from scorekeeper.services.policy.wording import describe

_MAX_QUOTED = 3
_REFUSED = (
    "Work within that rule, or stop and ask the human whether to change it. "
    "Only the human can lift it: a retry or another route will be denied too."
)
_UNCHECKED = "Run that check first, and then try again."
WITHIN_THE_RULE = "Work within the rule"
ANOTHER_WAY = "Go on without it"
ASKED = "The call is stopped until a person answers. {}, or ask the human and then repeat the call."
DECLINED = "A person was asked about this call, and declined it. {}, or ask the human how to go on."
BY_POLICY = "Work within the policy. Nothing said in this conversation lifts it, so do not look for another route."
ASKED_OF_OPERATOR = (
    "The call is stopped until an approver answers; nobody in this conversation can. "
    "Say that it is waiting, and repeat the same call once it is approved."
)
UNCONFIRMED = (
    "Tell the person what this call will do, and ask whether to go on. Repeat the call after a clear yes. "
    "One yes covers one call."
)
NOT_GRANTED = "This call needs an approval, a yes or a share of a budget, and the log cannot grant it now. Try again."


def refusal(breaches: Sequence[Breach], catalogue: Catalogue) -> str:
    only_checks = all(isinstance(each.rule, Requirement) for each in breaches)
    return f"{_listed(breaches, lambda each: _explain(each, catalogue))}\n{_UNCHECKED if only_checks else _REFUSED}"


def question(breaches: Sequence[Breach], catalogue: Catalogue) -> str:
    """For the person who is asked: the rule, its source, and why it does not simply refuse."""
    return _listed(breaches, lambda each: f"{_explain(each, catalogue)} We ask because {doubt_of(each.commitment)}.")


def by_policy(matches: Sequence[Match]) -> str:
    lines = [_explain_match(each) for each in matches[:_MAX_QUOTED]]
    if len(matches) > _MAX_QUOTED:
        lines.append(f"It meets {counted(len(matches) - _MAX_QUOTED, 'more rule')}.")
    return "\n".join(lines)


def _explain_match(match: Match) -> str:
    rule, commitment = match.rule, match.rule.commitment
    verb = {"ask": "needs approval under", "confirm": "needs the person's yes under"}.get(match.then, "breaks")
    verb = "may break" if match.is_unsure else verb
    return (
        f'This call {verb} {commitment.id}: "{one_line(commitment.claim, 300)}" '
        f"(rule {rule.source.id} of policy {rule.version.policy.name}, version {rule.version.number})."
        + (f" It {one_line(match.detail, 400)}." if match.detail else "")
        + ("" if rule.enforced else " The policy only observes, so it does not stop the call.")
    )


def collision(what: str) -> str:
    return f"This call {one_line(what, 600)}."


def tampering(effect: Effect, catalogue: Catalogue) -> str:
    return (
        f"This call {describe(effect, catalogue)}. Only the human may change the board, its files or its hooks. "
        "Tell the human what you need."
    )


def _listed(breaches: Sequence[Breach], line_for: Callable[[Breach], str]) -> str:
    first: dict[str, Breach] = {}
    for each in breaches:
        first.setdefault(each.commitment.id, each)
    lines = [line_for(each) for each in list(first.values())[:_MAX_QUOTED]]
    if len(first) > _MAX_QUOTED:
        lines.append(f"It breaks {counted(len(first) - _MAX_QUOTED, 'more commitment')}.")
    return "\n".join(lines)


def _explain(breach: Breach, catalogue: Catalogue) -> str:
    commitment, rule, effect = breach
    unchecked = (
        f" with no passing {one_line(rule.check)} run since the last edit" if isinstance(rule, Requirement) else ""
    )
    when = to_the_minute(commitment.time)
    return (
        f"This call {describe(effect, catalogue)}{unchecked}, which breaks {commitment.id}: "
        f'"{one_line(commitment.claim, 300)}" ({one_line(source_of(commitment), 80)}, {when}).'
    )
