"""A policy's versions as they arrive, and recorded calls held against them."""

from scorekeeper.events import ids
from scorekeeper.events.actions import Action, Call
from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS
from scorekeeper.events.inputs import ApplyPolicy
from scorekeeper.events.json_values import dumped
from scorekeeper.events.passes import Charge, Pass
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.events.stages import Op
from scorekeeper.projections import policies
from scorekeeper.projections.board import PastCall
from scorekeeper.services.detector import asks, passes
from scorekeeper.services.detector.draft import Draft
from scorekeeper.services.operator_policy.compiled import compiled
from scorekeeper.services.operator_policy.history import History
from scorekeeper.services.operator_policy.judging import Attempt, Judge, Match

MAX_RECALLED_ARGUMENTS = 16_000
"""Characters of one call's arguments that are kept whole for later conditions."""
_REASONS = {"ask": "was not approved", "confirm": "came without the person's yes"}


def apply(command: ApplyPolicy, draft: Draft) -> None:
    """To apply the same policy again makes no new version."""
    old = _held(command.policy.name, draft)
    if old is None or old.policy != command.policy:
        version = PolicyVersion(
            policy=command.policy,
            number=old.number + 1 if old else 1,
            applied_by=draft.reading.by,
            applied_at=draft.time,
            receipt_id=draft.receipt_id,
        )
        adopt(version, draft)


def adopt(version: PolicyVersion, draft: Draft) -> None:
    """Two gateways may send two versions in either order, and the later version stands."""
    if (old := _held(version.policy.name, draft)) and old.number >= version.number:
        return
    draft.policy, reason = version, f"version {version.number} of policy {version.policy.name}"
    for each in [draft.put(each) for each in policies.changes(draft.board, version)]:
        if each.live:
            replaced = filter(None, map(draft.get, each.supersedes))
            draft.rule(Op.SUPERSEDE if each.supersedes else Op.ASSERT, each, replaced, reason=reason)
        elif not each.superseded_by:
            draft.rule(Op.RETRACT, each, reason=reason)


def _held(name: str, draft: Draft) -> PolicyVersion | None:
    return next((each for each in draft.board.policies() if each.policy.name == name), None)


class RecordedCalls:
    """One turn's calls, in order."""

    def __init__(self, draft: Draft) -> None:
        self._draft, self._history = draft, History(draft.board)
        has_any = draft.reading.calls and draft.board.policies()
        versions = [*policies.adopted(draft.board), *policies.inherited(draft.board, draft.holders)] if has_any else ()
        self._policies = [compiled(each, draft.catalogue) for each in versions]

    def note(self, index: int, call: Action) -> None:
        draft, kept = self._draft, self._kept(call)
        draft.kept_calls[index] = kept
        granted = passes.close(call, draft)
        if self._policies:
            self._judge(index, call, granted)
            self._history.add(PastCall.of(kept, draft.actor.agent))

    def _kept(self, call: Action) -> Call:
        """A result that is longer than a quote is kept only if a condition on this board may read it."""
        recalls = [each for policy in self._policies for each in policy.recalls if each.includes(call.tool)]
        fields: dict[str, object] = {}
        if any(each.results for each in recalls) or (call.outcome and len(call.output) <= MAX_QUOTE_CHARACTERS):
            fields["result"] = call.output
        if recalls and len(dumped(call.input)) <= MAX_RECALLED_ARGUMENTS:
            fields["arguments"] = call.input
        return call.as_call(**fields)

    def _judge(self, index: int, call: Action, granted: Pass | None) -> None:
        draft = self._draft
        if granted is None and call.failed and passes.was_stopped(call, draft):
            return  # The harness is recording the gate's own denial.
        attempt = Attempt(
            draft.board.name, draft.actor.agent, call.tool, call.input, call.effects, draft.time, draft.project.checks
        )
        matches = [each for each in Judge(attempt, self._history).matches(self._policies) if self._bound_then(each)]
        broken, charges = self._with_budgets(matches, is_counted=granted is not None)
        yes = granted.yes if granted else ""
        if not yes and any(each.then == "confirm" for each in broken):
            yes = passes.unused_yes(draft)
        excused = asks.excused(call, draft) if any(each.then == "ask" for each in broken) else ()
        for each in draft.each(broken):
            if not (each.rule.commitment.id in excused or (each.then == "confirm" and yes)):
                _report(each, index, call, draft)
        if granted and yes != granted.yes:
            draft.put_pass(granted.but(yes=yes))
        elif granted is None and (yes or (charges and not call.failed)):
            # The input's hash and not its receipt, so that `replay --into` does not count the call again.
            pass_id = ids.pass_id(draft.reading.input_hash, str(index))
            ungated = Pass(id=pass_id, status="ungated", call_key=call.call_key, time=draft.time, call=index)
            draft.put_pass(ungated.but(yes=yes, charges=() if call.failed else tuple(charges)))

    def _bound_then(self, match: Match) -> bool:
        return not self._draft.predates(self._draft.get(match.rule.commitment.id) or match.rule.commitment)

    def _with_budgets(self, matches: list[Match], *, is_counted: bool) -> tuple[list[Match], list[Charge]]:
        """The rules that the call breaks, and the charges that no grant has counted yet."""
        broken, charges = [each for each in matches if each.charge is None], []
        for match in () if is_counted else matches:
            if match.charge:
                excess = self._draft.ledger.excess(match.charge, self._draft.time, has_run=True)
                charges.append(match.charge.model_copy(update={"checked": excess is None}))
                broken += [match._replace(detail=excess)] if excess else []
        return broken, charges


def _report(match: Match, index: int, call: Action, draft: Draft) -> None:
    """No challenger is made: there is nothing for a person on this board to settle."""
    rule = match.rule
    what = match.detail or _REASONS.get(match.then, "breaks it")
    draft.rule(
        Op.BRANCH_CONFLICT,
        None,
        [rule.commitment],
        reason=f"rule {rule.source.id} of policy {rule.version.policy.name}: the call {what}",
        quote=call.shown,
        calls=(index,),
    )
