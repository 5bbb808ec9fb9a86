"""Which policies bind a board, and their rules as commitments.

A version is applied once, on the board of policies. Another board adopts it with its own next input, so one call
reaches any number of boards. Until then the gate and the renderings look it up there. The detector never does.
"""

from collections.abc import Sequence

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor, Commitment, Entitlement
from scorekeeper.events.policies import POLICY_BOARD, PolicyRule, PolicyVersion, RuleOrigin
from scorekeeper.projections.board import INHERITED, Board

POLICY_TAG = "policy:"
_SHOWN_CHARACTERS = 200


def adopted(board: Board) -> list[PolicyVersion]:
    """Those that bind it by its own log."""
    return [each for each in board.policies() if each.policy.covers(board.name)]


def unadopted(board: Board) -> list[PolicyVersion]:
    """The newer versions that change what binds it."""
    if not (applied := board.neighbour(POLICY_BOARD).policies()):
        return []
    own = {each.policy.name: each for each in board.policies()}
    return [each for each in applied if _changes_board(each, own.get(each.policy.name), board.name)]


def in_force(board: Board) -> list[PolicyVersion]:
    latest = {each.policy.name: each for each in (*board.policies(), *unadopted(board))}
    return [each for _, each in sorted(latest.items()) if each.policy.covers(board.name)]


def inherited(board: Board, holders: Sequence[Actor]) -> list[PolicyVersion]:
    """Those that do not cover the board, and bind that lineage because they bind its delegator on another."""
    if not (others := [each for each in board.policies() if not each.policy.covers(board.name)]):
        return []
    tags = {tag for each in board.find([INHERITED], holders) for tag in each.scope}
    return [each for each in others if POLICY_TAG + each.policy.name in tags]


def _changes_board(version: PolicyVersion, own: PolicyVersion | None, board: str) -> bool:
    if own and own.number >= version.number:
        return False
    return version.policy.covers(board) or bool(own and own.policy.covers(board))


def coming_changes(board: Board) -> dict[str, Commitment]:
    """By id: the commitments that start or end when the board adopts those versions."""
    return {each.id: each for version in unadopted(board) for each in changes(board, version)}


def changes(board: Board, version: PolicyVersion) -> list[Commitment]:
    """A rule that is the same as before stays the commitment that it was."""
    policy = version.policy
    old = {each.id: each for each in board.find([f"policy:{policy.name}"])}
    holds = board.name == POLICY_BOARD or policy.covers(board.name)
    new = {rule.id: commitment_of(version, rule) for rule in policy.rules if holds}
    changed = {each.id: each for each in new.values() if old.pop(each.id, None) is None}
    for each in old.values():
        successor = new.get(each.policy.rule) if each.policy else None
        ending = {
            "status": "superseded" if successor else "retracted",
            "superseded_by": successor and successor.id,
            "ended_by": "operator",
            "note": f"{version.applied_by} applied version {version.number} of policy {policy.name}",
        }
        changed[each.id] = each.model_copy(update=ending)
        if successor:
            changed[successor.id] = successor.model_copy(update={"supersedes": (each.id,)})
    return list(changed.values())


def commitment_of(version: PolicyVersion, rule: PolicyRule) -> Commitment:
    """It has the same id on every board, and no `rules`: nothing said on a board can be an exception to it."""
    policy, claim = version.policy, rule.claim.strip() or rule.id
    return Commitment(
        id="c-" + ids.derive(policy.name, policy.mode, rule.model_dump_json(exclude_defaults=True), length=12),
        claim=claim,
        kind="decision",
        standing="confirmed" if policy.mode == "enforce" else "noted",
        scope=_tags(rule),
        agent=version.applied_by,
        session="",
        entitlement=Entitlement(source="operator", quote=claim, receipt_id=version.receipt_id),
        time=version.applied_at,
        receipt_id=version.receipt_id,
        policy=RuleOrigin(name=policy.name, rule=rule.id, then=rule.then),
    )


def _tags(rule: PolicyRule) -> tuple[str, ...]:
    tags = [*(f"tool:{each}" for each in rule.tool), *rule.scope]
    if when := " ".join((rule.when or "").split()):
        tags.append(f"when:{when[:_SHOWN_CHARACTERS]}{'…' * (len(when) > _SHOWN_CHARACTERS)}")
    if rule.budget:
        tags.append(f"budget:{rule.budget.limit}/{rule.budget.per}".removesuffix("/None"))
    return (*tags, f"then:{rule.then}")
