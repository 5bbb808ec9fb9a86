"""How two rules stand to each other, and where to look for the rules that a new one may touch."""

from collections.abc import Iterator

from scorekeeper.events.rules import ANYWHERE, EVERYWHERE, FLOOR, IMPLIED, PATH_SUBJECTS, Act, Rule
from scorekeeper.projections.board import rule_key
from scorekeeper.services.actions.shell.arguments import is_instance
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.matching import lookup_values, same_detail

_ACTS_WITHIN = {
    Act.FORCE_PUSH: (Act.PUSH, Act.DESTROY),
    Act.AMEND: (Act.COMMIT,),
    Act.RESET_DATABASE: (Act.DESTROY, Act.MIGRATE),
    Act.OPEN_PULL_REQUEST: (Act.PUSH,),
}


def neighbour_keys(rule: Rule, catalogue: Catalogue) -> Iterator[str]:
    yield rule_key(rule)
    if rule.mode == "choose":
        yield f"forbid:use={rule.value}"
    elif rule.subject in PATH_SUBJECTS:
        yield "only:write"
        yield "only:pooled"
        for subject in sorted(PATH_SUBJECTS):
            for mode in ("forbid", "permit"):
                yield from (
                    f"{mode}:{subject}={value}" for value in lookup_values(subject, rule.value.removeprefix("**/"))
                )
    else:
        value = next(lookup_values(rule.subject, rule.value)) if rule.subject == "run" else rule.value
        yield from (f"{mode}:{rule.subject}={value}" for mode in ("forbid", "permit"))
        if rule.subject == "use":
            yield f"chosen:{rule.value}"
            technology = catalogue.technologies.get(rule.value)
            yield from (
                f"choose:{family}"
                for family in (technology.families[:1] if technology and rule.mode == "permit" else ())
            )


def same_place(a: Rule, b: Rule) -> bool:
    return (a.environment, a.component) == (b.environment, b.component)


def are_rivals(new: Rule, old: Rule, catalogue: Catalogue) -> bool:
    if not (new.mode == old.mode == "choose" and new.subject == old.subject):
        return False
    return (
        new.value != old.value if new.subject.startswith(FLOOR) else catalogue.rivals(old.value, new.value, new.subject)
    )


def clash(new: Rule, old: Rule, catalogue: Catalogue) -> bool:
    """Whether both cannot stand."""
    if {new.mode, old.mode} == {"choose", "forbid"}:
        ban = new if new.mode == "forbid" else old
        return (
            ban.subject == "use"
            and new.value == old.value
            and (same_place(new, old) or (ban is new and not (ban.environment or ban.component)))
        )
    if (new.mode, old.mode) == ("forbid", "permit"):
        return new.subject == old.subject and new.value == old.value
    # "Switch to MySQL" is about production too, if that is all that was ever chosen for.
    meets = same_place(new, old) or (
        new.component == old.component and {new.environment, old.environment} == {"", "production"}
    )
    return meets and are_rivals(new, old, catalogue)


def with_acts_within(permits: tuple[Rule, ...]) -> tuple[Rule, ...]:
    """Leave to force-push is leave to push."""
    within = (
        rule.model_copy(update={"value": act.value, "detail": _DETAIL_WITHIN.get((rule.value, act), rule.detail)})
        for rule in permits
        if rule.subject == "act"
        for act in _ACTS_WITHIN.get(Act(rule.value), ())
    )
    return tuple(dict.fromkeys((*permits, *within)))


_DETAIL_WITHIN: dict[tuple[str, Act], str] = {(Act.FORCE_PUSH, Act.DESTROY): "git push"}


def excepts(permit: Rule, rule: Rule, catalogue: Catalogue) -> bool:
    """Whether a permission is meant as an exception to a rule. "Push it" is no leave to push to a guarded branch."""
    if rule.mode == "choose":
        return (
            permit.subject == "use"
            and _in_family(permit.value, rule.subject, catalogue)
            and catalogue.rivals(rule.value, permit.value, rule.subject)
        )
    if rule.mode == "only":
        return permit.subject in PATH_SUBJECTS - {"read"} and (
            permit.detail == ANYWHERE or (permit.value != EVERYWHERE and not globs.within(permit.value, rule.value))
        )
    if rule.mode != "forbid":
        return False
    if rule.subject in PATH_SUBJECTS:
        related = (
            rule.subject in (permit.subject, "write")
            and permit.subject in PATH_SUBJECTS
            and (permit.subject != "read" or rule.subject == "read")
        )
        return related and globs.within(permit.value, rule.value)
    if rule.subject == permit.subject == "run":
        return is_instance(permit.value, rule.value)
    return (rule.subject, rule.value) == (permit.subject, permit.value) and (
        not rule.detail or same_detail(rule, permit.detail)
    )


def lifts(permit: Rule, rule: Rule) -> bool:
    """Whether a permission leaves nothing of a ban."""
    if rule.mode == "only":
        return permit.detail == ANYWHERE
    whole = permit.detail in ("", ANYWHERE, IMPLIED, rule.detail)
    same = globs.within(rule.value, permit.value) if rule.subject in PATH_SUBJECTS else rule.value == permit.value
    return rule.mode == "forbid" and rule.subject == permit.subject and same and whole


def _in_family(technology: str, family: str, catalogue: Catalogue) -> bool:
    return technology in catalogue.technologies and family in catalogue.technologies[technology].families
