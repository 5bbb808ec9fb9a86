"""A second judge, to check the indexed one. It scans every commitment, and works out lineage by brute force.

It shares the tests of a rule against an effect, but uses no key, no limit and no stored lineage.
"""

from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import FOLDER, INCIDENTAL
from scorekeeper.events.rules import Choice, Grant, PathRule, Requirement, Target
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import components_of
from scorekeeper.services.policy.kinds import choices, kind_of
from scorekeeper.services.policy.kinds.requirements import checks_after, has_run


class NaiveBoard:
    def __init__(self):
        self.commitments = {}
        """Oldest first."""
        self._sent, self._loaded = [], set()

    def add(self, sent, verdict):
        """Links are taken from the input as it was sent, so that the detector's reading of them is checked too."""
        self._sent.append(sent)
        self.commitments |= {each.id: each for each in verdict.commitments}
        if verdict.loaded:
            self._loaded.add((verdict.session, verdict.loaded))

    def lineage(self, actor, parent_receipt_id=None, link=None):
        """The actor and everyone above it, for a call that names that parent."""
        delegations, actors, links = set(), {}, {}
        for turn in self._sent:
            actors[turn.receipt_id] = turn.actor
            if turn.link in (None, "delegation"):
                links[turn.receipt_id] = turn.parent_receipt_id
            # A link counts from when its second turn arrives, and the new turn's own link comes first.
            for child in [turn.receipt_id, *(each for each, parent in links.items() if parent == turn.receipt_id)]:
                if links.get(child) in actors:
                    _delegate(delegations, actors[links[child]], actors[child])
        if parent_receipt_id in actors and link in (None, "delegation"):
            _delegate(delegations, actors[parent_receipt_id], actor)
        return _at_or_above(delegations, actor)

    def binding(self, actor, parent_receipt_id=None, link=None):
        lineage = self.lineage(actor, parent_receipt_id, link)
        sessions = {each.session for each in lineage}
        holders = {None, *lineage, *(Actor.of_file(name) for session, name in self._loaded if session in sessions)}
        return [each for each in self.commitments.values() if each.enforced and each.holder in holders]


def _delegate(delegations, delegator, delegate):
    if delegate not in _at_or_above(delegations, delegator):
        delegations.add((delegator, delegate))


def _at_or_above(delegations, actor):
    found = {actor}
    while more := {above for above, below in delegations if below in found} - found:
        found |= more
    return found


def broken(effects, binding, checks=()):
    """Each (commitment id, effect) in which one action's effect breaks one of the `binding` commitments."""
    found = set()
    for index, effect in enumerate(effects):
        breaches = [
            *_bans(effect, effects, binding),
            *_grants(effect, binding),
            *_choices(effect, binding),
            *_requirements(effect, checks_after(tuple(checks), effects[:index]), binding),
        ]
        found |= {(each.id, effect) for each, rule in breaches if not _is_excepted(each, rule, effect, binding)}
    return found


def _rules(kind, commitments):
    return [(each, rule) for each in commitments for rule in each.rules if isinstance(rule, kind)]


def _bans(effect, effects, binding):
    is_new_file = any((each.subject, each.value) == ("create", effect.value) for each in effects)
    for each, rule in _rules(Target, binding):
        spares_it = is_new_file and isinstance(rule, PathRule) and rule.extent == "existing"
        if rule.mode == "forbid" and kind_of(rule).covers(rule, effect) and not spares_it:
            yield each, rule


def _grants(effect, binding):
    def holds(commitment):
        return any(
            globs.matches(rule.value, effect.value)
            or (effect.detail == FOLDER and rule.value.casefold().startswith((effect.value.casefold() + "/", "**")))
            for _, rule in _rules(Grant, [commitment])
        )

    if effect.subject != "write" or effect.detail == INCIDENTAL or effect.value.startswith("/"):
        return []
    granting = [each for each in binding if _rules(Grant, [each])]
    pool = [each for each in granting if each.reach == "board" and each.entitlement.source == "human"]
    outside = [each for each in granting if each not in pool and not holds(each)]
    return _rules(Grant, outside + ([] if any(map(holds, pool)) else pool[:3]))  # A denial cites three of the pool.


def _choices(effect, binding):
    family = [(each, rule) for each, rule in _rules(Choice, binding) if rule.subject == effect.subject]
    held = [each for each in family if each[1].component in {"", *components_of(effect)}]
    held = choices._without_later_rivals(held, Catalogue.load())
    held = [each for each in held if each[1].component] or held
    top, slash, _ = effect.path.partition("/")
    if not held and not effect.component and (not slash or top.lower() in choices._COMMON_FOLDERS):
        held = family if len(family) < choices._MAX_COMPONENTS else []
    held = choices._in_environment(held, effect)
    is_anywhere = not (effect.path or effect.component)
    if is_anywhere and any(rule.component and rule.value == effect.value for _, rule in family):
        return []
    if not all(kind_of(rule).excludes(rule, effect.value, Catalogue.load()) for _, rule in held):
        return []
    return [each for each in held if effect.environment or each[1].environment in ("", "production")]


def _requirements(effect, checks, binding):
    return [
        (each, rule)
        for each, rule in _rules(Requirement, binding)
        if (effect.subject, effect.value) == ("act", rule.value) and not has_run(rule.check, checks)
    ]


def _is_excepted(commitment, rule, effect, binding):
    effect = effect.model_copy(update={"subject": "use"}) if isinstance(rule, Choice) else effect
    return any(
        holder.id == commitment.id
        or commitment.id in holder.excepts
        or (not holder.excepts and all(each.mode == "permit" for each in holder.rules))
        for holder, permit in _rules(Target, binding)
        if permit.mode == "permit" and kind_of(permit).covers(permit, effect)
    )
