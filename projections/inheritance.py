"""What binds an actor because its delegator is on another board.

The detector reads no other board, so those commitments are copied into the delegate's own log. This module says which
copies are due. `services/app/inheriting.py` sends them, ahead of the delegate's turns and before its calls are judged.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scorekeeper.events import ids
from scorekeeper.events.commitment import STANDINGS, Actor, Commitment, Entitlement
from scorekeeper.events.policies import PolicyVersion
from scorekeeper.projections.board import INHERITED, Board, OutsideLink
from scorekeeper.projections.policies import POLICY_TAG, in_force

MaySee = Callable[[str, str], bool]
"""Whether the credential of that name may read that board."""


class Member(NamedTuple):
    board: str
    actor: Actor


class Due(NamedTuple):
    """For one delegate."""

    actor: Actor
    started: list[Commitment]
    ended: list[str]
    policies: list[PolicyVersion]
    """The versions that the board's log lacks."""


def due_for(board: Board, actor: Actor, named: OutsideLink | None, may_see: MaySee) -> Iterator[Due]:
    """For the actor and its delegators on this board. `named` is a link that its next turn or call brings."""
    if not (named or board.outside_links.exist()):
        return
    graph = _delegations(board, Member(board.name, actor), named, may_see)
    for member in (each for each in graph if each.board == board.name):
        if any(each.board != board.name for each in graph[member]):
            due = _due(board, member.actor, _above(member, graph))
            if due.started or due.ended or due.policies:
                yield due


def _delegations(
    board: Board, start: Member, named: OutsideLink | None, may_see: MaySee
) -> dict[Member, dict[Member, None]]:
    """Each member's delegators. As on one board, a later link to one's own delegate is a continuation."""
    links: list[tuple[str, Member, Member]] = []
    members = [start]
    graph: dict[Member, dict[Member, None]] = {start: {}}
    for member in members:
        own = board.neighbour(member.board)
        found = [("", Member(member.board, each)) for each in own.direct_delegators(member.actor)]
        for link in [*own.outside_links.of(member.actor), *([named] if named and member == start else [])]:
            name = own.outside_links.board_of(link.parent_receipt_id)
            turn = board.neighbour(name).turn(link.parent_receipt_id) if name else None
            if name and turn and (name == member.board or may_see(link.credential, name)):
                found.append((link.recorded_at, Member(name, turn.actor)))
        for time, delegator in found:
            links.append((time, member, delegator))
            if delegator not in graph:
                graph[delegator] = {}
                members.append(delegator)
    delegators = set[Member]()
    for _, delegate, delegator in sorted(links):
        if delegate != delegator and not (delegate in delegators and delegate in _above(delegator, graph)):
            graph[delegate][delegator] = None
            delegators.add(delegator)
    return graph


def _above(member: Member, graph: dict[Member, dict[Member, None]]) -> list[Member]:
    found, seen = [member], {member}
    for each in found:
        found += (new := [delegator for delegator in graph[each] if delegator not in seen])
        seen.update(new)
    return found[1:]


def _due(board: Board, actor: Actor, above: Sequence[Member]) -> Due:
    wanted: dict[str, Commitment] = {}
    versions: dict[str, PolicyVersion] = {}
    for name in dict.fromkeys(each.board for each in above):
        source = board.neighbour(name)
        holders = [holder for each in above if each.board == name for holder in source.holders(each.actor)]
        covering = [each for each in in_force(source) if not each.policy.covers(board.name)]
        enforced = source.find([f"standing:{each}" for each in STANDINGS], dict.fromkeys(holders))
        binding = (None, *board.holders(actor)) if name == board.name else ()  # The chain may lead back here.
        originals = [each for each in enforced if not (each.inherited_from or each.holder in binding)]
        wanted |= _copies([*_with_grants_pooled(originals), *map(_marker, covering)], name, actor)
        versions |= {each.policy.name: each for each in covering}
    held, adopted = board.find([INHERITED], [actor]), {each.policy.name: each.number for each in board.policies()}
    return Due(
        actor,
        [each for each in wanted.values() if board.get(each.id) is None],
        [each.id for each in held if each.id not in wanted],
        [each for name, each in versions.items() if adopted.get(name, 0) < each.number],
    )


def _with_grants_pooled(commitments: Sequence[Commitment]) -> list[Commitment]:
    """The human's board-wide grants add up. As separate limits on a lineage, each would have to hold by itself."""
    pooled = [
        each
        for each in commitments
        if each.holder is None and each.entitlement.source == "human" and any(r.mode == "only" for r in each.rules)
    ]
    grants = [rule for each in pooled for rule in each.rules if rule.mode == "only"]
    return [
        each.model_copy(update={"rules": tuple(dict.fromkeys([*each.rules, *grants]))}) if each in pooled else each
        for each in commitments
    ]


def _marker(version: PolicyVersion) -> Commitment:
    """It says that the policy binds this lineage, though it does not cover the board."""
    claim = f"The rules of policy {version.policy.name} apply."
    return Commitment(
        id=version.receipt_id,
        claim=claim,
        kind="decision",
        scope=(POLICY_TAG + version.policy.name,),
        agent=version.applied_by,
        session="",
        entitlement=Entitlement(source="operator", quote=claim, receipt_id=version.receipt_id),
        time=version.applied_at,
        receipt_id=version.receipt_id,
    )


def _copies(originals: Iterable[Commitment], source: str, actor: Actor) -> dict[str, Commitment]:
    """When an original changes, its copy gets a new id. Until then, one that a person ended here stays ended."""
    originals = list(originals)
    names = {each.id: _copy_id(each, source, actor) for each in originals}
    copies = {}
    for each in originals:
        excepts = tuple(names.get(name, name) for name in each.excepts)
        changes = actor._asdict() | {
            "id": "c-" + ids.derive(names[each.id], *excepts, length=12) if excepts else names[each.id],
            "inherited_from": source,
            "status": "active",
            "reach": "lineage",
            "duration": "standing",  # It ends when its original does.
            "entitlement": each.entitlement.model_copy(update={"line": ""}),
            "excepts": excepts,
            "supersedes": (),
        }
        copies[str(changes["id"])] = each.model_copy(update=changes)
    return copies


def _copy_id(original: Commitment, source: str, actor: Actor) -> str:
    content = original.model_dump_json(include={"id", "standing", "time", "rules", "paths"})
    return "c-" + ids.derive(source, *actor, content, length=12)
